package components

import (
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/pool"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog"
)

var devicePlugin = build.Row{
	Name: catalog.DevicePlugin, Base: "device-plugin",
	Section: func(s *policy.Spec) build.Section {
		return build.ProgramSection(s.DevicePlugin, s.DevicePlugin.Program, initImage(driverContainer, s.DevicePlugin.InitImageSpec))
	},
	Workloads: []build.Workload{{
		Container: "device-plugin-01", Dialect: build.FlagsOf(release.DevicePlugin), Health: nodeHealth(11251, 30),
		OnePerNode: true, JobVolumes: []string{"reset", "data-trace"}, HandedVolumes: []string{"soft-share", "soft-quota"},
		Variants: []build.Variant{
			{MindCluster: release.Before("7.0.RC1"), Edit: func(_ build.Input, d *build.Draft) {
				d.DropEnv("HOST_IP")
				d.Unmount("data-trace")
			}},
			{MindCluster: release.From("7.0.RC1").Before("7.1.RC1"), Edit: mountEngineForPlugin},
			{MindCluster: release.From("26.0.0"), Edit: mountEngineForPlugin},
			{MindCluster: release.From("26.0.0").Before("26.1.0"), Edit: func(_ build.Input, d *build.Draft) {
				d.MountHost(transform.HostPath{
					Name: "dpu-config", Path: "/user/mindx-dl/dpu-config", At: "/user/mindx-dl/dpu", Type: corev1.HostPathDirectoryOrCreate,
				})
			}},
			// MOUNT_BY_RUNTIME_FOR_DP is left out: the runtime would mount its stock
			// engine paths over the pool's.
			{MindCluster: release.From("26.1.0"), Edit: func(_ build.Input, d *build.Draft) {
				d.Pod.HostPID = true
				d.Main.SecurityContext.ReadOnlyRootFilesystem = new(true)
			}},
		},
		Configure:        configureDevicePlugin,
		FitToCommandLine: fitDevicePlugin,
	}},
	Check: checkDriversFitPlugin,
}

// mountEngineForPlugin serves the plugin's search for a card that two containers
// hold. It knows Docker and containerd, at fixed paths, and does without elsewhere.
func mountEngineForPlugin(in build.Input, draft *build.Draft) {
	switch e := engineOf(in.Spec.Host); e.mode {
	case modeContainerd:
		e.mount(draft.Workload)
	case modeDocker:
		engineOf(policy.Host{}).mount(draft.Workload)
		draft.MountHost(
			transform.HostPath{Name: "docker", Path: "/run/docker", Type: corev1.HostPathDirectory, ReadOnly: true},
			transform.HostPath{Name: "docker-socket", Path: "/run/docker.sock", Type: corev1.HostPathSocket, ReadOnly: true},
		)
	}
}

func configureDevicePlugin(in build.Input, draft *build.Draft, _ *finding.Collector) {
	draft.SetFlag(sharing.VolcanoFlag, strconv.FormatBool(volcanoSchedules(in.Spec) && !isVNPUFlavor(in.Spec)))
	draft.MoveHostPath("device-plugins", in.Spec.Host.DevicePluginDir)
	draft.MoveHostPath("pod-resources", path.Join(in.Spec.Host.KubeletRoot, "pod-resources"))

	switch runtime := in.Spec.OCIRuntime; {
	case runtime.IsManaged():
		draft.Pod.RuntimeClassName = new(in.Spec.Operator.RuntimeClass)
	case runtime.ExistingClass != "":
		draft.Pod.RuntimeClassName = new(runtime.ExistingClass)
	default:
		draft.Pod.RuntimeClassName = nil
	}
	if in.Pool.Shares() {
		configurePluginForSharing(in, draft)
	}
}

func fitDevicePlugin(in build.Input, line build.CommandLine, draft *build.Draft, found *finding.Collector) {
	switch {
	case in.Spec.Volcano.Flavor == policy.FlavorExternal:
		// Only the user knows whether their Volcano has the NPU plugin.
	case modeDecides(in.Pool, sharing.VolcanoFlag):
		// checkModeFlags covers it.
	case line.Is(sharing.VolcanoFlag, "false") && leavesPickToKubelet(line, in.Pool.Chip):
		// These flags need that value, whichever scheduler runs.
	case isVNPUFlavor(in.Spec):
		line.Expect(sharing.VolcanoFlag, "false", "vNPU's Volcano picks no whole cards, so allocation would fail", found)
	case volcanoSchedules(in.Spec):
		line.Expect(sharing.VolcanoFlag, "true", "Volcano's scheduler is managed and picks the cards", found)
	default:
		line.Expect(sharing.VolcanoFlag, "false", "no Volcano scheduler picks the cards, so allocation would fail", found)
	}
	if slices.ContainsFunc(in.Settings.Env, func(v corev1.EnvVar) bool { return v.Name == "ASCEND_DOCKER_RUNTIME" }) {
		found.Put(finding.New(finding.WiredSetting, in.At("env"),
			"ASCEND_DOCKER_RUNTIME is how the Ascend runtime tells the plugin that it is there; set by hand, jobs may get no devices").
			WithFix("Remove it. ociRuntime.existingClass names the class of a runtime that you install yourself."))
	}
	if line.Is(sharing.VolcanoFlag, "false") {
		draft.Unmount("reset", "vnpu-lock")
	}
	// A node without this file would hold the pod back, so only dynamic vNPU asks for it.
	if line.Is(presetVNPUs, "false") {
		draft.MountHost(transform.HostPath{Name: "vnpu-config", Path: "/etc/vnpu.cfg", Type: corev1.HostPathFile})
		chip, version := in.Pool.Chip, in.Versions.MindCluster
		if chip != "" && in.Versions.FromTag && !sharing.Dynamic.Serves(chip, version) {
			found.Add(finding.FlagConflict, line.At(presetVNPUs),
				"the device plugin %s does not start with dynamic vNPU on the %s of pool %q", version, chip, in.Pool.Name)
		}
	}
	if directory, _ := line.Value(sharing.SoftDirFlag); path.IsAbs(directory) {
		draft.MountHost(
			transform.HostPath{Name: "soft-share", Path: path.Clean(directory), Type: corev1.HostPathDirectoryOrCreate},
			transform.HostPath{Name: "soft-quota", Path: sharing.SoftQuotaDir, Type: corev1.HostPathDirectoryOrCreate},
		)
	}
}

// checkDriversFitPlugin compares each pool's driver and chip with its device plugin's release.
func checkDriversFitPlugin(stack build.View, found *finding.Collector) {
	for _, plugin := range stack.All(catalog.DevicePlugin) {
		if !plugin.Versions.FromTag {
			continue
		}
		mindCluster := plugin.Versions.MindCluster
		known, _ := release.Find(mindCluster)
		lines := known.Drivers
		if plugin.Pool.Chip == ascend.ChipA5 {
			lines = append(slices.Clone(lines), release.DriverLineA5)
			if !release.SupportsA5.Has(mindCluster) {
				found.Add(finding.DriverCompatibility, plugin.AtTop("chip"), "MindCluster %s does not know the A5, which needs 26.0.0", mindCluster)
			}
		}
		version := pool.DriverVersion(plugin.Spec.Driver)
		canCompare := plugin.Spec.Driver.IsManaged() && version != "" && known.Drivers != nil
		paired := slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(version+".", line+".") })
		if canCompare && !paired {
			found.Add(finding.DriverCompatibility, plugin.AtTop("driver.version"),
				"the vendor pairs MindCluster %s with driver %s.x, not %s", mindCluster, strings.Join(lines, ".x or "), version)
		}
	}
}
