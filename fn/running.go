package fn

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/cmdline"
	"github.com/npu-render/npu-render/fn/internal/components"
	"github.com/npu-render/npu-render/fn/internal/image"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/node"
)

// This file reads containers that someone else may have written, by the renderer's own rules.

// MainContainers names the main container of each workload that is rendered for a component.
func MainContainers(component node.Component) []string { return components.MainContainers(component) }

// Invocation is how a container starts its program.
type Invocation struct {
	// Flags are in the order of the command line, and may repeat a name.
	Flags []FlagValue

	defined release.Flags
}

// FlagValue is a flag, and its value as a section's flags would spell it.
type FlagValue struct{ Name, Value string }

// InvocationOf reads the flags that a container gives a component's program, directly or from a
// script. The error says why a section's flags cannot stand for its command line.
func InvocationOf(component node.Component, container corev1.Container) (Invocation, error) {
	program := components.ProgramOf(component)
	if program == nil {
		return Invocation{}, fmt.Errorf("the flags of %s are not listed", component)
	}
	container = (&transform.Workload{Main: &container}).MainWithoutSearchPaths()
	onlyFlags := len(container.Args) == 0 || strings.HasPrefix(container.Args[0], "-")
	if len(container.Command) == 0 && onlyFlags {
		container.Command = append([]string{program.Binary}, program.Command...)
	}
	version := program.For(release.Base)
	mindCluster, volcano := release.InTag(image.Tag(container.Image))
	switch {
	case program.Volcano && volcano != nil:
		version = *volcano
	case program.Volcano:
		version = release.BaseVolcano
	case mindCluster != nil:
		version = *mindCluster
	}
	written, err := cmdline.Portable(container, program, version)
	invocation := Invocation{defined: program.At(version)}
	for _, flag := range written {
		invocation.Flags = append(invocation.Flags, FlagValue(flag))
	}
	return invocation, err
}

// Default returns what the program takes for a flag that is not given, or "" if that is not known.
func (i Invocation) Default(name string) string {
	flag, _ := i.defined.Find(name)
	return flag.Default
}

// Same reports whether the program reads two values of a flag alike, as it does "1" and "true".
func (i Invocation) Same(name, a, b string) bool {
	flag, _ := i.defined.Find(name)
	return flag.Canonical(a) == flag.Canonical(b)
}

// NearestRelease returns the value of spec.release that best fits a tag or a name such as
// volcano-npu_v7.3.0_linux-aarch64. It is "" if the text names no version of MindCluster.
func NearestRelease(text string) string {
	if mindCluster, _ := release.InTag(text); mindCluster != nil {
		return release.Nearest(*mindCluster).String()
	}
	return ""
}

// VolcanoVersion returns the value of volcano.version that a tag such as v1.12.0-v26.1.0 names, or "" if it names no known one.
func VolcanoVersion(tag string) string {
	if _, tagged := release.InTag(tag); tagged != nil {
		if known, found := release.FindVolcano(*tagged); found {
			return known.Version.Line()
		}
	}
	return ""
}

// IsDowngrade reports whether the tag to names an older MindCluster or Volcano than the tag from does.
func IsDowngrade(from, to string) bool {
	older := func(was, now *release.Version) bool { return was != nil && now != nil && now.Before(*was) }
	mindClusterWas, volcanoWas := release.InTag(from)
	mindClusterNow, volcanoNow := release.InTag(to)
	return older(mindClusterWas, mindClusterNow) || older(volcanoWas, volcanoNow)
}
