package components

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/partition"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
)

// draSince is the minor version of Kubernetes that first serves resource.k8s.io/v1.
const draSince = 34

func draIsUnused(s *policy.Spec) bool { return !s.UsesDRA() }

var (
	draGroup  = build.Group{On: func(s *policy.Spec) bool { return s.DRA.On() }, Unused: draIsUnused}
	softGroup = build.Group{On: func(s *policy.Spec) bool { return s.DRA.On() && s.DRA.SoftVNPU.On() }, Unused: draIsUnused}
	// draServices is on as soon as one pool has DRA.
	draServices = build.Group{On: (*policy.Spec).UsesDRA, Unused: draIsUnused}
)

var draKubeletPlugin = build.Row{
	Name: catalog.DRAKubeletPlugin, Base: "dra-kubelet-plugin", Group: &draGroup,
	Section: func(s *policy.Spec) build.Section {
		return draSection(s.DRA.KubeletPlugin, s.DRA.KubeletPlugin, s.DRA.Placement)
	},
	PoolConfigMaps: []string{partition.Profile.ConfigMap, partition.Capabilities.ConfigMap},
	Requires:       []build.Requirement{{Component: catalog.DRADeviceClasses, Otherwise: "claims need DeviceClasses of your own"}},
	Conflicts: []build.Conflict{
		{Component: catalog.DevicePlugin, Because: bothOfferCards}, {Component: catalog.VNPUDevicePlugin, Because: bothOfferCards},
	},
	Workloads: []build.Workload{{Container: "npu-dra-plugin", OnePerNode: true, KeepsHostPaths: true, Configure: configureDRAPlugin}},
	Check:     checkDRAPlugins,
}

var draInstaller = build.Row{
	Name: catalog.DRAInstaller, Base: "dra-vcannrt-installer", Group: &softGroup,
	Section: func(s *policy.Spec) build.Section {
		soft := s.DRA.SoftVNPU
		return draSection(soft.VCANNRTInstaller, soft.VCANNRTInstaller, soft.Placement, s.DRA.Placement)
	},
	Conflicts: []build.Conflict{{Component: catalog.VNPUClientUpdate, Because: "each would keep putting its own library in /opt/xpu"}},
	Workloads: libraryInstaller("vcannrt-installer"),
}

var draDeviceClasses = build.Row{
	Name: catalog.DRADeviceClasses, Base: "dra-device-classes", Group: &draServices,
	Section: func(s *policy.Spec) build.Section {
		return build.WorkloadSection(s.DRA.DeviceClasses, policy.Workload{Managed: s.DRA.DeviceClasses.Managed})
	},
	Configure: configureDeviceClasses,
}

// draSection takes the placements of the groups that a part is in, the nearest first.
func draSection[T any](whole T, part policy.Child, groups ...policy.Placement) build.Section {
	part.Placement = nearestPlacement(append([]policy.Placement{part.Placement}, groups...)...)
	return build.WorkloadSection(whole, part)
}

func configureDRAPlugin(in build.Input, draft *build.Draft, found *finding.Collector) {
	settings, kubelet := in.Spec.DRA, in.Spec.Host.KubeletRoot
	inBase := slices.Clone(draft.Main.Args)
	draft.SetFlag("device-profile", settings.DeviceProfile)
	draft.SetFlag("driver-name", settings.DriverName)
	mountForFlag(draft, "kubelet-registrar-directory-path", "kubelet-plugins-registry", corev1.HostPathDirectory,
		cmp.Or(settings.KubeletRegistrarDirectoryPath, path.Join(kubelet, "plugins_registry")))
	mountForFlag(draft, "kubelet-plugins-directory-path", "kubelet-plugins", corev1.HostPathDirectory,
		cmp.Or(settings.KubeletPluginsDirectoryPath, path.Join(kubelet, "plugins")))
	mountForFlag(draft, "cdi-root", "cdi", corev1.HostPathDirectoryOrCreate, settings.CDIRoot)
	draft.SetFlag("healthcheck-port", strconv.Itoa(int(settings.HealthcheckPort)))
	for _, optional := range []struct{ flag, value string }{
		{"num-devices", unlessZero(settings.NumDevices)}, {"kubeconfig", settings.Kubeconfig}, {"kube-api-qps", settings.KubeAPIQPS},
		{"kube-api-burst", unlessZero(settings.KubeAPIBurst)}, {"feature-gates", settings.FeatureGates},
	} {
		if optional.value != "" {
			draft.SetFlag(optional.flag, optional.value)
		}
	}
	mountInstallRoot(in, draft, found)
	if settings.SoftVNPU.On() {
		configureSoftVNPU(in, draft, found)
	}
	noteReplacedFlags(in, inBase, draft.Main.Args, found)
	admission := object.Find[*admissionv1.ValidatingAdmissionPolicy](draft.Objects())
	admission.Spec.MatchConditions = requestsOf("plugin", in.Spec.Namespace, draft.Pod.ServiceAccountName)
}

