package patch

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/object"
)

// Changes holds what the patches did, by original object.
type Changes map[object.Object]Change

// Change is what the patches did to one object.
type Change struct {
	// Result is nil for an object that was deleted.
	Result object.Object
	// last is the last step that reached the object.
	last *step
}

// At is the place of the last patch that reached the object.
func (c Change) At() *field.Path { return placeOf(c.last.patch) }

// Result returns what has become of an object: itself, its patched copy, or nil.
func (c Changes) Result(original object.Object) object.Object {
	if change, changed := c[original]; changed {
		return change.Result
	}
	return original
}

// Last returns the place of the last patch that reached one of the objects concerned, or else any object.
func (c Changes) Last(concerned func(original object.Object) bool) *field.Path {
	lastConcerned, lastOfAll := -1, -1
	for original, change := range c {
		lastOfAll = max(lastOfAll, change.last.patch)
		if concerned(original) {
			lastConcerned = max(lastConcerned, change.last.patch)
		}
	}
	if lastConcerned >= 0 {
		return placeOf(lastConcerned)
	}
	return placeOf(lastOfAll)
}

func placeOf(patch int) *field.Path { return field.NewPath("spec", "patches").Index(patch) }
