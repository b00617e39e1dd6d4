package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/adopt"
)

func (a *app) adoptCommand() *cobra.Command {
	var options adopt.Options
	command := &cobra.Command{
		Use:   "adopt POLICY",
		Short: "Take a running stack over from openFuyao's operator or MindCluster",
		Long: `Compare what runs with what the policy renders, and say what differs, what restarts
and which settings would keep today's selectors and node labels. A downgrade or a
lost setting blocks the plan until you accept it.

With --apply: save a backup, stop the operator, label the nodes, release the old
policy's objects and replace them, one idle node first. Jobs go on running. Run it
before the first sync from Git.`,
		Example: `  # Start from what runs, and read the plan
  kubectl npu export > policy.yaml
  kubectl npu adopt policy.yaml

  # Move one node, look at it, then move the rest
  kubectl npu adopt policy.yaml --apply --canary-only
  kubectl npu adopt policy.yaml --apply`,
		Args: cobra.ExactArgs(1),
	}
	apply := applyFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if args[0] == "" || options.FieldManager == "" {
			return exit.Usagef("neither POLICY nor --field-manager can be empty")
		}
		rendered, client, err := a.renderAndConnect(args[0])
		if err != nil {
			return err
		}
		options.Rendered = rendered
		p, err := adopt.Plan(command.Context(), client, options)
		if err != nil {
			return err
		}
		return a.carryOut(command.Context(), p, *apply)
	}
	flags := command.Flags()
	runningFlags(command, &options.Options)
	flags.BoolVar(&options.AllowDowngrade, "allow-downgrade", false, "Let the policy name an older release than the one that runs")
	flags.BoolVar(&options.AcceptLosses, "accept-losses", false, "Let the policy drop or change the settings that the plan lists as lost")
	flags.BoolVar(&options.Recreate, "recreate", false, "Replace a workload whose selector or namespace differs, instead of refusing")
	flags.StringVar(&options.Canary, "canary", "", "The node to move first (default: an idle one)")
	flags.BoolVar(&options.CanaryOnly, "canary-only", false, "Stop after the first node; no installer starts on any other")
	flags.StringVar(&options.BackupDir, "backup-dir", ".", "Where to make the backup's directory")
	flags.StringVar(&options.FieldManager, "field-manager", "kubectl",
		"Who owns the fields afterwards; with Argo CD's server-side apply, argocd-controller")
	gitOpsFlag(command, &options.GitOpsPaused)
	durationFlag(command, &options.Settle, "settle", 20*time.Second, "How long a moved node must stay healthy before the next one")
	durationFlag(command, &options.Timeout, "timeout", 15*time.Minute, "How long to wait for any one thing; 0 is for ever")
	complete(command, "canary", a.nodeNames())
	return command
}
