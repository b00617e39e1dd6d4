package kustomization

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
)

// In reports whether dir holds a kustomization.
func In(dir string) bool { return fileIn(dir) != "" }

func fileIn(dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

func load(dir string) (*types.Kustomization, error) {
	file, err := readText(fileIn(dir))
	if err != nil {
		return nil, err
	}
	var k types.Kustomization
	if err := k.Unmarshal(file.Text); err != nil {
		return nil, fmt.Errorf("%s: %w", fileIn(dir), err)
	}
	k.FixKustomization()
	return &k, nil
}

// refuseOutsiders checks that building dir would run no program and fetch
// nothing. It looks ahead because kustomize has no switch for remote files.
func refuseOutsiders(dir string, seen map[string]bool) error {
	// kustomize resolves references against the real directory.
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || seen[dir] || !In(dir) {
		return nil // kustomize reports missing directories and cycles.
	}
	seen[dir] = true
	k, err := load(dir)
	if err != nil {
		return err
	}
	if field := pluginField(k); field != "" {
		return fmt.Errorf("%s: %s is refused: npu-render runs no plugins. Build this directory with kustomize, "+
			"or give npu-render the policy file or a directory that lists it under resources", fileIn(dir), field)
	}
	// Everything that kustomize takes for a URL or a Git repository.
	remote := regexp.MustCompile(`(?i)^(git::|[a-z][a-z0-9+.-]*://|https?:|[a-z][a-z0-9-]*@|github\.com[/:])`)
	for _, reference := range references(k) {
		if remote.MatchString(reference) {
			return fmt.Errorf("%s: %q is remote, and npu-render never uses the network. Copy it into the repository, "+
				"for example with `kustomize localize`", fileIn(dir), reference)
		}
	}
	for _, reference := range slices.Concat(k.Resources, k.Components) {
		err = errors.Join(err, refuseOutsiders(filepath.Join(dir, reference), seen))
	}
	return err
}

// Bases returns the resources and components that the kustomization in dir lists, as
// paths from there. Only those can lie outside it.
func Bases(dir string) []string {
	k, err := load(dir)
	if err != nil {
		return nil // Build reports it.
	}
	return slices.Concat(k.Resources, k.Components)
}

func pluginField(k *types.Kustomization) string {
	switch {
	case len(k.Generators) > 0:
		return "generators"
	case len(k.Transformers) > 0:
		return "transformers"
	case len(k.Validators) > 0:
		return "validators"
	case len(k.HelmCharts) > 0:
		return "helmCharts"
	}
	return ""
}

// references lists everything that a kustomization without plugins can load.
func references(k *types.Kustomization) []string {
	all := slices.Concat(k.Resources, k.Components, k.Crds, k.Configurations, []string{k.OpenAPI["path"]})
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) { //nolint:staticcheck // Deprecated, but still loaded.
		all = append(all, patch.Path)
	}
	for _, patch := range k.PatchesStrategicMerge { //nolint:staticcheck // Deprecated, but still loaded.
		all = append(all, string(patch))
	}
	for _, replacement := range k.Replacements {
		all = append(all, replacement.Path)
	}
	var sources []types.KvPairSources
	for _, generator := range k.ConfigMapGenerator {
		sources = append(sources, generator.KvPairSources)
	}
	for _, generator := range k.SecretGenerator {
		sources = append(sources, generator.KvPairSources)
	}
	for _, source := range sources {
		all = append(all, source.EnvSources...)
		for _, file := range source.FileSources {
			_, afterKey, _ := strings.Cut(file, "=")
			all = append(all, file, afterKey)
		}
	}
	return all
}
