package diff

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/node"
)

// effect is what running jobs notice when a component restarts, and when it is
// removed for good.
type effect struct{ restart, removal string }

const unknownEffect = "The effect on running jobs is not known."

var mindIO = effect{
	"Running jobs keep the library that they have loaded.",
	"The library stays on the hosts, but new nodes do not get it.",
}

var effects = map[node.Component]effect{
	node.Agent: {
		"Running jobs are not affected. NPUReady is not updated meanwhile.",
		"Running jobs are not affected. NPUReady goes stale, and new nodes get no pool and keep the gate taint.",
	},
	node.Driver: {
		"Running jobs are not affected: an installed driver changes only after approval.",
		"Installed drivers stay, but new nodes get none.",
	},
	node.OCIRuntime: {
		"If the engine's settings change, it restarts only where ociRuntime.restart allows.",
		"The runtime stays on the hosts, but new nodes do not get it.",
	},
	node.DevicePlugin: {
		"Running jobs keep their NPUs. Meanwhile the node admits no NPU pod and reports no card fault.",
		"Running jobs keep their NPUs, but the nodes stop offering any, so no NPU pod can start there.",
	},
	node.NodeD: {
		"Running jobs go on. Faults of the server are not reported meanwhile.",
		"Faults of the server no longer move jobs off it.",
	},
	node.Exporter: {
		"Running jobs are not affected. The metrics have a gap.",
		"Running jobs are not affected. The NPU metrics end.",
	},
	node.ClusterD: {
		"Interrupts fault recovery: a job that is recovering, or meets a fault meanwhile, may fail.",
		"Running jobs lose the fault recovery that ClusterD coordinates.",
	},
	node.Trainer: {
		"Running pods go on. AscendJobs get no new or replacement pods meanwhile.",
		"Running pods go on, but AscendJobs get no new or replacement pods.",
	},
	node.VCScheduler: {
		"Running jobs go on. No Volcano job is scheduled, or rescheduled after a fault, meanwhile.",
		"Unless another Volcano takes over, no Volcano job is scheduled, or rescheduled after a fault.",
	},
	node.VCController: {
		"Running pods go on. Volcano jobs get no new or replacement pods meanwhile.",
		"Unless another Volcano takes over, Volcano jobs get no new or replacement pods.",
	},
	node.RSController: {
		"Running jobs go on. Elastic jobs are not resized meanwhile.",
		"Elastic jobs are no longer resized after a fault.",
	},
	node.MindIOTFT: mindIO,
	node.MindIOACP: mindIO,
}

// gravity ranks a component by how much its absence threatens running jobs.
func gravity(component node.Component) int {
	return slices.Index([]node.Component{node.NodeD, node.Trainer, node.VCController, node.VCScheduler,
		node.OCIRuntime, node.DevicePlugin, node.ClusterD}, component)
}

func effectOnJobs(workload *object, removed bool) string {
	component := workload.component()
	if removed {
		return cmp.Or(effects[component].removal, unknownEffect)
	}
	eager := slices.ContainsFunc(workload.workload.Template.Spec.Containers, func(c corev1.Container) bool {
		return slices.Contains(c.Args, "--restart=always")
	})
	if component == node.OCIRuntime && eager {
		return "If the engine's settings change, it restarts even under running jobs (restart: always)."
	}
	return cmp.Or(effects[component].restart, unknownEffect)
}
