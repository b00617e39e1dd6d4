// Package cli is npu-render's command line, one file a command.
package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/internal/exit/cobraexit"
	"github.com/npu-render/npu-render/fn/version"
)

// Run runs the program with its arguments, and returns the exit code.
func Run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	result := cobraexit.Execute(context.Background(), root, args)
	return exit.Report(stderr, "npu-render", result.Err, "Run '"+result.Command+" --help' for usage.")
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "npu-render",
		Short: "Render the Ascend NPU stack from an NPUClusterPolicy",
		Long: `Render the Ascend NPU stack from an NPUClusterPolicy, as static manifests for
Argo CD, Flux or kubectl. It reads no cluster and no network.

With no command and a ResourceList on standard input, it is a KRM function.

Manifests go to standard output and findings to standard error. The exit code is
0 if all is well, 1 for errors or stale output, and 2 for wrong usage.`,
		Example: `  npu-render render policy.yaml | kubectl apply --server-side -f -
  npu-render install-plugin && kustomize build --enable-alpha-plugins .`,
		Version: version.String(),
		Args:    pluginArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				return runPlugin(cmd, args[0])
			}
			return runFunction(cmd)
		},
		SuggestionsMinimumDistance: 2,
	}
	root.AddCommand(
		newRender(),
		newValidate(),
		newDiff(),
		newExample(),
		newCheck(),
		newImages(),
		newPin(),
		newNodeTemplate(),
		newInit(),
		newExplain(),
		newSchema(),
		newInstallPlugin(),
		newArgoCD(),
		newVersion(),
	)
	return root
}
