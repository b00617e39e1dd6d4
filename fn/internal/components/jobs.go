package components

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/pool"
	"github.com/npu-render/npu-render/fn/internal/schedconf"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/workload"
)

// ForJobs says what users' jobs must fit to run on a stack.
func ForJobs(stack build.View) workload.Stack {
	usersOwn := !volcanoGroup.On(stack.Spec)
	facts := workload.Stack{
		Release: stack.Release, Trainer: stack.Has(catalog.Trainer),
		Volcano: usersOwn || (stack.Has(catalog.VCScheduler) && stack.Has(catalog.VCController)), UsersVolcano: usersOwn,
	}
	if scheduler := stack.ClusterWide(catalog.VCScheduler); scheduler != nil {
		facts.Release = scheduler.Versions.MindCluster
		facts.DefaultsQueue = volcanoCRDsBase(stack, new(finding.Collector)) != ""
		readSchedulerParams(build.Copy[*corev1.ConfigMap](stack, catalog.VCScheduler), &facts)
	}
	if webhook := stack.ClusterWide(catalog.VolcanoAdmission); webhook != nil {
		facts.SetWebhook(webhook.Versions.Volcano, pathsServedBy(webhook.Line))
	}
	plugins := map[string]*build.Built{}
	for _, plugin := range stack.All(catalog.DevicePlugin) {
		plugins[plugin.Pool.Name] = plugin
	}
	for _, p := range stack.Pools {
		if !p.IsOff() {
			facts.Pools = append(facts.Pools, poolForJobs(p, plugins[p.Name], facts.Volcano))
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
		Chip:     p.Chip, AcceleratorType: p.AcceleratorType, Taints: p.Taints,
		RuntimeClass: p.Spec.Operator.RuntimeClass, Offer: workload.UsersPlugin, VolcanoPicks: volcano,
	}
	if p.Devices != nil {
		facts.Devices = int(*p.Devices)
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
	shares, _ := plugin.Line.Value("shareDevCount")
	facts.Shares, _ = strconv.Atoi(shares)
	softDirectory, _ := plugin.Line.Value("softShareDevConfigDir")
	facts.Offer = workload.PluginFlags{
		PresetVirtualDevice: !plugin.Line.Is(presetVNPUs, "false"), Use310PMixedInsert: plugin.Line.Is("use310PMixedInsert", "true"),
		ShareDevCount: facts.Shares, SoftShareDevConfigDir: softDirectory,
	}.Offer(p.Chip)
	if picks, known := plugin.Line.Value("volcanoType"); known {
		facts.VolcanoPicks = picks == "true"
	}
	facts.PluginImage = plugin.Image()
	return facts
}
