package cli

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/export"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/running"
)

func (a *app) exportCommand() *cobra.Command {
	var options running.Options
	command := &cobra.Command{
		Use:   "export",
		Short: "Print the policy that describes the running stack",
		Long: `Print the policy that describes the running stack, whether it came from MindCluster's
manifests or chart, from openFuyao's operator or from npu-render.

The policy holds only what differs from the defaults. Comments at its top list whatever
it cannot express; with -o json they go to standard error. Nothing is changed.`,
		Example: `  # Describe the stack, and see what adopting it would do
  kubectl npu export > policy.yaml
  kubectl npu adopt policy.yaml

  # The exporter was installed in a namespace of your choice
  kubectl npu export --trust-namespace monitoring`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			client, err := a.connect()
			if err != nil {
				return err
			}
			cluster, err := export.Read(command.Context(), client, options)
			if err != nil {
				return err
			}
			result, err := export.Policy(cluster)
			if err != nil {
				return err
			}
			return a.printPolicy(result)
		},
	}
	runningFlags(command, &options)
	return command
}

func (a *app) printPolicy(result *export.Result) error {
	if a.output != "json" {
		_, err := fmt.Fprint(a.Out, result.Comments()+string(result.YAML))
		return err
	}
	fmt.Fprint(a.ErrOut, result.Comments())
	text, err := yaml.YAMLToJSON(result.YAML)
	if err != nil {
		return err
	}
	return a.print(json.RawMessage(text), nil)
}

// runningFlags are the same for export and adopt, so that both read the same stack.
func runningFlags(command *cobra.Command, options *running.Options) {
	flags := command.Flags()
	flags.StringVar(&options.Operator, "operator", "",
		"The operator's Deployment as NAMESPACE/NAME, if it is not recognised; or "+running.NoOperator)
	flags.StringSliceVar(&options.TrustedNamespaces, "trust-namespace", nil,
		"A further namespace in which you installed a component; no tenant may write to it")
}
