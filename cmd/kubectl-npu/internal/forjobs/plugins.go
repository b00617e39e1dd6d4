package forjobs

import (
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/version"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/workload"
)

// addPlugins says what jobs find under vNPU and DRA. It does not read the nodes' modes, or the DeviceClasses.
func addPlugins(live *stack.Stack, scheduler *settings.Scheduler, facts *workload.Stack) {
	facts.VNPUVolcano = scheduler.Has(ascend.VNPUSchedulerPlugin)
	if facts.VNPUVolcano && facts.WebhookChecks != nil {
		facts.WebhookChecks = new(version.Must(ascend.VNPUVolcano)) // Its tags do not say.
	}
	for i := range facts.Pools {
		pool := &facts.Pools[i]
		if plugin := Program(live, catalog.VNPUDevicePlugin, pool.Name); plugin != nil {
			pool.Offer, pool.VolcanoPicks, pool.PluginImage = workload.VNPUs, false, plugin.Main.Image
		}
		if plugin := Program(live, catalog.DRAKubeletPlugin, pool.Name); plugin != nil {
			pool.Offer, pool.VolcanoPicks, pool.PluginImage = workload.Claims, false, plugin.Main.Image
			pool.CutsCards, pool.DriverPath = plugin.Flag("share-count") != "", plugin.HostPath(ascend.DriverDir)
			facts.DRADriver = plugin.Flag("driver-name")
		}
	}
}
