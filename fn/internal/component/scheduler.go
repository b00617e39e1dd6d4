package component

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/image"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/schedconf"
	"github.com/npu-render/npu-render/fn/node"
)

// configureScheduler renders volcano-scheduler.conf: the user's or the base's, with
// the plugin's names and the wired settings.
func configureScheduler(b *build) {
	configMap, at := object.Find[*corev1.ConfigMap](b.objects), b.at("schedulerConfigMap")
	own := strings.TrimSpace(b.spec.VCScheduler.SchedulerConfigMap) != ""
	text := configMap.Data[schedconf.Key]
	if own {
		text = b.spec.VCScheduler.SchedulerConfigMap
	}
	config, err := schedconf.Parse(text)
	if err == nil {
		if !own {
			fitToRelease(config, b)
		}
		for _, key := range config.UnknownKeys() {
			b.found.Put(finding.New(finding.NoEffect, at, "the scheduler ignores the key %q", key).WithFix("It reads actions, tiers, configurations and metrics."))
		}
		namePlugin(config, b, own)
		wireScheduler(config, b, own)
		config.QuoteParams()
		configMap.Data[schedconf.Key], err = config.Text()
	}
	if err != nil {
		b.found.Add(finding.SchedulerConfig, at, "in the scheduler's configuration: %v", err)
	}
}

func fitToRelease(config *schedconf.Config, b *build) {
	for _, param := range release.SchedulerParams {
		if param.Span.Has(b.release) {
			config.SetParam(param.Key, param.Value)
		} else {
			config.DropParam(param.Key)
		}
	}
	if release.VolcanoFrom112.Has(b.volcano) {
		config.LeadWithGang()
	}
}

func namePlugin(config *schedconf.Config, b *build, own bool) {
	names := config.PluginNames()
	if len(names) == 0 {
		b.found.Put(finding.New(finding.WiredSetting, b.at("schedulerConfigMap"), "no tier lists the NPU plugin, so the scheduler would pick no cards").
			WithFix("Add `- name: %s` to the first tier; the full name is filled in.", release.PluginPrefix))
		return
	}
	tagged, _ := release.InTag(image.Tag(b.Main.Image))
	switch pinned := b.spec.VCScheduler.PluginName; {
	case pinned != "":
		names = []string{pinned}
	case tagged != nil:
		names = release.PluginNames(*tagged)
	case !own || slices.Contains(names, release.PluginPrefix):
		names = release.PluginNames(b.release)
	}
	// Otherwise the tag says nothing, and the user's own names are the best guess.
	config.NamePlugin(names)
}

func wireScheduler(config *schedconf.Config, b *build, own bool) {
	wire := func(key, derived string) string {
		if !own || config.Param(key) == "" {
			config.SetParam(key, derived)
		}
		return config.Param(key)
	}
	if hasClusterD := b.stack.has(node.ClusterD); wire("useClusterInfoManager", strconv.FormatBool(hasClusterD)) != strconv.FormatBool(hasClusterD) {
		b.found.Add(finding.WiredSetting, b.at("schedulerConfigMap"), "useClusterInfoManager is %s, but clusterd.managed is %t", config.Param("useClusterInfoManager"), hasClusterD)
	}

	const preset = "presetVirtualDevice"
	derived := ""
	if plugin := b.stack.shared[node.DevicePlugin]; plugin != nil {
		derived, _ = plugin.line.Value(preset)
	}
	value := wire(preset, cmp.Or(derived, "true"))
	for _, plugin := range b.stack.builds {
		if plugin.name == node.DevicePlugin && !plugin.line.Is("volcanoType", "false") {
			plugin.wired(preset, value, "the scheduler's configuration, which is the same for every pool, says "+value)
		}
	}
}

// checkSchedulerReads warns of a command line that has lost one of the generated flags
// without which the scheduler runs as if nothing were wrong.
func checkSchedulerReads(b *build, flag, otherwise string) {
	if b.line.Is(flag, "") {
		b.found.Put(finding.New(finding.WiredSetting, b.flagAt(flag), "without --%s the scheduler %s, and places jobs without regard to NPUs", flag, otherwise).
			WithFix("Use flags in place of commandSpec, or pass --scheduler-conf=/volcano.scheduler/%s and --plugins-dir=/plugins on the program's own line.", schedconf.Key))
	}
}
