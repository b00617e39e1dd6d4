// Package build is the engine that turns rows and their bases into a policy's objects.
// It names no component: package components holds the rows.
package build

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/pool"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/setting"
	"github.com/npu-render/npu-render/fn/policy"
)

// Table is the rows, and the settings that reach every one of them.
type Table struct {
	// Rows is in the order of building. A row sees those before it.
	Rows []*Row
	// LoadBase returns fresh copies of a base's objects.
	LoadBase func(name string) []object.Object
	// OurImage replaces our own image wherever a base has it. OurImageAt is its place in the policy.
	OurImage   policy.Image
	OurImageAt *field.Path
	// GateTaint is the key of the taint that each pool's pods tolerate.
	GateTaint    string
	PreparedHost PreparedHost
	// NeverSelects says why an entry of a workload's node selector cannot work, or returns "".
	NeverSelects func(key, value string, in Input) string
	// Check applies the rules that belong to no one row.
	Check func(stack View, found *finding.Collector)
}

// Stack is a policy's objects, before patches and hashes.
type Stack struct {
	View
	Objects []object.Object
	// Origins gives the section that each workload, and each pool's ConfigMap, comes from.
	Origins map[object.Object]*field.Path

	table Table
}

// Build builds every managed component. It copes with a policy that has errors, so that
// all findings come at once; the objects are then of no use.
func (t Table) Build(doc *policy.Document, pools []pool.Pool, found *finding.Collector) Stack {
	spec := &doc.Policy.Spec
	view := View{Spec: spec, Release: policyRelease(spec), Volcano: policyVolcano(spec), Pools: pools}
	stack := Stack{View: view, Origins: map[object.Object]*field.Path{}, table: t}
	var all []*component
	for _, row := range t.Rows {
		in := Input{Component: row.Name, Stack: stack.View, doc: doc, sectionPath: row.path()}
		copies := t.buildCopies(row, in, found)
		if len(copies) > 0 {
			stack.add(t.clusterWideCopy(row, in, copies), copies)
			all = append(all, copies...)
		}
	}
	stack.Objects = append(stack.Objects, t.sharedObjects(all, stack.Objects, stack.View, found)...)

	checkSelectors(all, found)
	for _, row := range t.Rows {
		if stack.Has(row.Name) {
			t.checkRelations(row, stack.View, found)
		}
	}
	t.Check(stack.View, found)
	return stack
}

func policyRelease(spec *policy.Spec) release.Version {
	if version, ok := release.Parse(spec.Release); ok && release.Known(version) {
		return version
	}
	return release.Base
}

func policyVolcano(spec *policy.Spec) release.Version {
	if volcano, ok := release.ParseVolcano(spec.Volcano.Version); ok {
		return volcano.Version
	}
	if spec.Volcano.Flavor == policy.FlavorVNPU {
		return release.VNPUVolcano
	}
	return release.BaseVolcano
}

// buildCopies builds a component for each pool that manages it, or once if it is not a pool's.
func (t Table) buildCopies(row *Row, in Input, found *finding.Collector) []*component {
	if group := row.Group; group != nil && group.Unused != nil && group.Unused(in.Stack.Spec) {
		return nil
	}
	pools := in.Stack.Pools
	if !row.perPool() {
		pools = []pool.Pool{pool.ClusterWide(in.Stack.Spec)}
	}
	var copies []*component
	for _, p := range pools {
		if row.isManaged(p) && !p.IsOff() {
			copies = append(copies, t.buildComponent(row, in, p, found))
		} else if p.Path != nil {
			noteUnused(row.Section(p.Overrides()), p.Path.Child(row.path()), found)
		}
	}
	if len(copies) == 0 {
		noteUnused(row.Section(in.Stack.Spec), field.NewPath("spec", row.path()), found)
	}
	return copies
}

func noteUnused(section Section, at *field.Path, found *finding.Collector) {
	if setting.Customised(section.Whole) {
		found.Add(finding.SectionOff, at, "the component is not rendered, so its settings are unused")
	}
}

// clusterWideCopy returns the component as the cluster-wide settings alone make it. The
// objects that pools share come from it, so that no edit of a pool changes them.
func (t Table) clusterWideCopy(row *Row, in Input, copies []*component) *component {
	if i := slices.IndexFunc(copies, func(c *component) bool { return c.pool.Path == nil }); i >= 0 {
		return copies[i]
	}
	// These settings run nowhere as they stand, so their findings are dropped.
	return t.buildComponent(row, in, pool.ClusterWide(in.Stack.Spec), &finding.Collector{})
}

// add takes in a component: once what its copies share, and each copy's own objects.
func (s *Stack) add(clusterWide *component, copies []*component) {
	entry := rendered{name: clusterWide.row.Name, clusterWide: clusterWide.main(), copies: copies, objects: clusterWide.sharedByPools()}
	s.Objects = append(s.Objects, entry.objects...)
	for _, c := range copies {
		if main := c.main(); main != nil {
			entry.all = append(entry.all, main)
		}
		s.Objects = append(s.Objects, c.separateAccess(clusterWide)...)
		for _, own := range c.own {
			s.Objects = append(s.Objects, own.Object)
			s.Origins[own.Object] = own.origin
			entry.own = append(entry.own, own.Object)
		}
	}
	s.components = append(s.components, entry)
}
