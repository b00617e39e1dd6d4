package component

import (
	"reflect"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/pool"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/setting"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
)

// Stack is a policy's objects, before patches and hashes.
type Stack struct {
	Objects []object.Object
	// Agent is the agent's configuration, whether or not the agent is managed.
	Agent node.Config
	// Drivers says what each pool with a managed driver installs.
	Drivers []Driver
	// Origins gives the section that each workload comes from.
	Origins map[object.Object]*field.Path

	doc     *policy.Document
	spec    *policy.Spec
	found   *finding.Collector
	release release.Version
	pools   []pool.Pool
	// builds holds the builds whose workloads are rendered.
	builds []*build
	// shared holds, for each component that is rendered, its build from the
	// cluster-wide settings.
	shared map[node.Component]*build
}

// Build builds every managed component. It copes with a policy that has errors,
// so that all findings come at once; the objects are then of no use.
func Build(doc *policy.Document, pools []pool.Pool, found *finding.Collector) *Stack {
	s := &Stack{
		Origins: map[object.Object]*field.Path{}, shared: map[node.Component]*build{},
		doc: doc, spec: &doc.Policy.Spec, found: found, release: release.Base, pools: pools,
	}
	if version, ok := release.Parse(s.spec.Release); ok && release.Known(version) {
		s.release = version
	}
	s.Agent = s.agentConfig()
	for _, c := range table {
		s.add(c)
	}
	s.addCRDs()
	s.addNamespaces()
	s.check()
	return s
}

// add renders a component: a workload for each pool that has it, and once what
// they share. The shared objects come from the cluster-wide settings alone, so
// that no edit of a pool changes them.
func (s *Stack) add(c *component) {
	clusterWide := pool.ClusterWide(s.spec)
	pools := []pool.Pool{clusterWide}
	if c.perPool {
		pools = s.pools
	}
	var builds []*build
	for i, p := range pools {
		if c.section(p.Spec).managed() {
			b := s.build(c, p, s.found)
			builds = append(builds, b)
			if c.perPool {
				s.Agent.Pools[i].Managed = append(s.Agent.Pools[i].Managed, c.name)
			}
			if c.describe != nil {
				c.describe(b, &s.Agent.Pools[i])
			}
		} else if p.Path != nil {
			s.noteOff(c.section(&policy.Spec{NodeSections: p.NodeSections}), p.Path.Child(string(c.name)))
		}
	}
	if len(builds) == 0 {
		s.noteOff(c.section(s.spec), field.NewPath("spec", string(c.name)))
		return
	}
	var shared *build
	if i := slices.IndexFunc(builds, func(b *build) bool { return b.pool.Path == nil }); i >= 0 {
		shared = builds[i]
	} else {
		// These settings run nowhere as they stand, so their findings are dropped.
		shared = s.build(c, clusterWide, &finding.Collector{})
	}
	s.shared[c.name] = shared
	s.Objects = append(s.Objects, slices.DeleteFunc(slices.Clone(shared.objects), func(o object.Object) bool { return o == shared.Object })...)
	for _, b := range builds {
		s.Objects = append(append(s.Objects, b.ownAccess(shared)...), b.Object)
		s.Origins[b.Object] = b.at("")
	}
	s.builds = append(s.builds, builds...)
}

// ownAccess gives a pool whose release needs other rights than the cluster-wide
// one a service account and a role of its own, and returns them.
func (b *build) ownAccess(shared *build) []object.Object {
	role := object.Find[*rbacv1.ClusterRole](b.objects)
	if role == nil || reflect.DeepEqual(role.Rules, object.Find[*rbacv1.ClusterRole](shared.objects).Rules) {
		return nil
	}
	binding := object.Find[*rbacv1.ClusterRoleBinding](b.objects)
	account := b.objects[slices.IndexFunc(b.objects, func(o object.Object) bool { return object.IDOf(o).Kind == rbacv1.ServiceAccountKind })]
	own := []object.Object{account, role, binding}
	for _, o := range own {
		o.SetName(pool.Suffix(o.GetName(), b.pool.Name))
		o.GetLabels()[node.LabelPool] = b.pool.Name
	}
	binding.RoleRef.Name, binding.Subjects[0].Name, b.Pod.ServiceAccountName = role.Name, account.GetName(), account.GetName()
	return own
}

func (s *Stack) noteOff(off section, at *field.Path) {
	if setting.Customised(off.whole) {
		s.found.Add(finding.SectionOff, at, "the component is not rendered, so its settings are unused")
	}
}

// has reports whether a component is rendered, for any pool.
func (s *Stack) has(name node.Component) bool { return s.shared[name] != nil }

// volcanoSchedules reports whether Volcano places the NPU jobs: ours, or the user's own.
func (s *Stack) volcanoSchedules() bool {
	return s.spec.Volcano.Flavor == policy.FlavorExternal || s.spec.VCScheduler.IsManaged()
}
