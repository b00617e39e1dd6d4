package policy

import (
	"encoding/hex"
	"maps"
	"net/url"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/kuberules"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/crisocket"
)

var (
	dnsLabel     = validation.IsDNS1123Label
	dnsSubdomain = validation.IsDNS1123Subdomain
	labelKey     = validation.IsQualifiedName
	labelValue   = validation.IsValidLabelValue
)

// name checks an optional name by one of Kubernetes' rules.
func (v *validator) name(name string, rule func(string) []string, at *field.Path) {
	if name != "" {
		v.requiredName(name, rule, at)
	}
}

func (v *validator) requiredName(name string, rule func(string) []string, at *field.Path) {
	if problems := rule(name); len(problems) > 0 {
		v.Add(finding.InvalidValue, at, "%q: %s", name, strings.Join(problems, "; "))
	}
}

// path checks an optional path on a host or in a container.
func (v *validator) path(text string, at *field.Path) {
	belowRoot := path.IsAbs(text) && path.Clean(text) != "/" && !slices.Contains(strings.Split(text, "/"), "..")
	valid := belowRoot && !strings.ContainsFunc(text, unicode.IsControl)
	if text != "" && !valid {
		v.Add(finding.InvalidValue, at, "%q is not an absolute path below /, without .. or control characters", text)
	}
}

func (v *validator) secrets(names []string, at *field.Path) {
	for i, name := range names {
		v.requiredName(name, dnsSubdomain, at.Index(i))
	}
}

func (v *validator) spec(spec *Spec, at *field.Path) {
	if version, ok := release.Parse(spec.Release); !ok || !release.Known(version) {
		v.Put(finding.New(finding.InvalidValue, at.Child("release"), "%q is not a known release of MindCluster", spec.Release).
			WithFix("Use one of %s. For a newer one, name the nearest here and set the images' tags.", strings.Join(release.Names(), ", ")))
	}
	v.name(spec.Namespace, dnsLabel, at.Child("namespace"))
	if _, ok := release.KubernetesMinor(spec.KubernetesVersion); !ok {
		v.Put(finding.New(finding.InvalidValue, at.Child("kubernetesVersion"),
			"%q is not a version of Kubernetes from 1.%d on", spec.KubernetesVersion, release.FirstKubernetes).
			WithFix(`Write it as "1.34", in quotes: tools that rewrite YAML turn a bare 1.30 into 1.3.`))
	}
	if exported := v.doc.Policy.Status.Namespace; exported != "" && exported != spec.Namespace {
		v.Add(finding.StatusNamespace, field.NewPath("status", "namespace"),
			"the operator ran the driver, runtime and MindIO pods in %q, and they will be rendered in %q", exported, spec.Namespace)
	}
	for i, code := range spec.IgnoreWarnings {
		v.silenced(code, at.Child("ignoreWarnings").Index(i))
	}
	seen := map[string]bool{}
	for i, pool := range spec.Pools {
		if seen[pool.Name] {
			v.Add(finding.InvalidValue, at.Child("pools").Index(i).Child("name"), "an earlier pool is also named %q", pool.Name)
		}
		seen[pool.Name] = true
	}
}

func (v *validator) silenced(code string, at *field.Path) {
	var silenceable []string
	for _, info := range finding.Codes() {
		if info.Severity != Error || finding.IsAboutJobs(info.Code) {
			silenceable = append(silenceable, string(info.Code))
		}
	}
	if !slices.Contains(silenceable, code) {
		v.Put(finding.New(finding.InvalidValue, at, "%q is not the code of a warning or a note", code).
			WithFix("Errors cannot be silenced. The nearest code that can is %s.", finding.Nearest(code, silenceable)))
	}
}

func (v *validator) host(host *Host, at *field.Path) {
	v.path(host.KubeletRoot, at.Child("kubeletRoot"))
	v.path(host.DevicePluginDir, at.Child("devicePluginDir"))
	v.path(host.DriverPath, at.Child("driverPath"))
	v.path(host.RuntimeConfig, at.Child("runtimeConfig"))
	socket := crisocket.Path(host.RuntimeEndpoint)
	inDirectory := path.IsAbs(socket) && path.Dir(socket) != "/"
	if host.RuntimeEndpoint != "" && !inDirectory {
		v.Add(finding.InvalidValue, at.Child("runtimeEndpoint"),
			"%q is not a socket in a directory, such as unix:///run/containerd/containerd.sock", host.RuntimeEndpoint)
	} else {
		v.path(socket, at.Child("runtimeEndpoint"))
	}
}

func (v *validator) daemonSets(sets *DaemonSets, at *field.Path) {
	v.AddErrors(kuberules.Labels(sets.Labels, at.Child("labels")))
	v.annotations(sets.Annotations, at.Child("annotations"))
	v.placement(&sets.Placement, at)
	v.unused(reflect.ValueOf(sets.ImageSpec), at.Child("imageSpec"),
		"each section names its own image, and images.pullSecrets reaches every pod")
}

