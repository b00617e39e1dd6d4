package build

import (
	"slices"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/internal/catalog"
)

// checkRelations checks a rendered component against the others, pool by pool.
func (t Table) checkRelations(row *Row, stack View, found *finding.Collector) {
	for _, required := range row.Requires {
		other := t.row(required.Component)
		present := presence(row, other, stack)
		for _, own := range stack.All(row.Name) {
			usersOwn := other.groupIsOff(own.Spec) && other.Group.UsersOwn
			if !present(own) && !usersOwn {
				found.Add(finding.MissingDependency, own.AtTop(other.path()+".managed"),
					"%s is managed and %s is not; without one, %s", row.Name, other.Name, required.Otherwise)
			}
		}
	}
	for _, conflict := range row.Conflicts {
		other := t.row(conflict.Component)
		present := presence(row, other, stack)
		for _, own := range stack.All(row.Name) {
			if present(own) {
				found.Put(finding.New(finding.InvalidValue, own.At("managed"),
					"%s and %s are both managed in pool %q: %s", row.Name, other.Name, own.Pool.Name, conflict.Because).
					WithFix("Set %s.managed or %s.managed to false there.", row.path(), other.path()))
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

// presence returns a test of whether the other component serves the same nodes as one
// copy of a row. Unless both are per pool, it does wherever it is rendered.
func presence(row, other *Row, stack View) func(own *Built) bool {
	if !row.perPool() || !other.perPool() {
		return func(*Built) bool { return stack.Has(other.Name) }
	}
	return func(own *Built) bool { return other.isManaged(own.Spec) }
}
