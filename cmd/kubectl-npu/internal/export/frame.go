package export

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/running"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// fitFrame settles which objects are rendered at all: the release, the components and the pools.
func (e *exporter) fitFrame() error {
	// Only the driver cannot be rendered without a setting.
	e.accepted = []edit{{apply: func(d *draft) { d.Driver.Managed = new(false) }}}
	if e.ours {
		e.served = map[kinds.ID][]string{}
		for _, w := range e.live {
			if w.Pool() != "" {
				e.served[w.ID()] = []string{w.Pool()}
			}
		}
	}
	releases := e.releases()
	e.keep(slices.Concat([]edit{setRelease(releases[0])},
		e.flavorEdits(), e.componentEdits(), e.clusterEdits(), e.poolEdits(), e.monitorEdits())...)
	if e.now == nil {
		return fmt.Errorf("no policy can be rendered for this stack: %s", slices.Min(slices.Collect(maps.Values(e.refused))))
	}
	if !e.ours {
		e.served = running.PoolsServed(e.live, e.Servers(), e.now.pools)
		e.now.pairs, e.now.differences = e.differences(e.now)
	}
	e.keep(slices.Concat(e.poolComponentEdits(), e.hostEdits())...)

	if e.ours {
		for _, release := range releases[1:] {
			e.try(func(r *rendering) bool { return e.releaseMisfit(r) < e.releaseMisfit(e.now) }, setRelease(release))
		}
	}
	if len(e.of(node.VCScheduler))+len(e.of(node.VCController)) == 0 {
		e.fitExternalVolcano()
	}
	e.fitVolcanoVersion()
	if slices.ContainsFunc(e.of(node.NodeD), func(w stack.Workload) bool { return w.Template.Spec.HostPID }) {
		e.guess(edit{apply: func(d *draft) { d.NodeD.ContainerSnapshot.Enabled = new(true) }})
	}
	return nil
}

// guess accepts an edit only if it brings the rendering closer to the cluster.
func (e *exporter) guess(guessed edit) {
	e.try(func(r *rendering) bool { return e.distance(r) < e.distance(e.now) }, guessed)
}

func (e *exporter) distance(r *rendering) int {
	count := len(r.differences) - len(settings.With(settings.Added, r.differences))
	for _, object := range r.objects {
		if e.ours && e.Objects[kinds.IDOf(object)] == nil {
			count++
		}
	}
	return count
}

// releaseMisfit counts the images that a release leaves to be written out. The labels of a pool without
// a device plugin follow the release alone, so a mismatch there outweighs them all.
func (e *exporter) releaseMisfit(r *rendering) (count int) {
	for _, d := range r.differences {
		if d.Kind == settings.Image && !strings.HasPrefix(stack.ImageTag(d.Was), stack.ImageTag(d.Now)) {
			count++
		}
	}
	for _, pool := range r.pools {
		live := e.Pool(pool.Name)
		if live != nil && !slices.Contains(live.Managed, node.DevicePlugin) && live.LegacyLabels != pool.LegacyLabels {
			count += len(r.differences) + len(e.now.differences) + 1
		}
	}
	return count
}

// releases lists those that the images name, the most frequent first, and then the default one.
func (e *exporter) releases() []string {
	count := map[string]int{}
	for _, w := range e.live {
		// The versions of our own image and of the installers' are not MindCluster's.
		role := catalog.RoleOf(w.Component())
		if slices.Contains([]catalog.Role{catalog.Service, catalog.DeviceUser}, role) && !e.isOpenFuyaos(w) {
			count[fn.NearestRelease(settings.NewSide(w).Tag())]++
		}
	}
	if scheduler := e.scheduler(); scheduler != nil && len(scheduler.NPUPlugins) > 0 {
		count[fn.NearestRelease(scheduler.NPUPlugins[0])]++
	}
	delete(count, "")
	count[defaults().Release] += 0
	return slices.SortedFunc(maps.Keys(count), func(a, b string) int { return cmp.Or(count[b]-count[a], cmp.Compare(a, b)) })
}

func setRelease(release string) edit {
	written := unless(release, defaults().Release)
	return edit{"release " + release, func(d *draft) { d.Release = written }}
}

func (e *exporter) componentEdits() []edit {
	var edits []edit
	for _, component := range catalog.All() {
		live := e.of(component.Name)
		// An earlier stack gets our agent.
		isNew := !e.ours && component.Role == catalog.Reporter
		switch {
		case isNew, !hasWorkloadSection(component.Name):
		case len(live) == 0 || e.onlyInNamedPools(component):
			edits = append(edits, e.manage(component.Name, clusterWide, nil))
		default:
			edits = append(edits, e.manage(component.Name, clusterWide, &live[0]))
		}
	}
	return edits
}

func (e *exporter) onlyInNamedPools(component catalog.Component) bool {
	byDefault := e.Pool(node.DefaultPool)
	defaultIsOff := byDefault != nil && byDefault.Settings.Disabled
	if e.hasRival(component.Name) {
		return true
	}
	return e.ours && component.Role.PerPool() && !defaultIsOff && e.in(node.DefaultPool, component.Name) == nil
}

