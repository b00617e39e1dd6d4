package components

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/pool"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

// checkSharing checks each pool's sharing section against its chip, the rest of the stack and the other pools.
func checkSharing(stack build.View, found *finding.Collector) {
	for _, p := range stack.Pools {
		if p.IsOff() && p.Sharing.Mode != "" {
			found.Put(finding.New(finding.NoEffect, sharingOf(p), "has no effect: the pool is switched off").
				WithFix("Move the section to a pool that takes nodes, or remove it."))
		}
		if !p.Shares() {
			continue
		}
		plugin := stack.In(catalog.DevicePlugin, p.Name)
		if plugin == nil {
			found.Put(finding.New(finding.SharingConflict, sharingOf(p), "sharing needs MindCluster's device plugin, and pool %q has none", p.Name).
				WithFix("Set devicePlugin.managed to true, or remove sharing. vNPU and DRA cut cards by their own settings."))
			continue
		}
		if checkModeIsSupported(plugin, found) {
			checkSlices(p, found)
			checkModeHasVolcano(stack, plugin, found)
			checkModeFlags(plugin, found)
			noteOpenPool(stack, p, found)
		}
		checkPluginAwaitsApproval(plugin, found)
		checkPluginFindsLayout(stack, plugin, found)
	}
	checkModesMix(stack, found)
	noteFragileScheduler(stack, found)
}

func sharingOf(p pool.Pool) *field.Path { return p.Path.Child("sharing") }

func checkModeIsSupported(plugin *build.Built, found *finding.Collector) (supported bool) {
	p, release := plugin.Pool, plugin.Versions.MindCluster
	mode, at := p.Layout().Mode, sharingOf(p).Child("mode")
	switch first, ever := mode.Since(p.Chip); {
	case canShare(plugin.Input):
		return true
	case !slices.Contains(sharing.Modes(), mode):
		// The field's own check reports it.
	case p.Chip == "":
		found.Put(finding.New(finding.MissingField, p.Path.Child("chip"), "the modes and templates differ by chip, so sharing needs the pool's").
			WithFix("Set chip, such as 310P or 910B."))
	case ever:
		found.Put(finding.New(finding.SharingUnsupported, at, "MindCluster has the mode %s for the %s only from %s, and pool %q runs %s",
			mode, p.Chip, first, p.Name, release).WithFix("Move to %s or later. %s", first, otherModes(plugin)))
	default:
		found.Put(finding.New(finding.SharingUnsupported, at, "the %s has no mode %s", p.Chip, mode).WithFix("%s", otherModes(plugin)))
	}
	return false
}

// otherModes is a sentence that names the modes which the pool's chip has in its release.
func otherModes(plugin *build.Built) string {
	chip, release := plugin.Pool.Chip, plugin.Versions.MindCluster
	modes := sharing.ModesOf(chip, release)
	if len(modes) == 0 {
		return fmt.Sprintf("In %s the %s cannot be shared, so remove sharing.", release, chip)
	}
	return fmt.Sprintf("In %s the %s takes %s.", release, chip, anyOf(modes))
}

func anyOf(modes []sharing.Mode) string {
	names := make([]string, len(modes))
	for i, mode := range modes {
		names[i] = string(mode)
	}
	return strings.Join(names, " or ")
}

func checkModeHasVolcano(stack build.View, plugin *build.Built, found *finding.Collector) {
	p, scheduler := plugin.Pool, stack.ClusterWide(catalog.VCScheduler)
	mode, at := p.Layout().Mode, sharingOf(p).Child("mode")
	switch {
	case !mode.NeedsVolcano():
	case isVNPUFlavor(stack.Spec) || !volcanoSchedules(stack.Spec):
		otherwise := "remove sharing"
		if modes := slices.DeleteFunc(sharing.ModesOf(p.Chip, plugin.Versions.MindCluster), sharing.Mode.NeedsVolcano); len(modes) > 0 {
			otherwise = "use the mode " + anyOf(modes) + ", which needs no Volcano"
		}
		found.Put(finding.New(finding.SharingConflict, at,
			"only MindCluster's Volcano places the pods of the mode %s, and it is not rendered", mode).
			WithFix("Manage vcscheduler with volcano.flavor mindcluster, or %s.", otherwise))
	case scheduler != nil && scheduler.Versions.FromTag && !mode.Serves(p.Chip, scheduler.Versions.MindCluster):
		first, _ := mode.Since(p.Chip)
		found.Put(finding.New(finding.SharingUnsupported, at, "the scheduler has the mode %s for the %s only from %s, and it is from %s",
			mode, p.Chip, first, scheduler.Versions.MindCluster).WithFix("Move the scheduler to %s or later as well.", first))
	case mode == sharing.Dynamic && stack.Spec.Volcano.Flavor == policy.FlavorExternal:
		note := finding.New(finding.WiredSetting, at, "your own Volcano refuses this pool's jobs unless its %s is false", presetVNPUs).
			WithFix("Set %s to \"false\" in the init-params of your scheduler's configuration.", presetVNPUs)
		note.Severity = finding.Info
		found.Put(note)
	}
}

