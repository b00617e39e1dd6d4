package cli

import (
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/internal/kustomization"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/policy"
)

// runFunction is the KRM function. kustomize never prints results, so the findings
// also go to standard error.
func runFunction(cmd *cobra.Command) error {
	if file, ok := cmd.InOrStdin().(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return exit.Usagef("give a command, or a ResourceList on standard input")
	}
	// kustomize runs an exec function in the directory of its kustomization.
	function := fn.Function{Original: func(received []byte) (*policy.Document, error) {
		return kustomization.Original(".", received)
	}}
	doc, findings, err := function.Run(cmd.InOrStdin(), cmd.OutOrStdout())
	if err != nil {
		return err
	}
	return new(renderer).report(cmd, doc, findings)
}
