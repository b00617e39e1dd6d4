package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/npu-render/npu-render/cmd/internal/choice"
	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/nodetest"
)

func (a *app) testCommand() *cobra.Command {
	options := nodetest.Options{Settings: nodetest.Settings{Timeout: nodetest.DefaultTimeout}}
	command := &cobra.Command{
		Use:   "test [NODE...]",
		Short: "Prove nodes by running an unprivileged pod on their free cards",
		Long: `Run a pod on each node, through the scheduler, the device plugin and the runtime that a
job would meet, and name the stage at which it fails. The pod takes only free cards, and
passes the Pod Security level "restricted".

  devices     the container has its cards, and npu-smi answers
  compute     also, each card multiplies two matrices in PyTorch
  collective  also, all cards of two idle nodes take part in an all-reduce

The last two need an image in the policy's spec.tests. A node that you name is tested
even if it is cordoned or tainted NoSchedule. The exit code is 1 if a node fails, if a
named one is not tested, or if none is.`,
		Example: `  # Which nodes would be tested, and on how many cards?
  kubectl npu test

  # A repaired node, before it is uncordoned
  kubectl npu test train-07 --level compute --apply

  # The network of a new pool
  kubectl npu test --pool train --level collective --apply`,
		ValidArgsFunction: a.nodeNames(),
	}
	apply := applyFlag(command)
	level := choice.Add(command, "level", "How much to prove", string(nodetest.Devices), string(nodetest.Compute), string(nodetest.Collective))
	command.RunE = func(command *cobra.Command, args []string) error {
		options.Level, options.Nodes = nodetest.Level(*level), namesOfNodes(args)
		if err := checkTestSettings(options.Settings); err != nil {
			return err
		}
		client, err := a.connect()
		if err != nil {
			return err
		}
		run, err := nodetest.Prepare(command.Context(), client, options)
		if err != nil {
			return err
		}
		if !*apply || len(run.Plan.MissingRights) > 0 {
			return a.carryOut(command.Context(), run.Plan, *apply)
		}
		return a.runTests(command.Context(), run)
	}
	flags := command.Flags()
	flags.StringVar(&options.Pool, "pool", "", "Test only this pool")
	flags.StringVarP(&options.Namespace, "namespace", "n", "", "Where the pods run (default: the stack's namespace)")
	flags.StringVar(&options.Image, "image", "", "Run this image, and not the policy's")
	countFlag(command, &options.User, "run-as", nodetest.DefaultUser, "The id of the pods' user and group")
	countFlag(command, &options.Parallel, "parallel", 20, "How many nodes, or pairs, to test at a time")
	flags.Var(duration{&options.Timeout, time.Second}, "timeout", "How long a pod may take, with the pull of its image")
	complete(command, "pool", a.poolNames())
	return command
}

// checkTestSettings refuses what would otherwise count as a failure of every node.
func checkTestSettings(settings nodetest.Settings) error {
	switch {
	case settings.Namespace != "" && len(validation.IsDNS1123Label(settings.Namespace)) > 0:
		return exit.Usagef("%q cannot be a namespace's name", settings.Namespace)
	case strings.ContainsAny(settings.Image, " \t\n"):
		return exit.Usagef("%q is not an image reference", settings.Image)
	case len(validation.IsValidUserID(int64(settings.User))) > 0:
		return exit.Usagef("%d cannot be a user's id", settings.User)
	}
	return nil
}

// runTests prints the report as the command's result, and the plan as part of its progress.
func (a *app) runTests(ctx context.Context, run *nodetest.Run) error {
	if len(run.Plan.Steps) > 0 {
		fmt.Fprintln(a.prose(), run.Plan.Text(a.output == "wide"))
	}
	if err := run.Plan.Run(ctx, a.prose()); err != nil {
		return err
	}
	report := run.Report()
	if err := a.print(report, report.Text); err != nil || report.Passed {
		return err
	}
	return exit.ErrReported
}