// checkModeFlags makes sure that no flag, commandSpec or patch contradicts the mode.
func checkModeFlags(plugin *build.Built, found *finding.Collector) {
	for _, flag := range flagsOfMode(plugin.Pool) {
		if value, known := plugin.Line.Value(flag.name); known && !flag.allows(value) {
			found.Put(finding.New(finding.SharingConflict, plugin.Line.At(flag.name), "%s is %s, but the sharing of pool %q needs %s",
				flag.name, cmp.Or(value, "not set"), plugin.Pool.Name, cmp.Or(flag.value, "it unset")).
				WithFix("Leave the flag to sharing. If other pools need it, set it in those pools alone."))
		}
	}
}

// checkPluginAwaitsApproval makes sure that a sync does not replace a pool's plugin, and that a new one waits for its layout.
func checkPluginAwaitsApproval(plugin *build.Built, found *finding.Collector) {
	p, is := plugin.Pool, plugin.Pod()
	if strategy := p.DevicePlugin.UpdateStrategy; strategy != nil && strategy.Type != appsv1.OnDeleteDaemonSetStrategyType {
		found.Put(finding.New(finding.SharingConflict, plugin.At("updateStrategy"),
			"a rolling update would change how a busy node of pool %q offers its cards", p.Name).
			WithFix("Remove it. In a pool with sharing, `kubectl npu upgrade` replaces the device plugin's pods."))
	}
	set, isDaemonSet := is.Object.(*appsv1.DaemonSet)
	replacesPods := !isDaemonSet || set.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType
	wait := is.Container(layoutContainer)
	waits := wait != nil && slices.Equal(wait.Args, []string{waitForLayout})
	if replacesPods || !waits || is.Template.Annotations[node.AnnotationLayout] != p.Layout().String() {
		found.Put(finding.New(finding.SharingConflict, plugin.At(""),
			"%s could change how a node offers its cards before that is approved", is.ID()).
			WithFix("Leave its update strategy, its container %s and its annotation %s as they are.", layoutContainer, node.AnnotationLayout))
	}
}

// checkPluginFindsLayout makes sure that the wait for the layout can end.
func checkPluginFindsLayout(stack build.View, plugin *build.Built, found *finding.Collector) {
	p, is := plugin.Pool, plugin.Pod()
	report := func(at *field.Path, why, fix string) {
		found.Put(finding.New(finding.SharingConflict, at, "the device plugin of pool %q cannot wait for its layout: %s", p.Name, why).
			WithFix("%s", fix))
	}
	if stack.In(catalog.Sharing, p.Name) == nil {
		report(sharingOf(p), "no pod gives the hosts one", "Keep the pool's DaemonSet npu-sharing.")
	}
	wait := is.Container(layoutContainer)
	if wait == nil {
		return // checkPluginAwaitsApproval reports it.
	}
	for _, variable := range layoutVariables(p.Layout()) {
		if !slices.Contains(wait.Env, variable) {
			report(plugin.At("env"), "the variable "+variable.Name+" is replaced", "Leave that variable to sharing.")
		}
	}
	if source := is.Volume(layoutVolume).HostPath; source == nil || source.Path != path.Dir(hostrecord.LayoutPath) {
		report(plugin.At("volumeSpec.volumes"), "the volume "+layoutVolume+" is replaced", "Give your own volume another name.")
	}
}

// checkSharingPods makes sure that each pod applies its pool's layout, and waits for its own node's approval.
func checkSharingPods(stack build.View, found *finding.Collector) {
	for _, installer := range stack.All(catalog.Sharing) {
		p := installer.Pool
		if layout, known := installer.Line.Value("layout"); known && layout != p.Layout().String() {
			found.Put(finding.New(finding.SharingConflict, sharingOf(p),
				"the hosts of pool %q get the layout %s, and its device plugin waits for %s", p.Name, layout, p.Layout()).
				WithFix("Change the pool's sharing, from which both are written."))
		}
		checkOwnApproval(installer, node.AnnotationApprovedLayout, found)
	}
}

