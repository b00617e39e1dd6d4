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
	var source kustomization.Source
	function := fn.Function{Original: func(received []byte) (_ *policy.Document, err error) {
		source, err = kustomization.Original(".", received)
		return source.Document, err
	}}
	doc, findings, err := function.Run(cmd.InOrStdin(), cmd.OutOrStdout())
	if err != nil {
		return err
	}
	source.Document = doc
	return new(renderer).report(cmd, source, findings)
}
