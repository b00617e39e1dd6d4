package components

import (
	"path"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/pool"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

// This file derives what must agree from a pool's sharing: the pod that prepares the hosts, and the device plugin's settings.

var sharingInstaller = build.Row{
	Name: catalog.Sharing, Base: "sharing", InPool: pool.Pool.Shares,
	Section:   func(*policy.Spec) build.Section { return build.NoSection() },
	Workloads: installer("npu-sharing", release.SetupSharing, configureSharingInstaller),
	Check:     checkSharingPods,
}

func configureSharingInstaller(in build.Input, draft *build.Draft, _ *finding.Collector) {
	draft.SetFlag("layout", in.Pool.Layout().String())
	draft.SetFlag("driver-path", path.Clean(in.Spec.Host.DriverPath))
	draft.SetFlag("device-plugin-dir", path.Clean(in.Spec.Host.DevicePluginDir))
	if in.Pool.Chip != "" {
		draft.SetFlag("chip", string(in.Pool.Chip))
	}
	// The device plugin waits for this pod, so both must reach the same nodes.
	if plugin := in.Stack.In(catalog.DevicePlugin, in.Pool.Name); plugin != nil {
		pod := plugin.Pod().Pod
		draft.Pod.NodeSelector = object.Merge(draft.Pod.NodeSelector, pod.NodeSelector)
		draft.Tolerate(pod.Tolerations...)
	}
	// The plugin's whole affinity would also keep this pod off a node in maintenance, which is when it has work to do.
	if written := in.Spec.DevicePlugin.Affinity; written != nil && written.NodeAffinity != nil {
		draft.Affinity(&corev1.Affinity{NodeAffinity: written.NodeAffinity})
	}
}

// singleDie is a flag of the device plugin that a mode decides, beside those of package sharing.
const singleDie = "useSingleDieMode"

// softShareDir holds the memory through which the pods on one chip take turns.
const softShareDir = "/var/lib/mindx-dl/soft-share"

// modeFlag is a flag of the device plugin, with the value that a mode needs.
type modeFlag struct {
	name, value string
	// isDefault is true if the program has that value without the flag.
	isDefault bool
}

// allows reports whether a flag's final value suits the mode. One that the release lacks has no value.
func (f modeFlag) allows(value string) bool {
	leftOut := value == "" && f.isDefault
	return leftOut || value == f.value
}

// flagsOfMode lists the flags that a pool's mode decides.
func flagsOfMode(p pool.Pool) []modeFlag {
	layout := p.Layout()
	shares := layout.SharesPerCard()
	flags := []modeFlag{
		{name: presetVNPUs, value: strconv.FormatBool(layout.Mode != sharing.Dynamic)},
		{name: sharing.SharesFlag, value: strconv.Itoa(shares), isDefault: shares == 1},
	}
	if layout.Mode == sharing.Soft {
		flags = append(flags, modeFlag{name: sharing.SoftDirFlag, value: softShareDir})
	} else {
		flags = append(flags, modeFlag{name: sharing.SoftDirFlag, isDefault: true})
	}
	if !layout.IsNone() {
		flags = append(flags, modeFlag{name: sharing.MixedFlag, value: "false", isDefault: true})
	}
	if layout.Mode == sharing.Soft && p.Chip == ascend.ChipA3 {
		flags = append(flags, modeFlag{name: singleDie, value: "true"})
	}
	switch {
	case layout.Mode == sharing.Shared:
		// The scheduler has no rule for plain shares, so the kubelet picks them.
		flags = append(flags, modeFlag{name: sharing.VolcanoFlag, value: "false"})
	case layout.Mode.NeedsVolcano():
		flags = append(flags, modeFlag{name: sharing.VolcanoFlag, value: "true"})
	}
	return flags
}

func modeDecides(p pool.Pool, flag string) bool {
	return p.Shares() && slices.ContainsFunc(flagsOfMode(p), func(f modeFlag) bool { return f.name == flag })
}

const (
	// layoutContainer holds a device plugin back until its host has the layout that the plugin's flags are for.
	layoutContainer = "wait-for-layout"
	// layoutVolume holds the file in which npu-setup names the host's layout.
	layoutVolume = "layout"
)

func layoutVariables(layout sharing.Layout) []corev1.EnvVar {
	return []corev1.EnvVar{transform.Text("LAYOUT", layout.String()), transform.Text("LAYOUT_FILE", "/host"+hostrecord.LayoutPath)}
}

const waitForLayout = `trap 'exit 1' TERM
until [ -e "$LAYOUT_FILE" ] && read -r applied < "$LAYOUT_FILE" && [ "$applied" = "$LAYOUT" ]; do
  echo "waiting for npu-setup to give this node the layout $LAYOUT"
  sleep 5
done
`

// configurePluginForSharing sets the mode's flags. A sync replaces no running pod of such a plugin, since
// the new one may offer the cards in another way: `kubectl npu upgrade` replaces it.
func configurePluginForSharing(in build.Input, draft *build.Draft) {
	layout := in.Pool.Layout()
	if canShare(in) {
		for _, flag := range flagsOfMode(in.Pool) {
			if !flag.isDefault {
				draft.SetFlag(flag.name, flag.value)
			}
		}
	}
	draft.FixStrategy(appsv1.DaemonSetUpdateStrategy{Type: appsv1.OnDeleteDaemonSetStrategyType})
	draft.Template.Annotations = object.Merge(draft.Template.Annotations, map[string]string{node.AnnotationLayout: layout.String()})

	directory := path.Dir(hostrecord.LayoutPath)
	wait := *draft.Container(driverContainer).DeepCopy()
	wait.Name, wait.Args, wait.Env = layoutContainer, []string{waitForLayout}, layoutVariables(layout)
	wait.VolumeMounts = []corev1.VolumeMount{{Name: layoutVolume, MountPath: "/host" + directory, ReadOnly: true}}
	draft.Pod.InitContainers = append(draft.Pod.InitContainers, wait)
	draft.Volumes(corev1.Volume{Name: layoutVolume, VolumeSource: corev1.VolumeSource{
		HostPath: &corev1.HostPathVolumeSource{Path: directory, Type: new(corev1.HostPathDirectoryOrCreate)},
	}})
}

// canShare is false where the mode is an error already, so that its flags draw no further ones.
func canShare(plugin build.Input) bool {
	mode := plugin.Pool.Layout().Mode
	return mode.Serves(plugin.Pool.Chip, plugin.Versions.MindCluster)
}

// poolsIn lists the pools that share their cards in a mode.
func poolsIn(stack build.View, mode sharing.Mode) (pools []pool.Pool) {
	for _, p := range stack.Pools {
		if p.Shares() && p.Layout().Mode == mode {
			pools = append(pools, p)
		}
	}
	return pools
}
