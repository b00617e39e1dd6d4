package cli

import (
	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/internal/terminal"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/status"
)

func (a *app) statusCommand() *cobra.Command {
	var policy, pool string
	var strict bool
	command := &cobra.Command{
		Use:   "status [NODE]",
		Short: "Show whether the NPUs work, and what to do where they do not",
		Long: `Show the problems first, each with its next step, then the components, the pools, a
map of each node's cards, and who holds them. With NODE or node/NODE, explain that node.
The exit code is 1 if there is an error. "npu-render explain CODE" describes a code.`,
		Example: `  # The whole cluster
  kubectl npu status

  # Why is this node not ready?
  kubectl npu status train-07

  # Does the cluster run what Git says?
  kubectl npu status --policy policy.yaml

  # The cards that the scheduler will use
  kubectl npu status -o json | jq '.nodes[] | {name, usable}'

  # The nodes with a faulty card
  kubectl npu status -o json | jq -r '.nodes[] | select(.faults) | .name'`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.nodeNames(),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 1 && policy+pool != "" {
				return exit.Usagef("--policy and --pool are about more than one node; leave them out, or the node")
			}
			saveTime()
			rendered, client, err := a.renderAndConnect(policy)
			if err != nil {
				return err
			}
			var report *status.Report
			style := status.Style{Wide: a.output == "wide", Colour: terminal.Coloured(a.Out)}
			text := func(bool) string { return report.Text(style) }
			if len(args) == 1 {
				report, err = status.Explain(command.Context(), client, namesOfNodes(args)[0])
				text = func(bool) string { return report.NodeText(style) }
			} else {
				report, err = status.Collect(command.Context(), client, status.Options{Pool: pool, Rendered: rendered})
			}
			if err != nil {
				return err
			}
			if err := a.print(report, text); err != nil {
				return err
			}
			failsStrict := strict && len(report.Problems) > 0
			if !report.Ready || failsStrict {
				return exit.ErrReported
			}
			return nil
		},
	}
	command.Flags().StringVarP(&policy, "policy", "f", "", "Also compare the cluster with this policy: a file, a directory or -")
	command.Flags().StringVar(&pool, "pool", "", "Show only this pool")
	command.Flags().BoolVar(&strict, "strict", false, "Exit with 1 on a warning too")
	complete(command, "pool", a.poolNames())
	return command
}
