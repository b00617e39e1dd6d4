package cli

import (
	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/fn/version"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print this program's version",
		Long: `Print this program's version. It renders policies itself, so use the same version
as the npu-render that renders your manifests.`,
		Example:           "  kubectl npu version",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			return a.print(struct {
				Version string `json:"version"`
			}{version.String()}, func(bool) string { return "kubectl-npu " + version.String() + "\n" })
		},
	}
}
