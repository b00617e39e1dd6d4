package build

import (
	"maps"
	"slices"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/internal/catalog"
)

// checkRelations checks a rendered component against the others, pool by pool.
func (t Table) checkRelations(row *Row, stack View, found *finding.Collector) {
	for _, required := range row.Requires {
		other := t.row(required.Component)
		for _, own := range stack.All(row.Name) {
			usersOwn := other.groupIsOff(own.Spec) && other.Group.UsersOwn
			applies := required.When == nil || required.When(own.Spec)
			if applies && !runsBeside(own, other, stack) && !usersOwn {
				found.Add(finding.MissingDependency, own.AtTop(other.path()+".managed"),
					"%s is managed and %s is not; without one, %s", row.Name, other.Name, required.Otherwise)
			}
		}
	}
	for _, conflict := range row.Conflicts {
		other := t.row(conflict.Component)
		for _, own := range stack.All(row.Name) {
			if runsBeside(own, other, stack) {
				found.Put(conflictIn(own, row, other, conflict))
			}
		}
	}
	if row.Check != nil {
		row.Check(stack, found)
	}
}

func (t Table) row(name catalog.Name) *Row {
	return t.Rows[slices.IndexFunc(t.Rows, func(r *Row) bool { return r.Name == name })]
}

// runsBeside reports whether another component serves the same nodes as one copy of a
// row. Unless both are per pool, it does wherever it is rendered.
func runsBeside(own *Built, other *Row, stack View) bool {
	if catalog.RoleOf(own.Component).PerPool() && other.perPool() {
		return other.isManaged(own.Pool)
	}
	return stack.Has(other.Name)
}

// conflictIn describes a conflict in one pool. The operator lets node selectors settle one, but
// the agent goes by a node's pool, and must know which of the two the node runs.
func conflictIn(own *Built, row, other *Row, conflict Conflict) finding.Finding {
	at := own.At("managed")
	if own.Pool.Path != nil && !own.doc.Has(at.String()) {
		at = own.At("") // The pool has switched it on by writing its section, without managed.
	}
	selector, others := own.Settings.NodeSelector, other.Section(own.Spec).NodeSelector
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		if value, shared := others[key]; shared && value != selector[key] {
			return finding.New(finding.Unsupported, at,
				"%s and %s are both managed in pool %q, and only their selectors on %s keep them apart", row.Name, other.Name, own.Pool.Name, key).
				WithFix("Make a pool with `nodeSelector: {%s: %q}`, and manage %s only there and %s only elsewhere.",
					key, selector[key], row.Name, other.Name)
		}
	}
	return finding.New(finding.PluginConflict, at,
		"%s and %s are both managed in pool %q: %s", row.Name, other.Name, own.Pool.Name, conflict.Because).
		WithFix("Set %s.managed or %s.managed to false there.", row.path(), other.path())
}
