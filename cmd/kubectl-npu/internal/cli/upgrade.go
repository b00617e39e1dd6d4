package cli

import (
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/npu-render/npu-render/cmd/internal/choice"
	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/nodetest"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/upgrade"
)

func (a *app) upgradeCommand() *cobra.Command {
	options := upgrade.Options{MaxUnavailable: intstr.FromInt32(1)}
	var selector, evict string
	command := &cobra.Command{
		Use:   "upgrade [NODE...]",
		Short: "Bring drivers and layouts to what the policy says, node by node, without ending a job",
		Long: `Upgrade each node whose driver or layout is not the one that the synced policy names. In a
pool with sharing, this also tries a failed layout again and replaces an outdated device plugin.

A node is cordoned, its NPU jobs are waited for, the device plugin, NodeD and exporter
are sent away, and the change is approved. When it and the cards are verified, the
node is put back as it was; with --test, only once a pod has run on its cards. Each pool's
canary goes first, and the first failure stops the run.

No pod is evicted without --drain or --reboot, and no node is rebooted without --reboot.
Evictions keep to disruption budgets. Training is waited for, and so is any member of a
gang, unless --evict selects it.`,
		Example: `  # What would be upgraded, and which jobs are in the way?
  kubectl npu upgrade

  # One pool, a tenth at a time
  kubectl npu upgrade --pool train --max-unavailable 10% --apply

  # Unattended: move the serving pods, wait for training, reboot where needed, prove each node
  kubectl npu upgrade --drain --reboot --test --apply

  # Give back a node that a failed or interrupted run left cordoned
  kubectl npu upgrade train-07 --abort --apply`,
		ValidArgsFunction: a.nodeNames(),
	}
	apply := applyFlag(command)
	level := testFlags(command, &options.Test)
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		options.Nodes = namesOfNodes(args)
		if options.Selector, err = labels.Parse(selector); err != nil {
			return exit.Usagef("--selector: %w", err)
		}
		if options.Evict, err = parseEvict(command, evict, options); err != nil {
			return err
		}
		if err := parseTest(command, *level, &options.Test); err != nil {
			return err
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
	flags.BoolVar(&options.Drain, "drain", false, "Evict the serving pods that hold a node's cards, instead of waiting for them")
	flags.BoolVar(&options.Reboot, "reboot", false,
		"Where the install asks for a reboot, evict the other pods and reboot once; a control-plane node must be named")
	flags.StringVar(&evict, "evict", "", "Also evict the pods with these labels, even training and members of a gang")
	flags.BoolVar(&options.DeleteEmptyDirData, "delete-emptydir-data", false, "Also evict pods that would lose an emptyDir on the disk")
	durationFlag(command, &options.JobTimeout, "job-timeout", 0, "How long to wait for a node's jobs; 0 is for ever")
	durationFlag(command, &options.RebootTimeout, "reboot-timeout", 0,
		"How long to wait for a node's reboot; 0 is for ever, or with --reboot as long as --timeout")
	durationFlag(command, &options.Timeout, "timeout", 30*time.Minute,
		"How long to wait for an installation, and then for the cards; 0 is for ever")
	for _, flag := range []string{"canary", "drain", "reboot", "test"} {
		command.MarkFlagsMutuallyExclusive("abort", flag)
	}
	complete(command, "pool", a.poolNames())
	complete(command, "canary", a.nodeNames())
	return command
}

// testFlags leaves out the level collective, which would pair the new driver with the old.
func testFlags(command *cobra.Command, settings *nodetest.Settings) (level *string) {
	flags := command.Flags()
	level = choice.AddTo(command, flags, "test", "Give a node back only once it has passed kubectl npu test at this level", "",
		[]string{string(nodetest.Devices), string(nodetest.Compute)})
	flags.Lookup("test").NoOptDefVal = string(nodetest.Devices)
	flags.StringVar(&settings.Namespace, "test-namespace", "", "Where the test's pods run (default: the stack's namespace)")
	flags.StringVar(&settings.Image, "test-image", "", "Test with this image, and not the policy's")
	countFlag(command, &settings.User, "test-run-as", nodetest.DefaultUser, "The id of the test's user and group")
	return level
}

func parseTest(command *cobra.Command, level string, settings *nodetest.Settings) error {
	for _, flag := range []string{"test-namespace", "test-image", "test-run-as"} {
		if command.Flags().Changed(flag) && level == "" {
			return exit.Usagef("--%s needs --test", flag)
		}
	}
	settings.Level = nodetest.Level(level)
	return checkTestSettings(*settings)
}

// parseEvict returns nil without --evict. It refuses the flags that widen an eviction where there is none.
func parseEvict(command *cobra.Command, text string, options upgrade.Options) (labels.Selector, error) {
	evicts := options.Drain || options.Reboot
	for _, flag := range []string{"evict", "delete-emptydir-data"} {
		if command.Flags().Changed(flag) && !evicts {
			return nil, exit.Usagef("--%s needs --drain or --reboot", flag)
		}
	}
	if !command.Flags().Changed("evict") {
		return nil, nil
	}
	selector, err := labels.Parse(text)
	switch {
	case err != nil:
		return nil, exit.Usagef("--evict: %w", err)
	case selector.Empty():
		return nil, exit.Usagef("--evict is empty, which would select every pod")
	}
	return selector, nil
}
