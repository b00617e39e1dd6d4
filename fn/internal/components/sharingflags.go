package components

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/workload"
)

// This file covers the pools whose cards are shared by the device plugin's raw flags, with no sharing section.

// pluginFlags reads what decides how a device plugin offers its cards.
func pluginFlags(line build.CommandLine) sharing.PluginFlags {
	return sharing.ReadPluginFlags(func(flag string) string {
		value, _ := line.Value(flag)
		return value
	})
}

// leavesPickToKubelet reports whether a plugin's flags ask for a way of offering cards for which the scheduler has no rule.
func leavesPickToKubelet(line build.CommandLine, chip ascend.Chip) bool {
	flags := pluginFlags(line)
	return flags.Mixed || flags.Layout(chip).Mode == sharing.Shared
}

func checkSharingFlags(stack build.View, found *finding.Collector) {
	plugins := stack.All(catalog.DevicePlugin)
	for _, plugin := range plugins {
		if plugin.Pool.Shares() {
			continue
		}
		flags := pluginFlags(plugin.Line)
		switch workload.OfferOf(flags, plugin.Pool.Chip) {
		case workload.Cores:
			noteResourceChanged(plugin, len(plugins), found)
			pointToSharing(plugin, presetVNPUs, "{mode: dynamic}", found)
		case workload.SharedCards:
			pointToSharing(plugin, sharing.SharesFlag, "{mode: shared, count: "+strconv.Itoa(flags.Shares)+"}", found)
		case workload.Percentages:
			pointToSharing(plugin, sharing.SoftDirFlag, "{mode: soft}", found)
		case workload.WholeCards:
			if flags.Shares > 1 {
				found.Put(finding.New(finding.CannotWork, plugin.Line.At(sharing.SharesFlag),
					"the %s of pool %q ignores shareDevCount: its cards are offered whole", plugin.Pool.Chip, plugin.Pool.Name).
					WithFix("Set the flag only in pools of 310P or 310B cards."))
			}
		}
	}
}

func pointToSharing(plugin *build.Built, flag, section string, found *finding.Collector) {
	found.Put(finding.New(finding.SharingByFlags, plugin.Line.At(flag),
		"%s shares the cards, and leaves the hosts, the labels and the change of a busy node to you", flag).
		WithFix("Replace it by `sharing: %s` in each pool that needs it; see the guide to sharing cards.", section))
}

// noteResourceChanged names a pool whose resource dynamic vNPU replaces. That is a warning where one of
// several pools only inherits the setting, and a note otherwise.
func noteResourceChanged(plugin *build.Built, pools int, found *finding.Collector) {
	at := plugin.Line.At(presetVNPUs)
	f := finding.New(finding.ResourceChanged, at, "with dynamic vNPU, pool %q offers %s in place of %s",
		plugin.Pool.Name, ascend.CoreResource, cmp.Or(plugin.Pool.Chip.Resource(), "whole cards"))
	inherited := plugin.Pool.Path != nil && !strings.HasPrefix(at.String(), plugin.Pool.Path.String())
	if !inherited || pools == 1 {
		f.Severity = finding.Info
	}
	found.Put(f)
}
