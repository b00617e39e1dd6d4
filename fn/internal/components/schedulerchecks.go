package components

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/schedconf"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog"
)

// checkSchedulerConfig checks the rendered configuration. Volcano drops a file that it cannot
// use, and runs on, healthy, without the NPU plugin.
func checkSchedulerConfig(stack build.View, found *finding.Collector) {
	scheduler, configMap := stack.ClusterWide(catalog.VCScheduler), build.Copy[*corev1.ConfigMap](stack, catalog.VCScheduler)
	if configMap == nil {
		return // The pod's reference to it is reported.
	}
	at := scheduler.At("schedulerConfigMap")
	config, err := schedconf.Parse(configMap.Data[schedconf.Key])
	if err != nil {
		found.Add(finding.SchedulerConfig, at, "in the scheduler's configuration: %v", err)
		return
	}
	if isVNPUFlavor(stack.Spec) {
		checkVNPUPluginListed(config, at, found)
		checkActions(config, scheduler.Versions, at, found)
	} else {
		checkMindClusterConfig(config, stack, at, found)
	}
	if file, _ := scheduler.Line.Value("scheduler-conf"); file != "" && scheduler.Pod().MountOf(file) == nil {
		found.Put(finding.New(finding.WiredSetting, scheduler.Line.At("scheduler-conf"),
			"nothing is mounted at %s, so the scheduler runs without the NPU plugin", file).
			WithFix("Keep the generated --scheduler-conf and its volume."))
	}
}

func checkMindClusterConfig(config *schedconf.Config, stack build.View, at *field.Path, found *finding.Collector) {
	scheduler := stack.ClusterWide(catalog.VCScheduler)
	if stack.IsPatched() {
		checkPluginStillListed(config, stack.Unpatched(), at, found)
	}
	checkActions(config, scheduler.Versions, at, found)
	if _, set := stack.Spec.VCScheduler.Arguments[usesClusterD]; set {
		at = scheduler.At("arguments[" + usesClusterD + "]")
	}
	checkParamsAgree(config, stack, at, found)
}

func checkPluginStillListed(config *schedconf.Config, unpatched build.View, at *field.Path, found *finding.Collector) {
	generated, err := schedconf.Parse(build.Copy[*corev1.ConfigMap](unpatched, catalog.VCScheduler).Data[schedconf.Key])
	if err != nil {
		return // That is reported already.
	}
	names := generated.PluginNames()
	if !slices.ContainsFunc(config.PluginNames(), func(name string) bool { return slices.Contains(names, name) }) {
		found.Put(finding.New(finding.WiredSetting, at, "no tier lists %s, so the scheduler would pick no cards", strings.Join(names, " or ")).
			WithFix("Put your configuration in vcscheduler.schedulerConfigMap, where the plugin's names are filled in."))
	}
}

func checkActions(config *schedconf.Config, versions build.Versions, at *field.Path, found *finding.Collector) {
	known := release.SchedulerActions(versions.Volcano)
	for _, action := range config.Actions() {
		var f finding.Finding
		switch {
		case slices.Contains(known, action):
			continue
		case !versions.FromTag:
			f = finding.New(finding.CannotWork, at, "unless this image adds the action %q, the scheduler drops the whole file", action)
		case release.VolcanoFrom112.Has(versions.Volcano):
			f = finding.New(finding.NoEffect, at, "the scheduler ignores the unknown action %q", action)
		default:
			f = finding.New(finding.SchedulerConfig, at,
				"for the unknown action %q the scheduler drops the whole file, and runs without the NPU plugin", action)
		}
		found.Put(f.WithFix("Separate the actions with commas. They are: %s.", strings.Join(known, ", ")))
	}
	if !slices.Contains(config.Actions(), "allocate") {
		found.Put(finding.New(finding.CannotWork, at, "without the action allocate, no job is placed").WithFix("Add it to actions."))
	}
}

func checkParamsAgree(config *schedconf.Config, stack build.View, at *field.Path, found *finding.Collector) {
	hasClusterD := strconv.FormatBool(stack.Has(catalog.ClusterD))
	if value := config.Param(usesClusterD); value != hasClusterD {
		found.Add(finding.WiredSetting, at, "%s is %s, but clusterd.managed is %s", usesClusterD, cmp.Or(value, "not set"), hasClusterD)
	}
	preset := config.Param(presetVNPUs)
	why := "the scheduler's configuration, which is the same for every pool, says " + cmp.Or(preset, "nothing")
	// The scheduler reads the key only for jobs that ask for cores, so whole cards are fine beside a pool that needs it.
	setForDynamicPool := preset == "false" && len(poolsIn(stack, sharing.Dynamic)) > 0
	for _, plugin := range stack.All(catalog.DevicePlugin) {
		switch {
		case plugin.Line.Is(sharing.VolcanoFlag, "false"), setForDynamicPool:
		case plugin.Pool.Layout().Mode == sharing.Dynamic:
			found.Put(finding.New(finding.SharingConflict, at, "%s is %s, so the scheduler would refuse every job of the dynamic pool %q",
				presetVNPUs, cmp.Or(preset, "not set"), plugin.Pool.Name).WithFix("Remove it, so that it is derived from the pools."))
		default:
			plugin.Line.Expect(presetVNPUs, preset, why, found)
		}
	}
}

// checkSchedulerHasFlag warns of a command line that has lost one of the generated flags
// without which the scheduler runs as if nothing were wrong.
func checkSchedulerHasFlag(line build.CommandLine, flag, otherwise string, found *finding.Collector) {
	if line.Is(flag, "") {
		found.Put(finding.New(finding.WiredSetting, line.At(flag),
			"without --%s the scheduler %s, and places jobs without regard to NPUs", flag, otherwise).
			WithFix("Use flags in place of commandSpec, or pass --scheduler-conf=/volcano.scheduler/%s and --plugins-dir=/plugins "+
				"on the program's own line.", schedconf.Key))
	}
}

// checkArgument warns of a key of vcscheduler.arguments that the release's NPU plugin does not read.
func checkArgument(key string, in build.Input, found *finding.Collector) {
	if known := release.SchedulerArguments(in.Versions.MindCluster); in.Versions.FromTag && !slices.Contains(known, key) {
		found.Put(finding.New(finding.NoEffect, in.At("arguments["+key+"]"), "the NPU plugin %s reads no %q", in.Versions.MindCluster, key).
			WithFix("The nearest that it reads is %q.", finding.Nearest(key, known)))
	}
}
