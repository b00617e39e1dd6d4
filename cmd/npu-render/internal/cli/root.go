// Package cli is npu-render's command line, one file a command.
package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/fn/version"
)

// The exit codes.
const (
	exitOK     = 0
	exitFailed = 1
	exitUsage  = 2
)

// errReported is a failure whose cause has already been printed.
var errReported = errors.New("reported")

// usageError is a mistake in the command line that only the command itself can see.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Run runs the program with its arguments, and returns the exit code.
func Run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetArgs(append([]string{}, args...))
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	// Whatever cobra refuses before a command starts is wrong usage.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteC()
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errReported):
		return exitFailed
	case !started || errors.As(err, &usageError{}):
		fmt.Fprintf(stderr, "npu-render: %v\nRun '%s --help' for usage.\n", err, cmd.CommandPath())
		return exitUsage
	default:
		fmt.Fprintf(stderr, "npu-render: %v\n", err)
		return exitFailed
	}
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
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          pluginArgs,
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
		newImages(),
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
