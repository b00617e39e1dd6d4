package diff

import (
	"cmp"

	"github.com/npu-render/npu-render/cmd/internal/podflag"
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
		if podflag.Value(&o.workload.Template.Spec, special.Flag) == special.Value {
			return special.Effect
		}
	}
	return cmp.Or(component.Jobs.Restart, unknownEffect)
}
