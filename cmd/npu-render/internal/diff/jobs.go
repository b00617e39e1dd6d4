package diff

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
)

const unknownEffect = "The effect on running jobs is not known."

func threatToJobs(name node.Component) int {
	component, _ := catalog.Find(name)
	return component.Jobs.Threat
}

// effectOnJobs says what running jobs notice when a workload's pods are replaced, or removed for good.
func effectOnJobs(o *object, removed bool) string {
	component, _ := catalog.Find(o.component())
	if removed {
		return cmp.Or(component.Jobs.Removal, unknownEffect)
	}
	for _, special := range component.Jobs.RestartWith {
		applies := func(c corev1.Container) bool { return flagValue(c, special.Flag) == special.Value }
		if slices.ContainsFunc(o.workload.Template.Spec.Containers, applies) {
			return special.Effect
		}
	}
	return cmp.Or(component.Jobs.Restart, unknownEffect)
}

// flagValue returns the last value that a container's command line gives a flag, with
// one dash or two, after "=" or as the next word. It is "" if the flag is absent.
func flagValue(container corev1.Container, flag string) string {
	line, last := slices.Concat(container.Command, container.Args), ""
	for i, word := range line {
		name, value, joined := strings.Cut(word, "=")
		if name != "-"+flag && name != "--"+flag {
			continue
		}
		if !joined && i+1 < len(line) {
			value = line[i+1]
		}
		last = value
	}
	return last
}