// noteReplacedFlags reports the flags that the policy asks for and a commandSpec leaves out. Their fields lie outside the plugin's section.
func noteReplacedFlags(in build.Input, inBase, generated []string, found *finding.Collector) {
	custom := in.Settings.CommandSpec
	if !custom.IsSet() {
		return
	}
	line := strings.Join(slices.Concat(custom.Command, custom.Args), " ")
	lost := slices.DeleteFunc(slices.Clone(generated), func(arg string) bool {
		return slices.Contains(inBase, arg) || strings.Contains(line, arg)
	})
	if len(lost) > 0 {
		found.Put(finding.New(finding.NoEffect, in.At("commandSpec"), "it replaces the generated flags, and lacks %s", strings.Join(lost, " ")).
			WithFix("Add them to it, or remove it."))
	}
}

func unlessZero(number int32) string {
	if number == 0 {
		return ""
	}
	return strconv.Itoa(int(number))
}

// mountForFlag mounts a host directory at its own path, since the plugin hands that path to the kubelet or the engine.
func mountForFlag(draft *build.Draft, flag, volume string, kind corev1.HostPathType, directory string) {
	directory = path.Clean(directory)
	draft.SetFlag(flag, directory)
	draft.Unmount(volume)
	draft.MountHost(transform.HostPath{Name: volume, Path: directory, Type: kind})
}

func configureSoftVNPU(in build.Input, draft *build.Draft, found *finding.Collector) {
	const profileVolume = "dra-config"
	soft := in.Spec.DRA.SoftVNPU
	draft.Include("dra-soft-vnpu")
	setPartitionFile(draft, partition.Profile, soft.ProfileConfig)
	setPartitionFile(draft, partition.Capabilities, soft.ChipCapabilities)

	draft.SetFlag("share-count", strconv.Itoa(int(soft.ShareCount)))
	draft.SetFlag("npu-profile-config", soft.NPUProfileConfigPath)
	profile := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: partition.Profile.ConfigMap}}
	draft.Volumes(corev1.Volume{Name: profileVolume, VolumeSource: corev1.VolumeSource{ConfigMap: profile}})
	draft.Mounts(corev1.VolumeMount{Name: profileVolume, MountPath: path.Dir(soft.NPUProfileConfigPath), ReadOnly: true})
	if name := path.Base(soft.NPUProfileConfigPath); name != partition.Profile.Key {
		found.Put(finding.New(finding.CannotWork, in.AtTop("dra.softVNPU.npuProfileConfigPath"),
			"the plugin would read %q, and the mounted file is named %s", name, partition.Profile.Key).
			WithFix("End the path in /%s.", partition.Profile.Key))
	}
	mountForFlag(draft, "soft-share-dev-config-dir", "enpu-path", corev1.HostPathDirectoryOrCreate, soft.SoftShareDevConfigDir)
	mountForFlag(draft, "soft-share-shm-dir", "shared", corev1.HostPathDirectoryOrCreate, soft.SoftShareShmDir)
	pointAtCapabilities(in, draft, found)
}

