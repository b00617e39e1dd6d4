package build

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/patch"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/node"
)

// CheckPatched applies the stack's rules again, to the objects as the patches have left
// them. It reports what they find there and did not find before, at the patch to blame, and returns that stack.
func (s Stack) CheckPatched(changes patch.Changes, found *finding.Collector) View {
	if len(changes) == 0 {
		return s.View
	}
	final := s.View
	final.unpatched, final.components = &s.View, nil
	for _, original := range s.components {
		if patched := s.patchedComponent(original, changes, found); len(patched.all) > 0 || len(original.all) == 0 {
			final.components = append(final.components, patched)
		}
	}
	for _, row := range s.table.Rows {
		ofRow := func(o object.Object) bool { return o.GetLabels()[node.LabelComponent] == string(row.Name) }
		reportNew(s.View, final, changes.Last(ofRow), found, func(v View, found *finding.Collector) {
			if v.Has(row.Name) {
				s.table.checkRelations(row, v, found)
			}
		})
	}
	anyObject := func(object.Object) bool { return true }
	reportNew(s.View, final, changes.Last(anyObject), found, s.table.Check)

	for _, o := range s.Objects {
		checkStillProtected(o, changes, found)
	}
	return final
}

// reportNew runs a check before and after the patches, and reports at one of them what only the second run finds.
func reportNew[T any](before, after T, at *field.Path, found *finding.Collector, check func(T, *finding.Collector)) {
	var was, is finding.Collector
	check(after, &is)
	if len(is.List) == 0 {
		return
	}
	check(before, &was)
	known := map[string]bool{}
	for _, f := range was.List {
		known[f.Message] = true
	}
	for _, f := range is.List {
		if !known[f.Message] {
			f.Field, f.Message = at.String(), "after the patches, "+f.Message
			found.Put(f)
		}
	}
}

// patchedComponent checks each of a component's workloads that a patch has reached, and
// returns the component as it is now.
func (s Stack) patchedComponent(original rendered, changes patch.Changes, found *finding.Collector) rendered {
	patched := rendered{
		name: original.name, clusterWide: original.clusterWide, copies: original.copies,
		objects: resultsOf(original.objects, changes), own: resultsOf(original.own, changes),
	}
	for _, c := range original.copies {
		for _, built := range c.workloads {
			final := s.table.patchedWorkload(built, changes, found)
			if final == nil || built != c.main() {
				continue
			}
			patched.all = append(patched.all, final)
			if built == original.clusterWide {
				patched.clusterWide = final
			}
		}
	}
	return patched
}

// resultsOf returns what the patches have left of some objects.
func resultsOf(objects []object.Object, changes patch.Changes) (results []object.Object) {
	for _, o := range objects {
		if result := changes.Result(o); result != nil {
			results = append(results, result)
		}
	}
	return results
}

// patchedWorkload returns nil for a workload that is gone, or no longer has its main container.
func (t Table) patchedWorkload(built *Built, changes patch.Changes, found *finding.Collector) *Built {
	change, changed := changes[built.workload.Object]
	if !changed {
		return built
	}
	var w *transform.Workload
	if change.Result != nil {
		w = transform.Find([]object.Object{change.Result}, built.declared.Container)
	}
	if w == nil {
		switchOff := built.sectionPath + "." + cmp.Or(built.Settings.SwitchName, "managed")
		found.Put(finding.New(finding.BrokenReference, change.At(),
			"the patch removes the container %s of %s, which the rest of the stack expects",
			built.declared.Container, built.workload.ID()).
			WithFix("%s", built.adviseSetting("To do without the component, set %s to false.", switchOff)))
		return nil
	}
	reportNew(built.workload, w, change.At(), found, func(w *transform.Workload, found *finding.Collector) {
		t.checkFinished(w, built, found)
	})
	return built.reread(w, &finding.Collector{})
}

// reread returns what a finished workload's image and command line say.
func (b *Built) reread(w *transform.Workload, found *finding.Collector) *Built {
	in, dialect := b.Input, b.declared.dialectIn(b.Spec)
	in.Versions = versionsInTag(w.Main.Image, dialect, in, found)
	line := readCommandLine(w.MainWithoutSearchPaths(), dialect, nil, in, found)
	return &Built{Input: in, Line: line, workload: w, declared: b.declared}
}
