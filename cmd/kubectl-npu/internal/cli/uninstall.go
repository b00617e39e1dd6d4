package cli

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/uninstall"
)

func (a *app) uninstallCommand() *cobra.Command {
	var options uninstall.Options
	command := &cobra.Command{
		Use:   "uninstall [POLICY]",
		Short: "Remove the stack from the cluster and its hosts",
		Long: `Remove the workloads, undo the runtime set-up on each host, and take our labels,
annotations, condition and taint off the nodes. It refuses while NPU jobs run, or while
Argo CD or Flux would put things back. CRDs, namespaces and drivers stay unless asked.
It lists what stays on the hosts. If a host cannot be cleaned yet, it says why, exits 1,
and can be run again.

The policy is needed only if the workloads have been pruned already.`,
		Example: `  kubectl npu uninstall --apply

  # After the stack was deleted from Git and pruned
  kubectl npu uninstall policy.yaml --apply

  # Keep the stack; clean up after a removed pool or node
  kubectl npu uninstall --leftovers --apply`,
		Args: cobra.MaximumNArgs(1),
	}
	apply := applyFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		rendered, client, err := a.renderAndConnect(strings.Join(args, ""))
		if err != nil {
			return err
		}
		options.Rendered = rendered
		p, err := uninstall.Plan(command.Context(), client, options)
		if err != nil {
			return err
		}
		return a.carryOut(command.Context(), p, *apply)
	}
	flags := command.Flags()
	flags.BoolVar(&options.Leftovers, "leftovers", false, "Remove only what a removed pool or node has left")
	flags.BoolVar(&options.DeleteCRDs, "delete-crds", false, "Also delete the CRDs, and with them every Volcano job, queue and AscendJob")
	flags.BoolVar(&options.DeleteNamespaces, "delete-namespaces", false, "Also delete the stack's namespaces, and everything in them")
	flags.BoolVar(&options.RemoveDriver, "remove-driver", false, "Also remove the driver from each host")
	gitOpsFlag(command, &options.GitOpsPaused)
	countFlag(command, &options.Parallel, "parallel", 10, "How many hosts to clean at once, after the first")
	durationFlag(command, &options.Timeout, "timeout", 15*time.Minute, "How long to wait for any one thing; 0 is for ever")
	for _, flag := range []string{"delete-crds", "delete-namespaces", "remove-driver"} {
		command.MarkFlagsMutuallyExclusive("leftovers", flag)
	}
	return command
}
