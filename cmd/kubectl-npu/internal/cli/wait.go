package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/status"
)

func (a *app) waitCommand() *cobra.Command {
	var policy, pool string
	var nodes int
	var timeout time.Duration
	command := &cobra.Command{
		Use:   "wait",
		Short: "Wait until the stack or a pool is ready",
		Long: `Wait until "kubectl npu status" would find no error. A stack or pool that has not
been applied yet is waited for too.`,
		Example: `  # After a merge, until the cluster runs the new policy and works
  kubectl npu wait --policy policy.yaml --timeout 30m

  # Until a pool has at least 16 nodes, all of them ready
  kubectl npu wait --pool train --nodes 16`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			rendered, client, err := a.renderAndConnect(policy)
			if err != nil {
				return err
			}
			// A cluster that is not there to begin with is a mistake, not something to wait for.
			if _, err := client.Discovery().ServerVersion(); err != nil {
				return err
			}
			var report *status.Report
			var absent error
			options := status.Options{Pool: pool, Rendered: rendered, VerdictOnly: !a.output.structured()}
			err = client.Await(command.Context(), timeout, func(text string) { fmt.Fprintln(a.prose(), text) }, func(ctx context.Context) (string, error) {
				report, absent = status.Collect(ctx, client, options)
				_, unknownPool := errors.AsType[*stack.NameError](absent)
				if unknownPool || errors.Is(absent, stack.ErrNotInstalled) {
					return absent.Error(), nil
				}
				if absent != nil {
					return "", absent
				}
				return report.Awaited(nodes), nil
			})
			_, timedOut := errors.AsType[*kube.TimeoutError](err)
			switch {
			case timedOut && absent != nil:
				return absent
			case err != nil:
				return err
			}
			return a.print(report, func(bool) string { return report.Summary() + "\n" })
		},
	}
	command.Flags().StringVarP(&policy, "policy", "f", "", "Also wait until the cluster runs this policy: a file, a directory or -")
	command.Flags().StringVar(&pool, "pool", "", "Wait for this pool only")
	countFlag(command, &nodes, "nodes", 1, "Wait until there are at least this many NPU nodes")
	durationFlag(command, &timeout, "timeout", 15*time.Minute, "How long to wait; 0 is for ever")
	complete(command, "pool", a.poolNames())
	return command
}
