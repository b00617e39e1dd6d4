package components

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/partition"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
)

// This file holds what vNPU and DRA have in common, as the two plugins that can replace MindCluster's.

const bothOfferCards = "each would hand out the same cards"

// nearestPlacement takes the selector, and apart from it the tolerations, of the first level that has any.
func nearestPlacement(levels ...policy.Placement) (nearest policy.Placement) {
	for _, level := range slices.Backward(levels) {
		if len(level.NodeSelector) > 0 {
			nearest.NodeSelector = level.NodeSelector
		}
		if len(level.Tolerations) > 0 {
			nearest.Tolerations = level.Tolerations
		}
	}
	return nearest
}

// libraryInstaller describes a DaemonSet that keeps vCANN-RT on the host. Its image is built for one chip.
func libraryInstaller(container string) []build.Workload {
	imageFor := func(in build.Input) string {
		suffix := map[node.Chip]string{ascend.Chip310P: "310p", ascend.ChipA3: "910c"}[in.Pool.Chip]
		return vnpuImages + "acl-client-update-" + cmp.Or(suffix, "910b") + ":latest"
	}
	return []build.Workload{{Container: container, OnePerNode: true, KeepsHostPaths: true, DefaultImage: imageFor}}
}

// mountInstallRoot follows host.driverPath. The plugins mount the directory above the driver's.
func mountInstallRoot(in build.Input, draft *build.Draft, found *finding.Collector) {
	root, name := path.Split(path.Clean(in.Spec.Host.DriverPath))
	if name == path.Base(ascend.DriverDir) && root != "/" {
		draft.MoveHostPath("ascend", root)
		return
	}
	found.Put(finding.New(finding.DriverNotMounted, in.AtTop("host.driverPath"),
		"%s looks for the driver in %s, and gets none from %s", in.Component, ascend.DriverDir, in.Spec.Host.DriverPath))
}

// setPartitionFile replaces the base's text of a file, if the policy has one.
func setPartitionFile(draft *build.Draft, file partition.File, text string) {
	for _, configMap := range object.All[*corev1.ConfigMap](draft.Objects()) {
		if configMap.Name == file.ConfigMap && strings.TrimSpace(text) != "" {
			configMap.Data[file.Key] = text
		}
	}
}

func checkPartitionFile(stack build.View, plugin *build.Built, file partition.File, setting string, found *finding.Collector) {
	text, rendered := stack.ConfigMapOf(plugin, file.ConfigMap)[file.Key]
	if !rendered {
		found.Put(finding.New(finding.BrokenReference, plugin.AtTop(setting),
			"%s reads %s of ConfigMap %s, which is not rendered", plugin.Component, file.Key, file.ConfigMap))
		return
	}
	for _, problem := range file.Check(text) {
		found.Add(finding.PartitionConfig, plugin.AtTop(setting), "in %s: %s", file.Key, problem)
	}
}

func checkChipIsServed(plugin *build.Built, found *finding.Collector, served ...node.Chip) {
	if chip := plugin.Pool.Chip; chip != "" && !slices.Contains(served, chip) {
		found.Put(finding.New(finding.DriverCompatibility, plugin.AtTop("chip"), "the guide of %s does not list the %s", plugin.Component, chip).
			WithFix("Give pool %q the device plugin, or silence this warning once you have tried it.", plugin.Pool.Name))
	}
}

// pluginOf returns the plugin of vNPU or DRA that a pool runs, or nil.
func pluginOf(stack build.View, pool string) *build.Built {
	return cmp.Or(stack.In(catalog.VNPUDevicePlugin, pool), stack.In(catalog.DRAKubeletPlugin, pool))
}

// describePlugins tells the agent how each pool offers its cards.
func describePlugins(stack build.View, pools map[string]*node.Pool) {
	for _, plugin := range stack.All(catalog.VNPUDevicePlugin) {
		settings := &pools[plugin.Pool.Name].Settings
		settings.Plugin, settings.SplitCount = node.PluginVNPU, splitCount(plugin)
	}
	for _, plugin := range stack.All(catalog.DRAKubeletPlugin) {
		settings := &pools[plugin.Pool.Name].Settings
		settings.Plugin, settings.DRADriver = node.PluginDRA, plugin.Spec.DRA.DriverName
	}
	for _, p := range stack.Pools {
		pools[p.Name].Settings.VNPULabel = p.Spec.VNPU.On() && !p.IsOff()
	}
}