// dynamicPools lists the pools whose cards are cut on demand, by their sharing or by the device plugin's flag.
func dynamicPools(stack build.View) (dynamic []pool.Pool) {
	for _, plugin := range stack.All(catalog.DevicePlugin) {
		// A pool with sharing is judged by its mode, since a flag against that is an error already.
		byFlag := !plugin.Pool.Shares() && plugin.Line.Is(presetVNPUs, "false")
		if byFlag || plugin.Pool.Layout().Mode == sharing.Dynamic {
			dynamic = append(dynamic, plugin.Pool)
		}
	}
	return dynamic
}

func noteFragileScheduler(stack build.View, found *finding.Collector) {
	scheduler, dynamic := stack.ClusterWide(catalog.VCScheduler), poolsIn(stack, sharing.Dynamic)
	if scheduler == nil || len(dynamic) == 0 {
		return
	}
	if release := scheduler.Versions.MindCluster; sharing.CrashesWithoutChipLabel(release) {
		found.Add(finding.SchedulerCanCrash, sharingOf(dynamic[0]).Child("mode"),
			"the scheduler of %s crashes, and places no job in any pool, while a pod asks for cores without the label %s",
			release, ascend.JobChipLabel)
	}
}

// checkModesMix reports what the vendor forbids within one cluster.
func checkModesMix(stack build.View, found *finding.Collector) {
	dynamic := dynamicPools(stack)
	if len(dynamic) == 0 {
		return
	}
	for _, p := range poolsIn(stack, sharing.Static) {
		found.Put(finding.New(finding.SharingConflict, sharingOf(p).Child("mode"),
			"pool %q has static slices and pool %q dynamic ones, and the vendor forbids both in one cluster", p.Name, dynamic[0].Name).
			WithFix("Use one of the two modes in both pools, or shared or soft in one of them."))
	}
	for _, p := range poolsIn(stack, sharing.Dynamic) {
		hasOtherChip := func(other pool.Pool) bool { return other.Chip != "" && other.Chip != p.Chip }
		if i := slices.IndexFunc(dynamic, hasOtherChip); i >= 0 && p.Chip != "" {
			found.Put(finding.New(finding.SharingConflict, sharingOf(p).Child("mode"),
				"pools %q (%s) and %q (%s) are both dynamic, and the scheduler keeps the templates of only one chip",
				p.Name, p.Chip, dynamic[i].Name, dynamic[i].Chip).
				WithFix("Keep dynamic for one chip and use shared or soft for the other, or use static for both."))
			return
		}
	}
}

// noteOpenPool tells of a pool whose shares a job for whole cards would be given.
func noteOpenPool(stack build.View, p pool.Pool, found *finding.Collector) {
	if !p.Layout().Mode.NeedsDeviceShare() || len(p.Taints) > 0 {
		return
	}
	others := slices.DeleteFunc(slices.Clone(stack.Pools), func(other pool.Pool) bool { return other.Chip.Resource() != p.Chip.Resource() })
	// Unless the pool takes every node of its chip, one that names no chip may have the rest.
	if p.Name == node.DefaultPool || len(p.AllRequirements()) > 0 {
		others = append(others, slices.DeleteFunc(slices.Clone(stack.Pools), func(other pool.Pool) bool { return other.Chip != "" })...)
	}
	for _, other := range others {
		if offersWholeCards(stack, other, p.Chip) {
			found.Add(finding.SharedPoolOpen, sharingOf(p),
				"%s is a share in pool %q and a whole card in pool %q, so a job may land on the wrong one", p.Chip.Resource(), p.Name, other.Name)
			return
		}
	}
}

// offersWholeCards reports whether a pool would offer any card of a chip whole, under the chip's own resource.
func offersWholeCards(stack build.View, p pool.Pool, chip ascend.Chip) bool {
	if p.IsOff() || pluginOf(stack, p.Name) != nil {
		return false
	}
	layout := p.Layout()
	if plugin := stack.In(catalog.DevicePlugin, p.Name); plugin != nil && !p.Shares() {
		layout = pluginFlags(plugin.Line).Layout(chip)
	}
	return !layout.Mode.NeedsDeviceShare() && slices.Contains(layout.Resources(chip, p.DeviceCount()), chip.Resource())
}
