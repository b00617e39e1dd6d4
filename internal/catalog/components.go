package catalog

import "github.com/npu-render/npu-render/internal/ascend"

// The components.
const (
	Agent        Name = "agent"
	Driver       Name = "driver"
	OCIRuntime   Name = "ociRuntime"
	DevicePlugin Name = "devicePlugin"
	NodeD        Name = "nodeD"
	Exporter     Name = "exporter"
	MindIOTFT    Name = "mindiotft"
	MindIOACP    Name = "mindioacp"
	VCScheduler  Name = "vcscheduler"
	VCController Name = "vccontroller"
	ClusterD     Name = "clusterd"
	Trainer      Name = "trainer"
	RSController Name = "rscontroller"
)

var mindIOEffect = EffectOnJobs{
	Restart: "Running jobs keep the library that they have loaded.",
	Removal: "The library stays on the hosts, but new nodes do not get it.",
}

var components = append([]Component{
	{
		Name: Agent, Role: Reporter, ReloadsConfig: true,
		Jobs: EffectOnJobs{
			Restart: "Running jobs are not affected. NPUReady is not updated meanwhile.",
			Removal: "Running jobs are not affected. NPUReady goes stale, and new nodes get no pool and keep the gate taint.",
		},
	},
	{
		Name: Driver, Role: Installer, Processes: []string{"npu-smi"},
		Earlier: Earlier{Workloads: []string{"npu-driver"}, Image: "npu-driver-installer"},
		Jobs: EffectOnJobs{
			Restart: "Running jobs are not affected: an installed driver changes only after approval.",
			Removal: "Installed drivers stay, but new nodes get none.",
		},
	},
	{
		Name: OCIRuntime, Role: Installer,
		Earlier: Earlier{Workloads: []string{"ascend-runtime-*"}, Image: "npu-container-toolkit"},
		Jobs: EffectOnJobs{
			Restart: "If the engine's settings change, it restarts only where ociRuntime.restart allows.",
			Removal: "The runtime stays on the hosts, but new nodes do not get it.",
			RestartWith: []FlagEffect{{
				Flag: "restart", Value: "always",
				Effect: "If the engine's settings change, it restarts even under running jobs (restart: always).",
			}},
			Threat: 5,
		},
	},
	{
		Name: DevicePlugin, Role: DeviceUser, Namespace: ascend.DevicePluginNamespace, Processes: []string{"device-plugin"},
		Earlier: Earlier{Workloads: []string{"ascend-device-plugin*"}, Image: "ascend-k8sdeviceplugin"},
		Jobs: EffectOnJobs{
			Restart: "Running jobs keep their NPUs. Meanwhile the node admits no NPU pod and reports no card fault.",
			Removal: "Running jobs keep their NPUs, but the nodes stop offering any, so no NPU pod can start there.",
			Threat:  6,
		},
	},
	{
		Name: NodeD, Role: DeviceUser, Namespace: ascend.Namespace, Processes: []string{"noded"},
		Earlier: Earlier{Workloads: []string{"noded"}, Image: "noded"},
		Jobs: EffectOnJobs{
			Restart: "Running jobs go on. Faults of the server are not reported meanwhile.",
			Removal: "Faults of the server no longer move jobs off it.",
			Threat:  1,
		},
	},
	{
		Name: Exporter, Role: DeviceUser, Namespace: "npu-exporter", Processes: []string{"npu-exporter"},
		Earlier: Earlier{Workloads: []string{"npu-exporter*"}, Image: "npu-exporter"},
		Jobs: EffectOnJobs{
			Restart: "Running jobs are not affected. The metrics have a gap.",
			Removal: "Running jobs are not affected. The NPU metrics end.",
		},
	},
	{Name: MindIOTFT, Role: Installer, Earlier: Earlier{Workloads: []string{"mindio-tft"}}, Jobs: mindIOEffect},
	{Name: MindIOACP, Role: Installer, Earlier: Earlier{Workloads: []string{"mindio-acp"}}, Jobs: mindIOEffect},
	sharing, rdmaDevicePlugin,
	{
		Name: VCScheduler, Role: Service, Namespace: ascend.VolcanoNamespace,
		Earlier: Earlier{Workloads: []string{"volcano-scheduler"}, Image: "vc-scheduler"},
		Jobs: EffectOnJobs{
			Restart: "Running jobs go on. No Volcano job is scheduled, or rescheduled after a fault, meanwhile.",
			Removal: "Unless another Volcano takes over, no Volcano job is scheduled, or rescheduled after a fault.",
			Threat:  4,
		},
	},
	{
		Name: VCController, Role: Service, Namespace: ascend.VolcanoNamespace,
		Earlier: Earlier{Workloads: []string{"volcano-controllers"}, Image: "vc-controller-manager"},
		Jobs: EffectOnJobs{
			Restart: "Running pods go on. Volcano jobs get no new or replacement pods meanwhile.",
			Removal: "Unless another Volcano takes over, Volcano jobs get no new or replacement pods.",
			Threat:  3,
		},
	},
	{
		Name: ClusterD, Role: Service, Namespace: ascend.Namespace,
		Earlier: Earlier{Workloads: []string{"clusterd"}, Image: "clusterd"},
		Jobs: EffectOnJobs{
			Restart: "Interrupts fault recovery: a job that is recovering, or meets a fault meanwhile, may fail.",
			Removal: "Running jobs lose the fault recovery that ClusterD coordinates.",
			Threat:  7,
		},
	},
	{
		Name: Trainer, Role: Service, Namespace: ascend.Namespace,
		Earlier: Earlier{Workloads: []string{"ascend-operator-manager"}, Image: "ascend-operator"},
		Jobs: EffectOnJobs{
			Restart: "Running pods go on. AscendJobs get no new or replacement pods meanwhile.",
			Removal: "Running pods go on, but AscendJobs get no new or replacement pods.",
			Threat:  2,
		},
	},
	{
		Name: RSController, Role: Service, Namespace: ascend.Namespace,
		Earlier: Earlier{Workloads: []string{"resilience-controller"}, Image: "resilience-controller"},
		Jobs: EffectOnJobs{
			Restart: "Running jobs go on. Elastic jobs are not resized meanwhile.",
			Removal: "Elastic jobs are no longer resized after a fault.",
		},
	},
	inferOperator, volcanoAdmission,
}, vnpuAndDRA...)
