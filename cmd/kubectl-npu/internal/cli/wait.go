package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/npu-render/npu-render/cmd/internal/choice"
	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/status"
)

func (a *app) waitCommand() *cobra.Command {
	var policy, pool string
	var goal status.Goal
	var timeout time.Duration
	// As a string it is empty, so that the help shows no default.
	minReady := intstr.FromString("")
	command := &cobra.Command{
		Use:   "wait",
		Short: "Wait until the stack or a pool is ready, or a sync has arrived",
		Long: `Wait until "kubectl npu status" would find no error. With --min-ready, errors on the
other nodes are allowed. With --for synced, wait only until the cluster holds what the
policy renders. A stack or pool that has not been applied yet is waited for too.`,
		Example: `  # After a merge, until the cluster runs the new policy and works
  kubectl npu wait --policy policy.yaml --timeout 30m

  # The same, in a fleet where some card is always bad
  kubectl npu wait --policy policy.yaml --min-ready 95%

  # Only until the sync has arrived
  kubectl npu wait --for synced --policy policy.yaml

  # Until a pool has at least 16 nodes, all of them ready
  kubectl npu wait --pool train --nodes 16`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := command.Flags()
	condition := choice.Add(command, "for", "What to wait for; synced needs --policy", "ready", "synced")
	command.RunE = func(command *cobra.Command, _ []string) error {
		goal.Ready = *condition == "ready"
		if !goal.Ready && policy == "" {
			return exit.Usagef("--for synced needs the policy to compare the cluster with; pass --policy")
		}
		if !goal.Ready && !flags.Changed("nodes") {
			goal.Nodes = 0
		}
		if flags.Changed("min-ready") {
			goal.MinReady = &minReady
		}
		saveTime()
		rendered, client, err := a.renderAndConnect(policy)
		if err != nil {
			return err
		}
		options := status.Options{Pool: pool, Rendered: rendered, VerdictOnly: !a.output.structured()}
		report, err := a.await(command.Context(), client, options, goal, timeout)
		if err != nil {
			return err
		}
		return a.print(report, func(bool) string { return report.Met(goal) })
	}
	flags.StringVarP(&policy, "policy", "f", "", "Also wait until the cluster runs this policy: a file, a directory or -")
	flags.StringVar(&pool, "pool", "", "Wait for this pool only")
	flags.Var(share{&minReady}, "min-ready", "Wait until this many NPU nodes are ready, rather than all")
	countFlag(command, &goal.Nodes, "nodes", 1, "Wait until there are at least this many NPU nodes")
	durationFlag(command, &timeout, "timeout", 15*time.Minute, "How long to wait; 0 is for ever")
	complete(command, "pool", a.poolNames())
	return command
}

// await returns the first report that meets the goal.
func (a *app) await(ctx context.Context, client *kube.Client, options status.Options, goal status.Goal, timeout time.Duration,
) (report *status.Report, err error) {
	// absent is why the last look found nothing to report on.
	var absent error
	reached := false
	err = client.Await(ctx, timeout, func(text string) { fmt.Fprintln(a.prose(), text) }, func(ctx context.Context) (string, error) {
		absent = nil
		if !reached {
			// A cluster that is not there to begin with is a mistake, not something to wait for.
			if _, err := client.Discovery().ServerVersionWithContext(ctx); kube.Unreachable(err) != nil {
				return "", kube.Final(err)
			}
			reached = true
		}
		var err error
		report, err = status.Collect(ctx, client, options)
		_, unknownPool := errors.AsType[*stack.NameError](err)
		if unknownPool || errors.Is(err, stack.ErrNotInstalled) {
			absent = err
			return absent.Error(), nil
		}
		if err != nil {
			return "", err
		}
		if report.Git != nil && !report.Git.InSync {
			// The sync may bring the CRD of an object that is missing.
			client.Rediscover()
		}
		return report.Unmet(goal), nil
	})
	if _, timedOut := errors.AsType[*kube.TimeoutError](err); timedOut && absent != nil {
		return nil, fmt.Errorf("gave up after %s: %w", timeout, absent)
	}
	return report, err
}
