// Package patch applies the policy's patches as kustomize would to our output.
package patch

import (
	"errors"
	"fmt"
	"strings"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Apply applies patches in order. It returns the objects that are left, and the changes
// by original object. The originals stay as they are.
func Apply(objects []object.Object, patches []policy.Patch, found *finding.Collector) ([]object.Object, Changes) {
	steps, ok := parseAll(patches, found)
	if !ok || !withinWorkLimit(objects, steps, found) {
		return objects, nil
	}
	// No patch reads another object than the one that it changes, so each object is
	// converted once and taken through all of its patches.
	var left []object.Object
	changes := Changes{}
	for _, o := range objects {
		change, ok := applyAtOnce(o, steps)
		if !ok {
			change = applyStepByStep(o, steps, found)
		}
		if change.last != nil {
			changes[o] = change
		}
		if change.Result != nil {
			left = append(left, change.Result)
		}
	}
	for _, s := range steps {
		if !s.matched {
			found.Add(finding.PatchUnmatched, placeOf(s.patch), "no rendered object matches %s", s.target.name)
		}
	}
	if len(left) == 0 && len(objects) > 0 {
		found.Put(finding.New(finding.PatchFailed, changes.Last(func(object.Object) bool { return true }),
			"the patches delete every object, so a sync would prune the whole stack").
			WithFix("Narrow the target. To remove the stack, use `kubectl npu uninstall`."))
	}
	return left, changes
}

// applyAtOnce takes one object through the steps that match it, and decodes it only at the
// end. It returns false if anything fails.
func applyAtOnce(o object.Object, steps []*step) (Change, bool) {
	var c *content
	current, change := subjectOf(o), Change{Result: o}
	for _, s := range steps {
		if s.failed || !s.target.matches(current) {
			continue
		}
		var err error
		if c == nil {
			c, err = contentOf(o)
		}
		if err != nil || s.apply(c) != nil {
			return Change{}, false
		}
		s.matched, change.last = true, s
		if c.deleted() {
			return Change{last: s}, true
		}
		current = c.subject(current.gvk)
	}
	if c == nil {
		return change, true
	}
	var err error
	change.Result, err = decode(c, o)
	return change, err == nil
}

// applyStepByStep is the slow way, which finds the steps to blame. Each is reported for the
// first object that it fails on, and is left out from then on.
func applyStepByStep(o object.Object, steps []*step, found *finding.Collector) Change {
	change := Change{Result: o}
	for _, s := range steps {
		if s.failed || change.Result == nil || !s.target.matches(subjectOf(change.Result)) {
			continue
		}
		s.matched = true
		patched, err := applyOne(change.Result, s)
		if err != nil {
			s.failed = true
			found.Add(finding.PatchFailed, placeOf(s.patch), "patching %s: %v", kinds.IDOf(change.Result), err)
			continue
		}
		change = Change{patched, s}
	}
	return change
}

// applyOne returns the patched object, or nil if the step deletes it.
func applyOne(o object.Object, s *step) (object.Object, error) {
	c, err := contentOf(o)
	if err == nil {
		err = s.apply(c)
	}
	if err != nil || c.deleted() {
		return nil, err
	}
	return decode(c, o)
}

// decode returns the patched object in its Go type.
func decode(c *content, original object.Object) (object.Object, error) {
	data, err := c.json()
	if err != nil {
		return nil, err
	}
	gvk := original.GetObjectKind().GroupVersionKind()
	if c.node.GetApiVersion() != gvk.GroupVersion().String() || c.node.GetKind() != gvk.Kind {
		return nil, errors.New("a patch may not change an object's apiVersion or kind")
	}
	if len(data) > object.MaxSize {
		return nil, errTooLarge
	}
	patched, err := object.FromJSON(data)
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(strings.TrimPrefix(err.Error(), "json: "), "\n", "; "))
	}
	return patched, nil
}

var errTooLarge = fmt.Errorf("it would be larger than %d MiB, which the API server does not store", object.MaxSize>>20)