// manage switches a component on, as a live workload runs it, or off if that is nil.
func (e *exporter) manage(component node.Component, pool string, live *stack.Workload) edit {
	return edit{fmt.Sprintf("whether %s runs", component), func(d *draft) {
		at := scope{d, pool}
		if groupOf(component) != "" && len(e.of(component)) > 0 {
			switchPart(at, component, live != nil)
			return
		}
		managed := new(live != nil)
		// By default a component is on, unless it must be asked for.
		if known, _ := catalog.Find(component); pool == clusterWide && *managed != known.OptIn {
			managed = nil
		}
		at.editWorkload(component, func(w *policy.Workload) { w.Managed = managed })
		if live != nil && component == node.Driver && e.driverVersion(*live) != nil {
			setDriverVersion(at, *e.driverVersion(*live), *live)
		}
	}}
}

// poolComponentEdits switches a component in the pools where it does not follow the cluster-wide section.
func (e *exporter) poolComponentEdits() []edit {
	var edits []edit
	for _, component := range catalog.All() {
		servesSome := slices.ContainsFunc(e.of(component.Name), func(w stack.Workload) bool { return len(e.served[w.ID()]) > 0 })
		for _, pool := range e.poolsInUse() {
			switch live, inherited := e.in(pool, component.Name), !e.onlyInNamedPools(component); {
			case !servesSome, !hasWorkloadSection(component.Name):
			case live == nil && inherited:
				edits = append(edits, e.manage(component.Name, pool, nil))
			case live != nil && !inherited:
				edits = append(edits, e.manage(component.Name, pool, &live.Workload))
			}
		}
	}
	return edits
}

// poolsInUse leaves out a default pool of which the cluster says nothing, as it has no nodes or is switched off.
func (e *exporter) poolsInUse() []string {
	var names []string
	for _, pool := range e.now.pools {
		served := slices.ContainsFunc(e.live, func(w stack.Workload) bool { return slices.Contains(e.served[w.ID()], pool.Name) })
		if served || pool.Name != node.DefaultPool {
			names = append(names, pool.Name)
		}
	}
	return names
}

// driverVersion returns the variable that names the version which an installer installs, or nil.
func (e *exporter) driverVersion(installer stack.Workload) *corev1.EnvVar {
	for _, c := range kinds.Containers(&installer.Template.Spec) {
		for _, variable := range c.Env {
			if isSet := variable.Value != "" || variable.ValueFrom != nil; isSet && variable.Name == ascend.DriverVersionVariable {
				return &variable
			}
		}
	}
	if version := e.inOldPolicy("driver", "version"); version != "" {
		return &corev1.EnvVar{Name: ascend.DriverVersionVariable, Value: version}
	}
	return nil
}

func setDriverVersion(at scope, variable corev1.EnvVar, installer stack.Workload) {
	// Only a variable in the policy's env reaches our init containers.
	inOurInit := stack.Generated(installer) && slices.ContainsFunc(installer.Template.Spec.InitContainers, func(c corev1.Container) bool {
		return slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == variable.Name })
	})
	driver := &at.nodes().Driver
	if variable.ValueFrom != nil || inOurInit {
		driver.Env = append(driver.Env, variable)
	} else {
		driver.Version = variable.Value
	}
}

// inOldPolicy returns a field of the operator's policy that no workload shows, or "".
func (e *exporter) inOldPolicy(section, field string) string {
	if e.Policy == nil || e.ours {
		return ""
	}
	value, _, _ := unstructured.NestedString(e.Policy.Object, "spec", section, field)
	return value
}

func (e *exporter) clusterEdits() []edit {
	byDefault := defaults()
	namespace, class := byDefault.Namespace, e.inOldPolicy("operator", "runtimeClass")
	for _, w := range slices.Backward(e.live) {
		if component, _ := catalog.Find(w.Component()); component.Namespace == "" {
			namespace = w.GetNamespace()
		}
		if w.Component() == node.OCIRuntime {
			class = cmp.Or(class, settings.NewSide(w).Flag("handler"))
		}
	}
	edits := []edit{
		{"namespace " + namespace, func(d *draft) { d.Namespace = unless(namespace, byDefault.Namespace) }},
		{"runtime class " + class, func(d *draft) { d.Operator.RuntimeClass = unless(class, byDefault.Operator.RuntimeClass) }},
	}
	if version := e.inOldPolicy("mindioacp", "version"); len(e.of(node.MindIOACP)) > 0 {
		edits = append(edits, edit{"MindIO ACP " + version, func(d *draft) { d.MindIOACP.Version = version }})
	}
	// The version only decides whether the agent is confined by an admission policy.
	if !e.ours || len(e.objectsOf(node.Agent, kinds.AdmissionPolicy)) > 0 {
		edits = append(edits, edit{"Kubernetes " + e.KubernetesVersion, func(d *draft) { d.KubernetesVersion = e.KubernetesVersion }})
	}
	if config := e.Config; e.ours && config != nil {
		edits = append(edits, edit{"the agent's settings", func(d *draft) {
			d.Agent.Gate, d.Agent.GateTaint = unless(config.Gate, byDefault.Agent.Gate), unless(config.GateTaint, byDefault.Agent.GateTaint)
			if !config.NodeLabels {
				d.Agent.NodeLabels = new(false)
			}
		}}, edit{"the tests' images", func(d *draft) {
			for _, chip := range node.Chips() {
				if image := config.Tests.PyTorch[chip]; image != "" {
					d.Tests.PyTorch = append(d.Tests.PyTorch, policy.TestImage{Chip: chip, Image: unless(image, chip.TorchImage())})
				}
			}
		}})
	}
	return edits
}