// reservedAnnotations are written by the renderer, the agent or `kubectl npu`. An
// approval in Git, above all, would upgrade the driver of every node at once.
var reservedAnnotations = []string{
	node.AnnotationEndpoint, node.AnnotationApprovedDriver, node.AnnotationGenerated, node.AnnotationHash, node.AnnotationConfigHash,
	node.AnnotationLayout, node.AnnotationApprovedLayout,
}

func (v *validator) annotations(annotations map[string]string, at *field.Path) {
	v.AddErrors(kuberules.Annotations(annotations, at))
	for _, key := range reservedAnnotations {
		if _, set := annotations[key]; set {
			v.Put(finding.New(finding.InvalidValue, at.Key(key), "the annotation is kept by the stack's own programs").WithFix("Remove it."))
		}
	}
}

func (v *validator) placement(placement *Placement, at *field.Path) {
	v.AddErrors(kuberules.Labels(placement.NodeSelector, at.Child("nodeSelector")))
	v.AddErrors(kuberules.Tolerations(placement.Tolerations, at.Child("tolerations")))
}

func (v *validator) workload(w *Workload, at *field.Path) {
	minor, _ := release.KubernetesMinor(v.doc.Policy.Spec.KubernetesVersion)
	v.AddErrors(kuberules.InForce(kuberules.Env(w.Env, at.Child("env")), minor))
	v.AddErrors(kuberules.Volumes(w.VolumeSpec.Volumes, at.Child("volumeSpec", "volumes")))
	v.AddErrors(kuberules.VolumeMounts(w.VolumeSpec.VolumeMounts, at.Child("volumeSpec", "volumeMounts")))
	v.AddErrors(kuberules.Affinity(w.Affinity, at.Child("affinity")))
	v.AddErrors(kuberules.Labels(w.PodLabels, at.Child("podLabels")))
	v.AddErrors(kuberules.Labels(w.SelectorLabels, at.Child("selectorLabels")))
	v.annotations(w.PodAnnotations, at.Child("podAnnotations"))
	v.name(w.PriorityClassName, dnsSubdomain, at.Child("priorityClassName"))
	v.searchPath(w.AppendPath, at.Child("appendPath"))
	v.searchPath(w.AppendLibraryPath, at.Child("appendLibraryPath"))
}

func (v *validator) searchPath(directories []string, at *field.Path) {
	for i, directory := range directories {
		if directory == "" || strings.Contains(directory, ":") {
			v.Add(finding.InvalidValue, at.Index(i), "%q is not one directory", directory)
		} else {
			v.path(directory, at.Index(i))
		}
	}
}

func (v *validator) flagNames(flags map[string]string, at *field.Path) {
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		if name == "" || name[0] == '-' || strings.ContainsAny(name, "=$ \t\n") {
			v.Put(finding.New(finding.InvalidValue, at.Key(name), "%q is not the name of a flag", name).
				WithFix(`Write the name without dashes, and the value after the colon: hotReset: "0".`))
		}
	}
}

// prometheusDuration is Prometheus's form of a duration: whole numbers, with the larger units first.
var prometheusDuration = regexp.MustCompile(`^([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?$`)

var ourLabels = []string{
	node.LabelComponent, "app.kubernetes.io/name", "app.kubernetes.io/component", "app.kubernetes.io/part-of", "app.kubernetes.io/managed-by",
}

func (v *validator) monitor(monitor *Switch, at *field.Path) {
	v.AddErrors(kuberules.Labels(monitor.Labels, at.Child("labels")))
	for _, key := range ourLabels {
		if _, set := monitor.Labels[key]; set {
			v.Put(finding.New(finding.NoEffect, at.Child("labels").Key(key), "has no effect: every object gets this label from the renderer").
				WithFix("Have Prometheus select by another label."))
		}
	}
	if !prometheusDuration.MatchString(monitor.Interval) {
		v.Add(finding.InvalidValue, at.Child("interval"), "%q is not a duration such as 30s or 1m30s", monitor.Interval)
	}
	if hasSettings := len(monitor.Labels) > 0 || monitor.Interval != ""; hasSettings && !monitor.On() {
		v.Add(finding.SectionOff, at, "enabled is not true, so its settings are unused")
	}
}

func (v *validator) volcanoVersion(version string, at *field.Path) {
	if _, known := release.ParseVolcano(version); version != "" && !known {
		v.Put(finding.New(finding.InvalidValue, at, "%q is not a version of Volcano that MindCluster builds", version).
			WithFix("Use one of %s, in quotes.", strings.Join(release.VolcanoLines(), ", ")))
	}
}

func (v *validator) configKeys(config map[string]string, at *field.Path) {
	for _, key := range slices.Sorted(maps.Keys(config)) {
		v.requiredName(key, validation.IsConfigMapKey, at.Key(key))
	}
}

