package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/fn/version"
)

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  npu-render version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "npu-render", version.String())
			return err
		},
	}
}
