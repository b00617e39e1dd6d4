package components

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/pool"
	"github.com/npu-render/npu-render/fn/internal/schedconf"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/workload"
)

// ForJobs says what users' jobs must fit to run on a stack.
func ForJobs(stack build.View) workload.Stack {
	usersOwn := !volcanoGroup.On(stack.Spec)
	rendered := stack.Has(catalog.VCScheduler) && stack.Has(catalog.VCController)
	facts := workload.Stack{
		Release: stack.Release, Trainer: stack.Has(catalog.Trainer),
		Volcano: usersOwn || rendered, UsersVolcano: usersOwn,
	}
	if scheduler := stack.ClusterWide(catalog.VCScheduler); scheduler != nil {
		facts.Release = scheduler.Versions.MindCluster
		facts.DefaultsQueue = volcanoCRDsBase(stack, new(finding.Collector)) != ""
		readSchedulerParams(build.Copy[*corev1.ConfigMap](stack, catalog.VCScheduler), &facts)
	}
	if webhook := stack.ClusterWide(catalog.VolcanoAdmission); webhook != nil {
		facts.SetWebhook(webhook.Versions.Volcano, pathsServedBy(webhook.Line))
	}
	for _, p := range stack.Pools {
		if !p.IsOff() {
			facts.Pools = append(facts.Pools, poolForJobs(p, stack.In(catalog.DevicePlugin, p.Name), facts.Volcano))
		}
	}
	addPluginsForJobs(stack, &facts)
	return facts
}

func readSchedulerParams(configMap *corev1.ConfigMap, facts *workload.Stack) {
	if configMap == nil {
		return
	}
	if config, err := schedconf.Parse(configMap.Data[schedconf.Key]); err == nil {
		facts.DynamicVNPU = config.Param(presetVNPUs) == "false"
		facts.SuperPodSize, _ = strconv.Atoi(config.Param("super-pod-size"))
	}
}

// poolForJobs takes a nil plugin if the pool's is not managed.
func poolForJobs(p pool.Pool, plugin *build.Built, volcano bool) workload.Pool {
	facts := workload.Pool{
		Name: p.Name, Selector: map[string]string{node.LabelPool: p.Name}, Requirements: p.AllRequirements(),
		CatchAll: p.Name == node.DefaultPool,
		Chip:     p.Chip, Devices: p.DeviceCount(), AcceleratorType: p.AcceleratorType, Taints: p.Taints,
		RuntimeClass: p.Spec.Operator.RuntimeClass, Offer: workload.UsersPlugin, VolcanoPicks: volcano, Layout: p.Layout(),
	}
	switch runtime := p.Spec.OCIRuntime; {
	case !runtime.IsManaged():
		facts.Runtime, facts.RuntimeClass = workload.UsersRuntime, runtime.ExistingClass
	case *runtime.Default:
		facts.Runtime = workload.ByDefault
	}
	if plugin == nil {
		return facts
	}
	flags := pluginFlags(plugin.Line)
	facts.Shares, facts.Offer = flags.Shares, workload.OfferOf(flags, p.Chip)
	if picks, known := plugin.Line.Value(sharing.VolcanoFlag); known {
		facts.VolcanoPicks = picks == "true"
	}
	facts.PluginImage = plugin.Image()
	return facts
}
