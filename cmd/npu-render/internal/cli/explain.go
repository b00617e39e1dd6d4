package cli

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/schema"
)

func newExplain() *cobra.Command {
	return &cobra.Command{
		Use:   "explain [FIELD | CODE]",
		Short: "Describe a field of the policy, or a finding's code",
		Long: `Describe a field of the policy and the fields below it, or the code of a finding.
A field's path may leave out "spec". With no argument, it lists the sections.`,
		Example: `  npu-render explain driver.version
  npu-render explain pools
  npu-render explain MixedReleases`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := schema.Explain(strings.Join(args, ""))
			if err != nil {
				return exit.With(exit.Usage, err)
			}
			_, err = io.WriteString(cmd.OutOrStdout(), text)
			return err
		},
	}
}
