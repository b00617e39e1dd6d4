package components

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/image"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/schedconf"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog"
)

var volcanoScheduler = build.Row{
	Name: catalog.VCScheduler, Base: "volcano-scheduler", Group: &volcanoGroup,
	Section: func(s *policy.Spec) build.Section {
		return volcanoSection(s, s.VCScheduler, s.VCScheduler.VolcanoProgram, "schedulerResources", s.VCScheduler.SchedulerResources)
	},
	// In that namespace the NPU plugin records why it rescheduled a job.
	Needs: build.Needs{CRDs: []*build.CRDs{&volcanoCRDs}, Namespaces: []string{ascend.Namespace}},
	Requires: []build.Requirement{
		{Component: catalog.VCController, Otherwise: "no Volcano job gets pods"},
		{Component: catalog.DevicePlugin, Otherwise: "its NPU plugin knows of no cards", When: isMindClusterFlavor},
		{Component: catalog.VNPUDevicePlugin, Otherwise: "its vNPU plugin knows of no cards", When: isVNPUFlavor},
	},
	Workloads: []build.Workload{{
		Container: "volcano-scheduler", Dialect: build.FlagsOf(release.Scheduler), Health: volcanoHealth,
		Forked: isVNPUFlavor, DefaultImage: vnpuBuildOf("vc-scheduler"),
		Variants: []build.Variant{
			{MindCluster: release.From("26.0.0"), Edit: func(_ build.Input, d *build.Draft) { d.SetFlag("v", "3") }},
			{Volcano: release.VolcanoFrom112, Edit: func(_ build.Input, d *build.Draft) {
				transform.SetEnv(d.Main, transform.Text("DEBUG_SOCKET_DIR", "/tmp/klog-socks"))
				d.Pod.PriorityClassName = "system-cluster-critical"
			}},
		},
		Configure: func(in build.Input, draft *build.Draft, found *finding.Collector) {
			setVolcanoUser(in, draft, found)
			if isVNPUFlavor(in.Spec) {
				setVNPUSchedulerConfig(in, draft, found)
			} else {
				setSchedulerConfig(in, draft, found)
			}
		},
		FitToCommandLine: func(in build.Input, line build.CommandLine, draft *build.Draft, found *finding.Collector) {
			fitVolcanoMetricsPort(in, line, draft, found)
			checkSchedulerHasFlag(line, "scheduler-conf", "reads no configuration", found)
			checkSchedulerHasFlag(line, "plugins-dir", "does not load the NPU plugin", found)
			if release.VolcanoFrom115.Has(in.Versions.Volcano) {
				line.Expect("scheduler-sharding-mode", "none", "neither the CRD nodeshards nor the rights to it are rendered", found)
			}
		},
	}},
	Check: checkSchedulerConfig,
}

// setSchedulerConfig renders volcano-scheduler.conf: the user's or the base's, with the
// plugin's names and the settings that are derived from other sections.
func setSchedulerConfig(in build.Input, draft *build.Draft, found *finding.Collector) {
	configMap, at := object.Find[*corev1.ConfigMap](draft.Objects()), in.At("schedulerConfigMap")
	text, usersOwn := configMap.Data[schedconf.Key], strings.TrimSpace(in.Spec.VCScheduler.SchedulerConfigMap) != ""
	if usersOwn {
		text = in.Spec.VCScheduler.SchedulerConfigMap
	}
	config, err := schedconf.Parse(text)
	if err == nil {
		if !usersOwn {
			fitConfigToVersions(config, in.Versions)
		}
		for _, key := range config.UnknownKeys() {
			found.Put(finding.New(finding.NoEffect, at, "the scheduler ignores the key %q", key).
				WithFix("It reads actions, tiers, configurations and metrics."))
		}
		namePlugin(config, usersOwn, image.Tag(draft.Main.Image), in, found)
		deriveParams(config, usersOwn, in.Stack)
		arguments := in.Spec.VCScheduler.Arguments
		for _, key := range slices.Sorted(maps.Keys(arguments)) {
			config.SetParam(key, arguments[key])
			checkArgument(key, in, found)
		}
		config.QuoteParams()
		configMap.Data[schedconf.Key], err = config.Text()
	}
	if err != nil {
		configMap.Data[schedconf.Key] = text // checkSchedulerConfig reports it.
	}
}

func fitConfigToVersions(config *schedconf.Config, versions build.Versions) {
	for _, param := range release.SchedulerParams {
		if param.Span.Has(versions.MindCluster) {
			config.SetParam(param.Key, param.Value)
		} else {
			config.DropParam(param.Key)
		}
	}
	if release.VolcanoFrom112.Has(versions.Volcano) {
		config.LeadWithGang()
	}
}

func namePlugin(config *schedconf.Config, usersOwn bool, tag string, in build.Input, found *finding.Collector) {
	names := config.PluginNames()
	if len(names) == 0 {
		found.Put(finding.New(finding.WiredSetting, in.At("schedulerConfigMap"),
			"no tier lists the NPU plugin, so the scheduler would pick no cards").
			WithFix("Add `- name: %s` to the first tier; the full name is filled in.", release.PluginPrefix))
		return
	}
	tagged, _ := release.InTag(tag)
	switch pinned := in.Spec.VCScheduler.PluginName; {
	case pinned != "":
		names = []string{pinned}
	case tagged != nil:
		names = release.PluginNames(*tagged)
	case !usersOwn || slices.Contains(names, release.PluginPrefix):
		names = release.PluginNames(in.Versions.MindCluster)
	}
	// Otherwise the tag says nothing, and the user's own names are the best guess.
	config.NamePlugin(names)
}

// The NPU plugin's parameters that must agree with ClusterD and with the device plugins.
const (
	usesClusterD = "useClusterInfoManager"
	presetVNPUs  = sharing.PresetFlag
)

// deriveParams sets them, unless the user's own configuration does.
func deriveParams(config *schedconf.Config, usersOwn bool, stack build.View) {
	derive := func(key, value string) {
		if !usersOwn || config.Param(key) == "" {
			config.SetParam(key, value)
		}
	}
	derive(usesClusterD, strconv.FormatBool(stack.Has(catalog.ClusterD)))
	preset := ""
	if plugin := stack.ClusterWide(catalog.DevicePlugin); plugin != nil {
		preset, _ = plugin.Line.Value(presetVNPUs)
	}
	if len(poolsIn(stack, sharing.Dynamic)) > 0 {
		preset = "false"
	}
	derive(presetVNPUs, cmp.Or(preset, "true"))
}
