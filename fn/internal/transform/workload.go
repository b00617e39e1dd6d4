// Package transform holds the changes that are made to a workload, each written
// once for every component. A transform knows nothing of the policy's layout or
// of findings, and copies what it takes from its arguments.
package transform

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/fn/internal/object"
)

// Workload is a DaemonSet or a Deployment that is being changed in place.
type Workload struct {
	Object   object.Object
	Selector *metav1.LabelSelector
	Template *corev1.PodTemplateSpec
	Pod      *corev1.PodSpec
	// Main is the container that runs the component's program.
	Main *corev1.Container
}

// Find returns the workload among a base's objects that has a container called
// main, or nil.
func Find(objects []object.Object, main string) *Workload {
	for _, o := range objects {
		if template, selector := object.Template(o); template != nil {
			w := &Workload{Object: o, Selector: selector, Template: template, Pod: &template.Spec}
			if w.Main = w.Container(main); w.Main != nil {
				return w
			}
		}
	}
	return nil
}

// Container returns the container or init container of a name, or nil.
func (w *Workload) Container(name string) *corev1.Container {
	for _, c := range object.Containers(w.Pod) {
		if c.Name == name {
			return c
		}
	}
	return nil
}

// put replaces the entry that has the same key as item, in its place, or appends item.
func put[T any](list []T, item T, key func(T) string) []T {
	if i := slices.IndexFunc(list, func(other T) bool { return key(other) == key(item) }); i >= 0 {
		list[i] = item
		return list
	}
	return append(list, item)
}
