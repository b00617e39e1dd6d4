package cli

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/schema"
)

func newExplain() *cobra.Command {
	var release string
	command := &cobra.Command{
		Use:   "explain [FIELD | CODE]",
		Short: "Describe a field of the policy, or a code, reason or state",
		Long: `Describe a field of the policy and the fields below it, the code of a finding, or a
reason, state, fault level or problem code of "kubectl npu status". A field's path may leave
out "spec". A section's flags lists what its program accepts. With no argument, it lists the sections.`,
		Example: `  npu-render explain driver.version
  npu-render explain pools
  npu-render explain release
  npu-render explain devicePlugin.flags --release v26.1.0
  npu-render explain MixedReleases
  npu-render explain DevicesUnhealthy`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := schema.Explain(strings.Join(args, ""), release)
			if err != nil {
				return exit.With(exit.Usage, err)
			}
			_, err = io.WriteString(cmd.OutOrStdout(), text)
			return err
		},
	}
	command.Flags().StringVar(&release, "release", "", "List the flags of this MindCluster release or Volcano version, not of the default one")
	return command
}
