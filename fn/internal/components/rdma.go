package components

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/rdmaconf"
	"github.com/npu-render/npu-render/internal/catalog"
)

var rdmaDevicePlugin = build.Row{
	Name: catalog.RDMADevicePlugin, Base: "rdma-device-plugin", PoolConfigMaps: []string{"rdma-devices"},
	Section: func(s *policy.Spec) build.Section { return build.ExtraSection(s.RDMADevicePlugin) },
	Workloads: []build.Workload{{
		Container: "k8s-rdma-shared-dp-ds", Dialect: build.FlagsOf(release.RDMADevicePlugin), Health: nodeHealth(11257, 30),
		OnePerNode: true, Configure: configureRDMA,
	}},
	Check: func(stack build.View, found *finding.Collector) {
		for _, plugin := range stack.All(catalog.RDMADevicePlugin) {
			checkRDMAConfig(stack, plugin, found)
		}
	},
}

func configureRDMA(in build.Input, draft *build.Draft, _ *finding.Collector) {
	mergeConfig(draft, in.Spec.RDMADevicePlugin.Config)
	draft.MoveHostPath("device-plugins", in.Spec.Host.DevicePluginDir)
	// A node without the tool would hold the pod back, so only fault detection asks for it.
	config, problems := rdmaconf.Parse(object.Find[*corev1.ConfigMap](draft.Objects()).Data[rdmaconf.Key])
	if len(problems) == 0 && !config.DetectsFaults() {
		draft.Unmount("hinicadm5", "hinic-log")
	}
}

// checkRDMAConfig checks the file that a pool's plugin reads. The plugin only logs a bad one, and stays healthy.
func checkRDMAConfig(stack build.View, plugin *build.Built, found *finding.Collector) {
	file, known := plugin.Line.Value("config-file")
	if known && plugin.Pod().MountOf(file) == nil {
		found.Put(finding.New(finding.WiredSetting, plugin.Line.At("config-file"),
			"nothing is mounted at %s, so the RDMA plugin runs without its configuration", file).
			WithFix("Keep the generated -config-file and its volume."))
	}
	if !known {
		file = rdmaconf.Path
	}
	text, isOurs := stack.MountedFile(plugin, file)
	if !isOurs {
		return
	}
	at := plugin.At("config[" + rdmaconf.Key + "]")
	config, problems := rdmaconf.Parse(text)
	for _, problem := range problems {
		found.Add(finding.RDMAConfig, at, "in the RDMA plugin's configuration: %s", problem)
	}
	if len(problems) > 0 {
		return
	}
	if config.Ignored != "" {
		found.Put(finding.New(finding.NoEffect, at, "the RDMA plugin ignores the %s", config.Ignored).WithFix("Correct the key, or remove it."))
	}
	for _, resource := range config.Resources {
		if strings.Contains(resource.FullName(), ascend.ResourcePrefix) {
			found.Add(finding.AmbiguousResource, at,
				"the scheduler and the trainer can take %s for the NPU of a pod that asks for both", resource.FullName())
		}
		if resource.Count == 0 {
			found.Put(finding.New(finding.CannotWork, at, "%s is offered to no pod, as its rdmaHcaMax is 0", resource.FullName()).
				WithFix("Set rdmaHcaMax to the number of pods that may share the devices."))
		}
	}
	if config.MixesBuses() {
		found.Put(finding.New(finding.CannotWork, at, "with entries for both the UB bus and PCI, the plugin serves each resource twice, "+
			"once from the wrong bus").WithFix("Keep to one bus in each pool's config.json."))
	}
	if chip := plugin.Pool.Chip; config.UsesUB() && chip != "" && chip != ascend.ChipA5 {
		found.Put(finding.New(finding.CannotWork, at, "the RDMA plugin is set up for the UB bus, which the %s nodes of pool %q lack",
			chip, plugin.Pool.Name).WithFix("Select that pool's PCI cards in its own config.json, or set rdmaDevicePlugin.managed to false there."))
	}
}
