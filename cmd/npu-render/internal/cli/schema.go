package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/npu-render/internal/schema"
)

func newSchema() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the policy's JSON Schema, for editors",
		Long: `Print the policy's JSON Schema. For completion in an editor that uses the YAML
language server, save it beside the policy, and start the policy with this line:

  # yaml-language-server: $schema=npuclusterpolicy.schema.json`,
		Example: "  npu-render schema > npuclusterpolicy.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), schema.JSON)
			return err
		},
	}
}
