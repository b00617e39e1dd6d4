package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/fn/policy"
)

func newInstallPlugin() *cobra.Command {
	return &cobra.Command{
		Use:   "install-plugin",
		Short: "Copy this program to kustomize's plugin directory",
		Long: `Copy this program to where kustomize and kubectl kustomize look for the plugin of an
NPUClusterPolicy: below $KUSTOMIZE_PLUGIN_HOME, else $XDG_CONFIG_HOME/kustomize/plugin,
else ~/.config/kustomize/plugin. Run it again after upgrading.`,
		Example: `  npu-render install-plugin
  kustomize build --enable-alpha-plugins .`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, err := pluginHome()
			if err != nil {
				return err
			}
			target := filepath.Join(home, filepath.FromSlash(policy.APIVersion), strings.ToLower(policy.Kind), policy.Kind)
			if err := copySelf(target); err != nil {
				return fmt.Errorf("installing %s: %w", target, err)
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "installed", target)
			return err
		},
	}
}

// pluginHome does as kustomize does, and takes the first candidate that exists. Making
// an earlier one would hide the user's other plugins, so an existing one is used.
func pluginHome() (string, error) {
	if home := os.Getenv("KUSTOMIZE_PLUGIN_HOME"); home != "" {
		return home, nil
	}
	var candidates []string
	if config := os.Getenv("XDG_CONFIG_HOME"); config != "" {
		candidates = append(candidates, filepath.Join(config, "kustomize", "plugin"))
	}
	if home, err := os.UserHomeDir(); err == nil {
		candidates = append(candidates, filepath.Join(home, ".config", "kustomize", "plugin"), filepath.Join(home, "kustomize", "plugin"))
	}
	if len(candidates) == 0 {
		return "", errors.New("there is no home directory; set KUSTOMIZE_PLUGIN_HOME")
	}
	for _, candidate := range candidates {
		if _, err := os.Stat(candidate); err == nil {
			return candidate, nil
		}
	}
	return candidates[0], nil
}

// copySelf replaces target in one step, so that a running kustomize never sees half a program.
func copySelf(target string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	source, err := os.Open(self)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	return replaceFile(target, 0o755, source)
}
