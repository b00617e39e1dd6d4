package components

import (
	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/partition"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/workload"
)

// addPluginsForJobs says what jobs find under vNPU and DRA.
func addPluginsForJobs(stack build.View, facts *workload.Stack) {
	facts.VNPUVolcano = isVNPUFlavor(stack.Spec)
	if stack.Spec.UsesDRA() {
		facts.DRADriver = stack.Spec.DRA.DriverName
	}
	for _, class := range stack.Objects(catalog.DRADeviceClasses) {
		facts.DeviceClasses = append(facts.DeviceClasses, class.GetName())
	}
	if plugin := stack.ClusterWide(catalog.VNPUDevicePlugin); plugin != nil {
		facts.OnlySoftVNPUs = !partition.HasHardNode(stack.ConfigMapOf(plugin, partition.NodeModes.ConfigMap)[partition.NodeModes.Key])
	}
	for i := range facts.Pools {
		pool, plugin := &facts.Pools[i], pluginOf(stack, facts.Pools[i].Name)
		if plugin == nil {
			continue
		}
		pool.Offer, pool.VolcanoPicks, pool.PluginImage = workload.VNPUs, false, plugin.Image()
		if plugin.Component == catalog.DRAKubeletPlugin {
			pool.Offer, pool.CutsCards, pool.DriverPath = workload.Claims, plugin.Spec.DRA.SoftVNPU.On(), plugin.Spec.Host.DriverPath
		}
	}
}
