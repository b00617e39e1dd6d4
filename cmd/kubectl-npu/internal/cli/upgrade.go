package cli

import (
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/upgrade"
)

func (a *app) upgradeCommand() *cobra.Command {
	options := upgrade.Options{MaxUnavailable: intstr.FromInt32(1)}
	var selector string
	command := &cobra.Command{
		Use:   "upgrade [NODE...]",
		Short: "Upgrade drivers to the policy's version, node by node, without ending a job",
		Long: `Upgrade each node whose driver is not the version that the synced policy names.

A node is cordoned, its NPU jobs are waited for, the device plugin, NodeD and exporter
are sent away, and the version is approved. When version and cards are verified, the
node is put back as it was. Each pool's canary goes first, and the first failure stops
the run. No pod is evicted and no node is rebooted.`,
		Example: `  # What would be upgraded, and which jobs are in the way?
  kubectl npu upgrade

  # One pool, a tenth at a time
  kubectl npu upgrade --pool train --max-unavailable 10% --apply

  # Give back a node that a failed or interrupted run left cordoned
  kubectl npu upgrade train-07 --abort --apply`,
		ValidArgsFunction: a.nodeNames(),
	}
	apply := applyFlag(command)
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		options.Nodes = args
		if options.Selector, err = labels.Parse(selector); err != nil {
			return exit.Usagef("--selector: %w", err)
		}
		client, err := a.connect()
		if err != nil {
			return err
		}
		p, err := upgrade.Plan(command.Context(), client, options)
		if err != nil {
			return err
		}
		return a.carryOut(command.Context(), p, *apply)
	}
	flags := command.Flags()
	flags.StringVar(&options.Pool, "pool", "", "Upgrade only this pool")
	flags.StringVarP(&selector, "selector", "l", "", "Upgrade only the nodes with these labels")
	flags.Var(share{&options.MaxUnavailable}, "max-unavailable",
		"How many of the chosen nodes the upgrade may keep out of service at once")
	flags.StringSliceVar(&options.Canaries, "canary", nil, "The node to upgrade first in its pool (default: an idle one)")
	flags.BoolVar(&options.Abort, "abort", false, "Put back the nodes that an upgrade holds, and upgrade nothing")
	durationFlag(command, &options.JobTimeout, "job-timeout", 0, "How long to wait for a node's jobs; 0 is for ever")
	durationFlag(command, &options.RebootTimeout, "reboot-timeout", 0, "How long to wait for you to reboot a node; 0 is for ever")
	durationFlag(command, &options.Timeout, "timeout", 30*time.Minute,
		"How long to wait for an installation, and then for the cards; 0 is for ever")
	command.MarkFlagsMutuallyExclusive("abort", "canary")
	complete(command, "pool", a.poolNames())
	complete(command, "canary", a.nodeNames())
	return command
}
