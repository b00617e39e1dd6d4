package catalog

import "github.com/npu-render/npu-render/internal/ascend"

// The components of openFuyao's vNPU and DRA driver. A policy must ask for each.
const (
	VNPUClientUpdate Name = "vnpu.clientUpdate"
	VNPUDevicePlugin Name = "vnpu.devicePlugin"
	VNPUExporter     Name = "vnpu.exporter"
	DRAKubeletPlugin Name = "dra.kubeletPlugin"
	DRAInstaller     Name = "dra.softVNPU.vcannrtInstaller"
	DRADeviceClasses Name = "dra.deviceClasses"
	DRAWebhook       Name = "dra.webhook"
)

// OffersCards reports whether a component hands a node's cards to pods. A node may run only one that does.
func OffersCards(name Name) bool {
	return name == DevicePlugin || name == VNPUDevicePlugin || name == DRAKubeletPlugin
}

var libraryEffect = EffectOnJobs{
	Restart: "A new image replaces the library of soft vNPUs on the host. What running jobs notice of that is unconfirmed.",
	Removal: "The library of soft vNPUs stays on the hosts, but new nodes do not get it.",
}

// The two installers are DeviceUsers, since an Installer is one of npu-setup's.
var vnpuAndDRA = []Component{
	{
		Name: VNPUClientUpdate, Role: DeviceUser, OptIn: true, Namespace: ascend.VNPUNamespace,
		Earlier: Earlier{Workloads: []string{"npu-client-update-daemonset"}}, Jobs: libraryEffect,
	},
	{
		Name: VNPUDevicePlugin, Role: DeviceUser, OptIn: true, Namespace: ascend.VNPUNamespace, Processes: []string{"npu-device-plugin"},
		Earlier: Earlier{Workloads: []string{"npu-device-plugin-daemonset"}},
		Jobs: EffectOnJobs{
			Restart: "The node admits no vNPU pod meanwhile. The plugin applies the node's mode when it starts, also under running jobs.",
			Removal: "Running jobs keep their vNPUs, but the nodes stop offering any.",
			Threat:  6,
		},
	},
	{
		Name: VNPUExporter, Role: DeviceUser, OptIn: true, Namespace: ascend.VNPUNamespace,
		Earlier: Earlier{Workloads: []string{"xpu-exporter-daemonset"}, Image: "xpu-exporter"},
		Jobs: EffectOnJobs{
			Restart: "Running jobs are not affected. The metrics have a gap.",
			Removal: "Running jobs are not affected. The vNPU metrics end.",
		},
	},
	{
		Name: DRAKubeletPlugin, Role: DeviceUser, OptIn: true, Processes: []string{"ascend-npu-dra-kubeletplugin", "npu-dra-plugin"},
		Earlier: Earlier{Workloads: []string{"npu-dra-kubeletplugin"}, Image: "npu-dra-plugin"},
		Jobs: EffectOnJobs{
			Restart: "No pod with a claim starts or ends meanwhile. The plugin applies the cards' modes when it starts, also under running jobs.",
			Removal: "The nodes stop offering their cards, and a pod with a claim cannot finish terminating. End those pods first.",
			Threat:  6,
		},
	},
	{
		Name: DRAInstaller, Role: DeviceUser, OptIn: true,
		Earlier: Earlier{Workloads: []string{"vcannrt-installer"}}, Jobs: libraryEffect,
	},
	{
		Name: DRADeviceClasses, Role: Service, OptIn: true, NoPods: true,
		Jobs: EffectOnJobs{Removal: "Running jobs keep their cards, but no new claim of these classes is allocated."},
	},
	{
		Name: DRAWebhook, Role: Service, OptIn: true,
		Earlier: Earlier{Workloads: []string{"dra-webhook"}},
		Jobs: EffectOnJobs{
			Restart: "Running jobs are not affected. While no pod serves, a claim with parameters for the driver is refused or goes unchecked.",
			Removal: "Running jobs are not affected. The parameters of claims are no longer checked.",
		},
	},
}
