// Package diff says what a sync from one set of manifests to another would
// do to a cluster that runs the first.
package diff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Report is everything that a sync changes. Its JSON form is a public interface.
type Report struct {
	// Workloads has every object with pods of either side, changed or not.
	Workloads []Workload `json:"workloads"`
	// Pools has the pools that gain or lose nodes.
	Pools     []PoolChange     `json:"pools"`
	Drivers   []DriverChange   `json:"drivers"`
	Images    []ImageChange    `json:"images"`
	Resources []ResourceChange `json:"resources"`
	// Layouts has the nodes whose cards are cut or shared anew.
	Layouts []LayoutChange `json:"layouts"`
	// Labels has the node labels that some nodes will lack.
	Labels []LabelChange `json:"labels"`
	// Permissions and HostAccess have only what is new.
	Permissions []Permission `json:"permissions"`
	HostAccess  []HostAccess `json:"hostAccess"`
	// Objects has the objects that differ.
	Objects []ObjectChange `json:"objects"`
}

func compareRefs(a, b kinds.ID) int {
	return cmp.Or(
		cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Group, b.Group),
	)
}

// Action is what a sync does with an object.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	// Replace means that the server refuses the update, so the object must be deleted first.
	Replace Action = "replace"
	Prune   Action = "prune"
	// Abandon means that the object is no longer rendered, but is marked not to be pruned.
	Abandon Action = "abandon"
)

// ObjectChange is an object that differs.
type ObjectChange struct {
	kinds.ID
	Action Action `json:"action"`
	// Immutable names the fields that force a replacement.
	Immutable []string `json:"immutable,omitempty"`
	// Fields is set for an update and a replacement.
	Fields []Field `json:"fields,omitempty"`
}

// Field is one difference. Old or New is absent where the field is.
type Field struct {
	Path string          `json:"path"`
	Old  json.RawMessage `json:"old,omitempty"`
	New  json.RawMessage `json:"new,omitempty"`
}

// Compare reads two sets of manifests, one object each, and reports how the
// second differs from the first.
func Compare(oldManifests, newManifests [][]byte) (*Report, error) {
	parsed := map[string]*object{}
	before, err := read(oldManifests, parsed)
	if err != nil {
		return nil, fmt.Errorf("read the old side: %w", err)
	}
	after, err := read(newManifests, parsed)
	if err != nil {
		return nil, fmt.Errorf("read the new side: %w", err)
	}

	r := &Report{Workloads: []Workload{}, Images: []ImageChange{}, HostAccess: []HostAccess{}, Objects: []ObjectChange{}}
	r.Pools = comparePools(before.pools(), after.pools())
	r.Permissions = addedPermissions(before, after)
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, ref := range slices.SortedFunc(maps.Keys(all), compareRefs) {
		change, differs := compareObjects(before[ref], after[ref])
		if differs {
			r.Objects = append(r.Objects, change)
		}
		if all[ref].workload != nil {
			r.Workloads = append(r.Workloads, compareWorkloads(ref, before, after, change.Action, r.Pools))
		}
		r.Images = append(r.Images, changedImages(before, after[ref], r.Pools)...)
		if access := addedAccess(before, after[ref]); len(access) > 0 {
			r.HostAccess = append(r.HostAccess, HostAccess{ref, access})
		}
	}
	r.Drivers = compareDrivers(before.drivers(), after.drivers(), r.Pools)
	r.Resources = compareResources(before.devicePlugins(), after.devicePlugins(), r.Pools)
	r.Resources = append(r.Resources, compareRDMAResources(before.rdmaResources(), after.rdmaResources())...)
	r.Layouts = compareLayouts(before, after, r.Pools)
	r.Labels = compareLabels(before, after, r.Pools)
	return r, nil
}

func compareObjects(was, is *object) (change ObjectChange, differs bool) {
	switch {
	case was == nil:
		return ObjectChange{ID: is.ref, Action: Create}, true
	case is == nil && kinds.KeptFromPruning(&was.meta):
		return ObjectChange{ID: was.ref, Action: Abandon}, true
	case is == nil:
		return ObjectChange{ID: was.ref, Action: Prune}, true
	case was == is:
		return change, false
	}
	// The hash only repeats that something else differs.
	fields := slices.DeleteFunc(compareValues("", was.content, is.content), func(f Field) bool {
		return f.Path == child("metadata.annotations", node.AnnotationHash)
	})
	if len(fields) == 0 {
		return change, false
	}
	change = ObjectChange{ID: is.ref, Action: Update, Fields: fields, Immutable: immutableFields(was, is, fields)}
	if len(change.Immutable) > 0 {
		change.Action = Replace
	}
	return change, true
}

// The gates: kinds of change that a CI job can refuse.
const (
	GateRestart  = "restart"
	GatePrune    = "prune"
	GateReplace  = "replace"
	GateAccess   = "access"
	GateResource = "resource"
	GateLayout   = "layout"
	GateLabel    = "label"
	GateChange   = "change"
)

// Gates lists every gate.
func Gates() []string {
	return []string{GateRestart, GatePrune, GateReplace, GateAccess, GateResource, GateLayout, GateLabel, GateChange}
}

// Tripped returns those of the gates that the sync trips.
func (r *Report) Tripped(gates []string) []string {
	return slices.DeleteFunc(slices.Clone(gates), func(gate string) bool { return !r.Trips(gate) })
}

// Trips reports whether the sync holds a change of that kind.
func (r *Report) Trips(gate string) bool {
	switch gate {
	case GateRestart:
		return slices.ContainsFunc(r.Workloads, func(w Workload) bool { return w.Pods.disturbed() })
	case GatePrune:
		return len(r.objects(Prune)) > 0
	case GateReplace:
		return len(r.objects(Replace)) > 0
	case GateAccess:
		return len(r.Permissions)+len(r.HostAccess) > 0
	case GateResource:
		return len(r.Resources) > 0
	case GateLayout:
		return len(r.Layouts) > 0
	case GateLabel:
		return len(r.Labels) > 0
	default:
		return len(r.Objects) > 0
	}
}

func (r *Report) objects(action Action) []ObjectChange {
	return slices.DeleteFunc(slices.Clone(r.Objects), func(o ObjectChange) bool { return o.Action != action })
}
