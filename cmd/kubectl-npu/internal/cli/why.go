package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/why"
)

func (a *app) whyCommand() *cobra.Command {
	var namespace string
	command := &cobra.Command{
		Use:   "why [TYPE/]NAME",
		Short: "Say why a pod or job is not running, and what would make it run",
		Long: `Say why a pod or job is not running: the cause first, and then what would make it run.
TYPE is pod, deployment, statefulset, replicaset, job, vcjob, ascendjob or podgroup.
With only a namespace's rights it answers as far as it can, and names what it could not read.
The exit code is 0 if the job runs or has completed, and otherwise 1.`,
		Example: `  # Any pod or job of that name
  kubectl npu why train -n ml

  # With the verdict on every node
  kubectl npu why vcjob/train -n ml -o wide

  # The first cause's code
  kubectl npu why train -o json | jq -r '.causes[0].code'`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || len(args) > 2 {
				return errors.New("name one pod or job, such as one that kubectl npu status lists as waiting")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			target, err := why.ParseTarget(strings.Join(args, "/")) // kubectl also takes TYPE NAME.
			if err != nil {
				return exit.With(exit.Usage, err)
			}
			if namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0 {
				return exit.Usagef("%q cannot be the name of a namespace", namespace)
			}
			saveTime()
			client, err := a.connect()
			if err == nil && namespace == "" {
				namespace, _, err = a.config.ToRawKubeConfigLoader().Namespace()
			}
			if err != nil {
				return err
			}
			answer, err := why.Ask(command.Context(), client, namespace, target)
			if err != nil {
				return err
			}
			switch err := a.print(answer, answer.Text); {
			case err != nil, answer.Works():
				return err
			case answer.NotInstalled:
				return exit.With(exit.NotInstalled, exit.ErrReported)
			}
			return exit.ErrReported
		},
	}
	command.Flags().StringVarP(&namespace, "namespace", "n", "", "The job's namespace; by default, that of the context")
	complete(command, "namespace", cobra.NoFileCompletions)
	return command
}