// pointAtCapabilities names the pool's own ConfigMap, unless the policy names one of the user's.
func pointAtCapabilities(in build.Input, draft *build.Draft, found *finding.Collector) {
	soft := in.Spec.DRA.SoftVNPU
	name, namespace := soft.ChipCapabilitiesConfigMap, cmp.Or(soft.ChipCapabilitiesNamespace, in.Spec.Namespace)
	switch isRendered := name == partition.Capabilities.ConfigMap && namespace == in.Spec.Namespace; {
	case isRendered:
		name = in.Pool.Suffixed(name)
	case soft.ChipCapabilities != "":
		found.Add(finding.NoEffect, in.AtTop("dra.softVNPU.chipCapabilities"),
			"has no effect: it goes into %s, and the plugin reads %s/%s", partition.Capabilities.ConfigMap, namespace, name)
	}
	if namespace != in.Spec.Namespace {
		found.Put(finding.New(finding.MissingDependency, in.AtTop("dra.softVNPU.chipCapabilitiesNamespace"),
			"the plugin may read ConfigMaps only in %s", in.Spec.Namespace).
			WithFix("Let its account %s get %s/%s, and silence this warning.", draft.Pod.ServiceAccountName, namespace, name))
	}
	draft.SetFlag("chip-capabilities-configmap", name)
	draft.SetFlag("chip-capabilities-namespace", namespace)
}

func checkDRAPlugins(stack build.View, found *finding.Collector) {
	for _, plugin := range stack.All(catalog.DRAKubeletPlugin) {
		checkChipIsServed(plugin, found, ascend.Chip310P, ascend.Chip910B, ascend.ChipA3)
		settings := plugin.Spec.DRA
		if name := plugin.Pod().FlagValue("driver-name"); name != "" && name != settings.DriverName {
			found.Put(finding.New(finding.WiredSetting, plugin.At("commandSpec"),
				"the plugin of pool %q is the driver %s, and the classes and the agent look for %s", plugin.Pool.Name, name, settings.DriverName).
				WithFix("Name the driver in dra.driverName."))
		}
		if settings.SoftVNPU.On() {
			checkPartitionFile(stack, plugin, partition.Profile, "dra.softVNPU.profileConfig", found)
			checkPartitionFile(stack, plugin, partition.Capabilities, "dra.softVNPU.chipCapabilities", found)
		}
	}
}

func checkDRAKubernetes(stack build.View, found *finding.Collector) {
	if !hasPartOf("dra", stack) {
		return
	}
	minor, known := release.KubernetesMinor(stack.Spec.KubernetesVersion)
	switch {
	case stack.Spec.KubernetesVersion == "":
		found.Put(finding.New(finding.KubernetesCompatibility, switchOf("dra", draGroup.On, stack),
			"DRA needs Kubernetes 1.%d, and the policy does not say which the cluster has", draSince).WithFix("Set kubernetesVersion."))
	case known && minor < draSince:
		found.Put(finding.New(finding.InvalidValue, field.NewPath("spec", "kubernetesVersion"),
			"DRA needs resource.k8s.io/v1, which Kubernetes serves from 1.%d", draSince).WithFix("Upgrade the cluster first, or switch dra off."))
	}
}

// renameDriver puts a policy's driver name in a class's name or expression. A valid name needs no quoting in JSON.
func renameDriver(text string, settings policy.DRA) string {
	return strings.ReplaceAll(text, ascend.DRADriver, settings.DriverName)
}

// deviceClassSpec is the part of Kubernetes' type that is set. The whole type would be a heavy import.
type deviceClassSpec struct {
	Selectors [1]struct {
		CEL struct {
			Expression string `json:"expression"`
		} `json:"cel"`
	} `json:"selectors"`
}

func configureDeviceClasses(in build.Input, draft *build.Draft) {
	settings, builtIn := in.Spec.DRA, object.All[*object.Opaque](draft.Objects())
	for _, class := range builtIn {
		class.Name, class.Spec = renameDriver(class.Name, settings), json.RawMessage(renameDriver(string(class.Spec), settings))
	}
	for _, template := range settings.DeviceClasses.Templates {
		var spec deviceClassSpec
		spec.Selectors[0].CEL.Expression = renameDriver(template.SelectorCEL, settings)
		class := &object.Opaque{TypeMeta: builtIn[0].TypeMeta}
		class.Name = renameDriver(template.Name, settings)
		class.Spec, _ = json.Marshal(spec) // A struct of text cannot fail.
		draft.DropObjects(class.Name)
		draft.Add(class)
	}
}
