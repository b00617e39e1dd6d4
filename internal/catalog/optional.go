package catalog

import "github.com/npu-render/npu-render/internal/ascend"

// The components of MindCluster and Volcano that a policy must ask for.
const (
	RDMADevicePlugin Name = "rdmaDevicePlugin"
	InferOperator    Name = "inferOperator"
	VolcanoAdmission Name = "volcano.admission"
)

// Sharing prepares the hosts of a pool that has the section of that name.
const Sharing Name = "sharing"

var sharing = Component{
	Name: Sharing, Role: Installer, OptIn: true, OnlyInPools: true,
	Jobs: EffectOnJobs{
		Restart: "Running jobs are not affected: a node that offers cards is cut anew only after approval.",
		Removal: "The hosts keep their slices and their device sharing.",
	},
}

var rdmaDevicePlugin = Component{
	Name: RDMADevicePlugin, Role: DeviceUser, OptIn: true, Namespace: ascend.DevicePluginNamespace,
	Earlier: Earlier{Workloads: []string{"rdma-shared-dp-ds"}, Image: "k8s-rdma-shared-dp"},
	Jobs: EffectOnJobs{
		Restart: "Running jobs keep their RDMA devices. Meanwhile the node admits no pod that asks for one.",
		Removal: "Running jobs keep their RDMA devices, but the nodes stop offering any.",
	},
}

var inferOperator = Component{
	Name: InferOperator, Role: Service, OptIn: true, Namespace: ascend.Namespace,
	Earlier: Earlier{Workloads: []string{"infer-operator-manager"}, Image: "infer-operator"},
	Jobs: EffectOnJobs{
		Restart: "Running services go on. They are not created, scaled or moved after a fault meanwhile.",
		Removal: "Running services go on, but are no longer created, scaled or moved after a fault.",
	},
}

var volcanoAdmission = Component{
	Name: VolcanoAdmission, Role: Service, OptIn: true, Namespace: ascend.VolcanoNamespace,
	Earlier: Earlier{Workloads: []string{"volcano-admission"}, Image: "vc-webhook-manager"},
	Jobs: EffectOnJobs{
		Restart: "Running jobs are not affected. A Volcano Job that is created meanwhile is neither filled in nor checked.",
		Removal: "Running jobs are not affected. New Volcano Jobs must state schedulerName, minAvailable and their tasks' names.",
	},
}
