package component

import (
	"path"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
)

// waitContainer is the init container that holds a node program back until the driver is up.
const waitContainer = "wait-for-driver"

var devicePlugin = component{
	name: node.DevicePlugin, base: "device-plugin", container: "device-plugin-01",
	section: func(s *policy.Spec) section {
		return programSection(s.DevicePlugin, s.DevicePlugin.Program, initImage{waitContainer, "initImageSpec", s.DevicePlugin.InitImageSpec})
	},
	perPool: true, alone: true,
	program: release.DevicePlugin, health: nodeHealth(11251, 30),
	changes: []change{
		before("7.0.RC1", func(b *build) {
			b.allow("", "nodes/proxy", "")
			b.DropEnv("HOST_IP")
			b.Unmount("data-trace")
		}),
		{span: release.From("7.0.RC1").Before("7.1.RC1"), apply: mountEngineForPlugin},
		from("26.0.0", mountEngineForPlugin),
		{span: release.From("26.0.0").Before("26.1.0"), apply: func(b *build) {
			b.MountHost(transform.HostPath{Name: "dpu-config", Path: "/user/mindx-dl/dpu-config", At: "/user/mindx-dl/dpu", Type: corev1.HostPathDirectoryOrCreate})
		}},
		// MOUNT_BY_RUNTIME_FOR_DP is left out: the runtime would mount its stock
		// engine paths over the pool's.
		from("26.1.0", func(b *build) {
			b.Pod.HostPID = true
			b.Main.SecurityContext.ReadOnlyRootFilesystem = new(true)
		}),
	},
	shape:  shapeDevicePlugin,
	follow: followDevicePlugin,
	describe: func(b *build, p *node.Pool) {
		p.LegacyLabels = release.AdministratorLabelsNodes.Has(b.release)
		value, _ := b.line.Value("shareDevCount")
		if count, _ := strconv.Atoi(value); count > 1 {
			p.ShareCount = count
		}
	},
}

// mountEngineForPlugin serves the plugin's search for a card that two containers
// hold. It knows Docker and containerd, at fixed paths, and does without elsewhere.
func mountEngineForPlugin(b *build) {
	switch e := engineOf(b.spec.Host); e.mode {
	case modeContainerd:
		e.mount(b.Workload)
	case modeDocker:
		engineOf(policy.Host{}).mount(b.Workload)
		b.MountHost(
			transform.HostPath{Name: "docker", Path: "/run/docker", Type: corev1.HostPathDirectory, ReadOnly: true},
			transform.HostPath{Name: "docker-socket", Path: "/run/docker.sock", Type: corev1.HostPathSocket, ReadOnly: true},
		)
	}
}

func shapeDevicePlugin(b *build) {
	b.flag("volcanoType", strconv.FormatBool(b.stack.volcanoSchedules()))
	b.MoveHostPath("device-plugins", b.spec.Host.DevicePluginDir)
	b.MoveHostPath("pod-resources", path.Join(b.spec.Host.KubeletRoot, "pod-resources"))

	runtime := b.spec.OCIRuntime
	switch {
	case runtime.IsManaged():
		b.Pod.RuntimeClassName = new(b.spec.Operator.RuntimeClass)
	case runtime.ExistingClass != "":
		b.Pod.RuntimeClassName = new(runtime.ExistingClass)
	default:
		b.Pod.RuntimeClassName = nil
	}
}

func followDevicePlugin(b *build) {
	switch {
	case b.spec.Volcano.Flavor == policy.FlavorExternal:
		// Only the user knows whether their Volcano has the NPU plugin.
	case b.stack.volcanoSchedules():
		b.wired("volcanoType", "true", "Volcano's scheduler is managed and picks the cards")
	default:
		b.wired("volcanoType", "false", "no Volcano scheduler picks the cards, so allocation would fail")
	}
	if slices.ContainsFunc(b.settings.Env, func(v corev1.EnvVar) bool { return v.Name == "ASCEND_DOCKER_RUNTIME" }) {
		b.found.Put(finding.New(finding.WiredSetting, b.at("env"), "ASCEND_DOCKER_RUNTIME is how the Ascend runtime tells the plugin that it is there; set by hand, jobs may get no devices").
			WithFix("Remove it. ociRuntime.existingClass names the class of a runtime that you install yourself."))
	}
	if b.line.Is("volcanoType", "false") {
		b.Unmount("reset", "vnpu-lock")
	}
	// A node without this file would hold the pod back, so only dynamic vNPU asks for it.
	if b.line.Is("presetVirtualDevice", "false") {
		b.MountHost(transform.HostPath{Name: "vnpu-config", Path: "/etc/vnpu.cfg", Type: corev1.HostPathFile})
		b.checkDynamicVNPU()
	}
	if directory, _ := b.line.Value("softShareDevConfigDir"); path.IsAbs(directory) {
		b.MountHost(transform.HostPath{Name: "soft-share", Path: path.Clean(directory), Type: corev1.HostPathDirectoryOrCreate})
	}
}

func (b *build) checkDynamicVNPU() {
	if chip := b.pool.Chip; chip != "" && b.tagged && !release.HasDynamicVNPU(chip, b.release) {
		b.found.Add(finding.FlagConflict, b.flagAt("presetVirtualDevice"), "the device plugin %s does not start with dynamic vNPU on the %s of pool %q", b.release, chip, b.pool.Name)
	}
}