func (v *validator) pluginName(name string, at *field.Path) {
	valid := strings.HasPrefix(name, release.PluginPrefix) && !strings.HasSuffix(name, ".so") && !strings.ContainsAny(name, "/ \t\n")
	if name != "" && !valid {
		v.Put(finding.New(finding.InvalidValue, at, "%q is not a name of the NPU plugin", name).
			WithFix("Give the name of the file in the image's /plugins without .so, such as volcano-npu_v26.1.0."))
	}
}

func (v *validator) driver(driver *Driver, at *field.Path) {
	for i, p := range driver.Packages {
		at := at.Child("packages").Index(i)
		address, err := url.Parse(p.URL)
		switch {
		case err != nil || address.Host == "" || !slices.Contains([]string{"https", "http"}, address.Scheme):
			v.Add(finding.InvalidValue, at.Child("url"), "%q is not an https or http address", p.URL)
		case address.User != nil:
			v.Add(finding.InvalidValue, at.Child("url"), "the address holds a user or password, which would be rendered for all to read")
		case address.Scheme == "http" && p.SHA256 == "":
			v.Add(finding.MissingField, at.Child("sha256"), "a download over plain http is run as root, so it needs a checksum")
		}
		if p.SHA256 != "" && !isSHA256(p.SHA256) {
			v.Add(finding.InvalidValue, at.Child("sha256"), "%q is not 64 hexadecimal digits", p.SHA256)
		}
		if slices.ContainsFunc(driver.Packages[:i], func(q DriverPackage) bool { return q.Chip == p.Chip && q.Arch == p.Arch }) {
			v.Add(finding.InvalidValue, at, "an earlier package is also for %s on %s", p.Chip, p.Arch)
		}
	}
}

func isSHA256(text string) bool {
	sum, err := hex.DecodeString(text)
	return err == nil && len(sum) == 32
}

func (v *validator) pool(pool *Pool, at *field.Path) {
	v.requiredName(pool.Name, dnsLabel, at.Child("name"))
	v.name(pool.AcceleratorType, labelValue, at.Child("acceleratorType"))
	v.AddErrors(kuberules.Labels(pool.NodeSelector, at.Child("nodeSelector")))
	v.AddErrors(kuberules.NodeRequirements(pool.Requirements, at.Child("requirements")))
	v.taints(pool, at)

	selects := len(pool.NodeSelector)+len(pool.Requirements) > 0
	// A chip that could not be read is written but empty, and has its own finding.
	namesChip := pool.Chip != "" || v.doc.Has(at.Child("chip").String())
	switch {
	case pool.Name == node.DefaultPool && selects:
		v.Put(finding.New(finding.InvalidValue, at,
			"the pool named default takes all remaining nodes, so it has no nodeSelector or requirements").
			WithFix("Rename the pool, or remove them."))
	case pool.Name != node.DefaultPool && !selects && !namesChip:
		v.Put(finding.New(finding.MissingField, at, "pool %q selects no nodes", pool.Name).
			WithFix("Set nodeSelector, requirements or chip, or name the pool default."))
	}
	_, inSelector := pool.NodeSelector[node.LabelPool]
	inRequirements := slices.ContainsFunc(pool.Requirements, func(r corev1.NodeSelectorRequirement) bool { return r.Key == node.LabelPool })
	if inSelector || inRequirements {
		v.Put(finding.New(finding.InvalidValue, at, "a pool cannot select on %s, which the agent writes from the pools", node.LabelPool).
			WithFix("Select on a label of your own."))
	}
	if pool.Enabled != nil && pool.Name != node.DefaultPool {
		f := finding.New(finding.InvalidValue, at.Child("enabled"), "only the pool named default can be switched off")
		if *pool.Enabled {
			f = finding.New(finding.NoEffect, at.Child("enabled"), "has no effect: a named pool is always on")
		}
		v.Put(f.WithFix("Remove the field. To do without a pool, remove the pool."))
	}
	if !reflect.ValueOf(pool.Exporter.ServiceMonitor).IsZero() {
		v.Put(finding.New(finding.NoEffect, at.Child("exporter", "serviceMonitor"),
			"has no effect in a pool: one ServiceMonitor covers them all").
			WithFix("Set spec.exporter.serviceMonitor."))
	}
}

func (v *validator) taints(pool *Pool, at *field.Path) {
	v.AddErrors(kuberules.Taints(pool.Taints, at.Child("taints")))
	v.AddErrors(kuberules.Taints(pool.StartupTaints, at.Child("startupTaints")))
	for i, taint := range pool.Taints {
		if taint.Key == v.doc.Policy.Spec.Agent.GateTaint {
			v.Add(finding.InvalidValue, at.Child("taints").Index(i),
				"the gate taint is removed when a node is ready, so it cannot be a lasting taint")
		}
		if slices.ContainsFunc(pool.StartupTaints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }) {
			v.Add(finding.InvalidValue, at.Child("taints").Index(i),
				"%q is also a startup taint, so the nodes would never be ready", taint.Key)
		}
	}
}
