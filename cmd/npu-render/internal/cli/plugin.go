package cli

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/kustomize/kyaml/kio"

	"github.com/npu-render/npu-render/cmd/internal/kustomization"
	"github.com/npu-render/npu-render/fn"
)

// pluginRoot is set by kustomize for a program in its plugin directory.
const pluginRoot = "KUSTOMIZE_PLUGIN_CONFIG_ROOT"

// pluginArgs allows the one argument that kustomize passes: a file that holds the policy.
func pluginArgs(cmd *cobra.Command, args []string) error {
	calledByKustomize := len(args) == 1 && os.Getenv(pluginRoot) != ""
	if len(args) == 0 || calledByKustomize {
		return nil
	}
	if similar := cmd.SuggestionsFor(args[0]); len(similar) > 0 {
		return fmt.Errorf("unknown command %q; did you mean %s?", args[0], strings.Join(similar, " or "))
	}
	return fmt.Errorf("unknown command %q; to render a policy, run 'npu-render render POLICY'", args[0])
}

// runPlugin serves kustomize's plugin directory. A generator's standard input is
// empty; a transformer's holds the objects so far, which it must print again.
func runPlugin(cmd *cobra.Command, file string) error {
	config, err := os.Open(file)
	if err != nil {
		return err
	}
	defer func() { _ = config.Close() }()
	received, err := fn.ReadInput(config)
	if err != nil {
		return err
	}
	source, err := kustomization.Original(os.Getenv(pluginRoot), received)
	if err != nil {
		return err
	}
	input, err := fn.ReadInput(cmd.InOrStdin())
	if err != nil {
		return err
	}
	items, err := (&kio.ByteReader{Reader: bytes.NewReader(input), OmitReaderAnnotations: true}).Read()
	if err != nil {
		return fmt.Errorf("reading the objects from kustomize: %w", err)
	}
	result := fn.Render(source.Document, items)
	if err := new(renderer).report(cmd, source, result.Findings); err != nil {
		return err
	}
	return result.WriteStream(cmd.OutOrStdout())
}
