package fn

import (
	"fmt"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/fn/internal/components"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/node"
)

// Program is what one version of a component's program accepts in a section's flags.
type Program struct {
	// Binary is its file's name. Version is MindCluster's release, or Volcano's version for its own programs.
	// It is empty for npu-agent and npu-setup, whose flags go by neither.
	Binary, Version string
	// Volcano is true for one of Volcano's own programs.
	Volcano bool
	// Flags is sorted by name.
	Flags []Flag
}

// Flag is one flag of a Program.
type Flag struct {
	Name string
	// Accepts describes its values, as in "a whole number from 1 to 100".
	Accepts string
}

// ProgramOf lists the flags of a component's program. version is a release of MindCluster, or "" for the
// default one. For Volcano's programs it can also be a version of Volcano, which is otherwise the default one.
func ProgramOf(component node.Component, version string) (Program, error) {
	program := components.ProgramOf(component)
	if program == nil {
		return Program{}, fmt.Errorf("the flags of %s are not listed", component)
	}
	at, err := versionOf(program, version)
	if err != nil {
		return Program{}, err
	}
	listed := Program{Binary: program.Binary, Volcano: program.Volcano}
	if !program.Ours {
		listed.Version = at.String()
	}
	for _, flag := range program.At(at) {
		listed.Flags = append(listed.Flags, Flag{flag.Name, flag.Accepts})
	}
	slices.SortFunc(listed.Flags, func(a, b Flag) int { return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	return listed, nil
}

func versionOf(program *release.Program, text string) (release.Version, error) {
	version, wellFormed := release.Base, true
	if text != "" {
		version, wellFormed = release.Parse(text)
	}
	if named, isLine := release.ParseVolcano(text); isLine {
		version, wellFormed = named.Version, true
	}
	volcano, isVolcano := release.FindVolcano(version)
	switch {
	case wellFormed && program.Volcano && isVolcano:
		return volcano.Version, nil
	case !wellFormed || !release.Known(version):
		return version, fmt.Errorf("%q is not a known release; those are %s", text, strings.Join(release.Names(), ", "))
	case program.Volcano:
		return release.BaseVolcano, nil
	}
	return program.For(version), nil
}
