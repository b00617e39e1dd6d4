package build

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Needs lists what a component needs and no one component owns. Each is rendered once.
type Needs struct {
	CRDs []*CRDs
	// Namespaces are those that its programs write to. One that holds an object of the
	// stack is rendered anyway.
	Namespaces []string
}

// CRDs is a set of custom resource definitions.
type CRDs struct {
	// Base is their folder under bases/.
	Base string
	// ChooseBase, if set, replaces Base. It returns "" for none.
	ChooseBase func(stack View, found *finding.Collector) string
}

// sharedObjects returns the CRDs and the namespaces for the components and their objects.
func (t Table) sharedObjects(components []*component, objects []object.Object, stack View, found *finding.Collector) []object.Object {
	var crds []*CRDs
	used := map[string]bool{}
	for _, c := range components {
		for _, needs := range c.needs {
			crds = append(crds, needs.CRDs...)
			for _, namespace := range needs.Namespaces {
				used[namespace] = true
			}
		}
	}
	for _, o := range objects {
		used[o.GetNamespace()] = true
	}
	shared := append(t.loadCRDs(crds, stack, found), t.loadNamespaces(used, stack.Spec.Namespace)...)
	for _, o := range shared {
		o.SetLabels(object.Merge(o.GetLabels(), stackLabels))
	}
	return shared
}

func (t Table) loadCRDs(needed []*CRDs, stack View, found *finding.Collector) []object.Object {
	var objects []object.Object
	loaded := map[*CRDs]bool{}
	for _, crds := range needed {
		if loaded[crds] {
			continue
		}
		loaded[crds] = true
		base := crds.Base
		if crds.ChooseBase != nil {
			base = crds.ChooseBase(stack, found)
		}
		if base != "" {
			objects = append(objects, t.LoadBase(base)...)
		}
	}
	return objects
}

// loadNamespaces returns those of bases/namespaces that are used. ours is spec.namespace.
func (t Table) loadNamespaces(used map[string]bool, ours string) []object.Object {
	// If ours is named like one of the others, its labels win.
	namespaces := slices.DeleteFunc(t.LoadBase("namespaces"), func(o object.Object) bool {
		return o.GetName() == ours && ours != kinds.BaseNamespace
	})
	for _, namespace := range namespaces {
		if namespace.GetName() == kinds.BaseNamespace {
			namespace.SetName(ours)
		}
	}
	return slices.DeleteFunc(namespaces, func(o object.Object) bool {
		// Every cluster has these two, and they are not ours to label or delete.
		builtIn := o.GetName() == metav1.NamespaceSystem || o.GetName() == metav1.NamespaceDefault
		return builtIn || !used[o.GetName()]
	})
}
