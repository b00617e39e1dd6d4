package components

import (
	"cmp"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/partition"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
)

var vnpuGroup = build.Group{
	On:     func(s *policy.Spec) bool { return s.VNPU.On() },
	Unused: func(s *policy.Spec) bool { return !s.UsesVNPU() },
}

var vnpuClientUpdate = build.Row{
	Name: catalog.VNPUClientUpdate, Base: "vnpu-client-update", Group: &vnpuGroup,
	Section: func(s *policy.Spec) build.Section {
		return vnpuSection(s.VNPU, s.VNPU.ClientUpdate, s.VNPU.ClientUpdate)
	},
	Workloads: libraryInstaller("npu-client-update"),
}

var vnpuDevicePlugin = build.Row{
	Name: catalog.VNPUDevicePlugin, Base: "vnpu-device-plugin", Group: &vnpuGroup,
	Section: func(s *policy.Spec) build.Section {
		return vnpuSection(s.VNPU, s.VNPU.DevicePlugin, s.VNPU.DevicePlugin.Child)
	},
	Requires: []build.Requirement{
		{Component: catalog.VNPUClientUpdate, Otherwise: "soft vNPUs start only on hosts that have their library in /opt/xpu"},
		{Component: catalog.VCScheduler, Otherwise: "no pod gets a vNPU"},
	},
	Conflicts: []build.Conflict{{Component: catalog.DevicePlugin, Because: bothOfferCards}},
	Workloads: []build.Workload{{Container: "npu-device-plugin", OnePerNode: true, Configure: configureVNPUPlugin}},
	Check:     checkVNPUPlugins,
}

var vnpuExporter = build.Row{
	Name: catalog.VNPUExporter, Base: "vnpu-exporter", Group: &vnpuGroup,
	Section:   func(s *policy.Spec) build.Section { return vnpuSection(s.VNPU, s.VNPU.Exporter, s.VNPU.Exporter.Child) },
	Requires:  []build.Requirement{{Component: catalog.VNPUDevicePlugin, Otherwise: "it has no vNPUs to report"}},
	Workloads: []build.Workload{{Container: "xpu-exporter", Configure: configureVNPUExporter}},
}

// vnpuSection gives a part what the group says for all three.
func vnpuSection[T any](group policy.VNPU, whole T, part policy.Child) build.Section {
	part.Placement = nearestPlacement(part.Placement, group.Placement)
	part.PriorityClassName = cmp.Or(part.PriorityClassName, group.PriorityClassName)
	if part.UpdateStrategy == nil && group.UpdateStrategy != "" {
		part.UpdateStrategy = &appsv1.DaemonSetUpdateStrategy{Type: appsv1.DaemonSetUpdateStrategyType(group.UpdateStrategy)}
	}
	return build.WorkloadSection(whole, part)
}

func configureVNPUPlugin(in build.Input, draft *build.Draft, found *finding.Collector) {
	settings := in.Spec.VNPU.DevicePlugin
	draft.SetFlagFor("deviceSplitCount", ascend.VNPUSplitFlag, strconv.Itoa(int(settings.DeviceSplitCount)))
	draft.SetFlagFor("loggingConsole", "logging-console", strconv.FormatBool(*settings.LoggingConsole))
	draft.MoveHostPath("device-plugins", in.Spec.Host.DevicePluginDir)
	mountInstallRoot(in, draft, found)
	setPartitionFile(draft, partition.NodeModes, in.Spec.VNPU.NodeModeConfig)
	setPartitionFile(draft, partition.Templates, in.Spec.VNPU.VirtualTemplateConfig)
}

func checkVNPUPlugins(stack build.View, found *finding.Collector) {
	shared := stack.ClusterWide(catalog.VNPUDevicePlugin)
	checkPartitionFile(stack, shared, partition.NodeModes, "vnpu.nodeModeConfig", found)
	checkPartitionFile(stack, shared, partition.Templates, "vnpu.virtualTemplateConfig", found)
	for _, plugin := range stack.All(catalog.VNPUDevicePlugin) {
		checkChipIsServed(plugin, found, ascend.Chip310P, ascend.Chip910B)
		if isMindClusterFlavor(stack.Spec) {
			found.Put(finding.New(finding.MissingDependency, plugin.AtTop("vnpu.managed"),
				"MindCluster's Volcano books no vNPUs, so no pod would get one in pool %q", plugin.Pool.Name).
				WithFix("Set volcano.flavor to vnpu. The kubelet then picks the cards in the pools of MindCluster's device plugin."))
		}
	}
}

func configureVNPUExporter(in build.Input, draft *build.Draft, _ *finding.Collector) {
	settings := in.Spec.VNPU.Exporter
	draft.SetFlagFor("port", "port", strconv.Itoa(int(settings.Port)))
	draft.Port("http", settings.Port)
	object.Find[*corev1.Service](draft.Objects()).Spec.Ports[0].Port = settings.Port
	monitor := includeMonitor(draft, "vnpu-exporter-servicemonitor", settings.ServiceMonitor)
	if !settings.HTTPS {
		return
	}
	transform.SetEnv(draft.Main, transform.Text("HTTPS_ENABLE", "on"))
	if monitor != nil {
		setInEntries(monitor, "scheme", "https")
	}
}
