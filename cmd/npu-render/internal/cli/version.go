package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/fn/version"
	"github.com/npu-render/npu-render/internal/ourimage"
)

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version, and the images that were released with it",
		Example: "  npu-render version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			text := "npu-render " + version.String() + "\n"
			if ourimage.Agent != "" {
				text += "npu-agent image:  " + ourimage.Agent + "\n"
			}
			if ourimage.Renderer != "" {
				text += "npu-render image: " + ourimage.Renderer + "\n"
			}
			_, err := fmt.Fprint(cmd.OutOrStdout(), text)
			return err
		},
	}
}