// splitCount reads the final command line, so that it also holds for a commandSpec.
func splitCount(plugin *build.Built) int {
	if count, err := strconv.Atoi(plugin.Pod().FlagValue(ascend.VNPUSplitFlag)); err == nil && count > 0 {
		return count
	}
	return int(plugin.Spec.VNPU.DevicePlugin.DeviceSplitCount)
}

// checkVNPUAndDRA holds the rules that span their parts.
func checkVNPUAndDRA(stack build.View, found *finding.Collector) {
	checkFlavorOfImages(stack, found)
	checkSomePartIsOn(stack, found)
	checkDRAKubernetes(stack, found)
	noteInferred(stack, found)
	if stack.IsPatched() {
		checkStillApart(stack, found)
	}
}

func hasPartOf(section string, stack build.View) bool {
	return slices.ContainsFunc(stack.Components(), func(name catalog.Name) bool { return name.Section() == section })
}

// switchOf returns the place that switches a section on.
func switchOf(section string, isOn func(*policy.Spec) bool, stack build.View) *field.Path {
	for _, p := range stack.Pools {
		if !isOn(stack.Spec) && isOn(p.Spec) {
			return p.Path.Child(section, "managed")
		}
	}
	return field.NewPath("spec", section, "managed")
}

// checkSomePartIsOn catches the operator's trap: managed: true alone switches no part on.
func checkSomePartIsOn(stack build.View, found *finding.Collector) {
	const message = "has no effect: as with the operator, a part of %s that is left out is off"
	if stack.Spec.UsesVNPU() && !hasPartOf("vnpu", stack) {
		found.Put(finding.New(finding.NoEffect, switchOf("vnpu", vnpuGroup.On, stack), message, "vnpu").
			WithFix("Write `clientUpdate: {}` and `devicePlugin: {}` in the section."))
	}
	if stack.Spec.UsesDRA() && !hasPartOf("dra", stack) {
		found.Put(finding.New(finding.NoEffect, switchOf("dra", draGroup.On, stack), message, "dra").
			WithFix("Write `kubeletPlugin: {}` and `deviceClasses: {}` in spec.dra."))
	}
}

// noteInferred says, in one finding, what rests on guides and fragments of source.
func noteInferred(stack build.View, found *finding.Collector) {
	var parts []string
	var places []*field.Path
	add := func(rendered bool, at *field.Path, part string) {
		if rendered {
			parts, places = append(parts, part), append(places, at)
		}
	}
	add(hasPartOf("vnpu", stack), switchOf("vnpu", vnpuGroup.On, stack), "vNPU's selectors, privileges, mounts, rights and default templates")
	add(isVNPUFlavor(stack.Spec), field.NewPath("spec", "volcano", "flavor"), "the flags and scheduler configuration of vNPU's Volcano")
	draAt := switchOf("dra", draGroup.On, stack)
	add(stack.Has(catalog.DRAKubeletPlugin) || stack.Has(catalog.DRAInstaller), draAt, "DRA's selectors, privileges, mounts and rights")
	add(stack.Has(catalog.DRADeviceClasses), draAt, "the DeviceClasses' expressions")
	add(stack.Has(catalog.DRAWebhook), draAt, "the DRA webhook's image, path and rules")
	if len(parts) > 0 {
		found.Add(finding.InferredManifests, places[0], "openFuyao's charts have not been seen, so these are inferred: %s",
			strings.Join(parts, "; "))
	}
}

// checkStillApart makes sure that the patches leave what keeps two plugins, or two installers, off one node.
func checkStillApart(stack build.View, found *finding.Collector) {
	for _, name := range []catalog.Name{catalog.VNPUDevicePlugin, catalog.DRAKubeletPlugin, catalog.DRAInstaller} {
		for _, patched := range stack.All(name) {
			is, was := patched.Pod(), stack.Unpatched().In(name, patched.Pool.Name).Pod()
			if !keepsApart(is.Pod, was.Pod) {
				found.Put(finding.New(finding.WiredSetting, patched.At(""), "%s could start on a node that another plugin still uses", is.ID()).
					WithFix("Use nodeSelector and affinity in %s, which add to the generated ones.", name))
			}
		}
	}
}

func keepsApart(pod, original *corev1.PodSpec) bool {
	if pod.NodeSelector[node.LabelPlugin] != original.NodeSelector[node.LabelPlugin] {
		return false
	}
	if pod.Affinity == nil || pod.Affinity.PodAntiAffinity == nil {
		return false
	}
	generated := original.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0]
	return slices.ContainsFunc(pod.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution,
		func(term corev1.PodAffinityTerm) bool { return equality.Semantic.DeepEqual(term, generated) })
}
