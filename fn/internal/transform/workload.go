// Package transform holds the changes that are made to a workload, each written
// once for every component. A transform knows nothing of the policy's layout or
// of findings, and copies what it takes from its arguments.
package transform

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Workload is a workload that is being changed in place.
type Workload struct {
	kinds.Workload
	Pod *corev1.PodSpec
	// Main is the container that runs the component's program.
	Main *corev1.Container
}

// Find returns the workload among a base's objects that has a container called
// main, or nil.
func Find(objects []object.Object, main string) *Workload {
	for _, o := range objects {
		workload, hasPods := kinds.WorkloadOf(o)
		if !hasPods {
			continue
		}
		w := &Workload{Workload: workload, Pod: &workload.Template.Spec}
		if w.Main = w.Container(main); w.Main != nil {
			return w
		}
	}
	return nil
}

// CopyOfPod returns the workload with a copy of its pod, which can be changed without effect.
func (w *Workload) CopyOfPod() *Workload {
	copied := &Workload{Workload: w.Workload, Pod: w.Pod.DeepCopy()}
	copied.Main = copied.Container(w.Main.Name)
	return copied
}

// Program returns the main container's program, or "" if that is left to the image.
func (w *Workload) Program() string {
	if len(w.Main.Command) == 0 {
		return ""
	}
	return w.Main.Command[0]
}

// SelectorLabels returns the labels that the workload selects its pods by, for changing. A Job has none.
func (w *Workload) SelectorLabels() map[string]string {
	if w.Selector == nil {
		return nil
	}
	return w.Selector.MatchLabels
}

// HasReadOnlyRoot reports whether the main container cannot write to its root file system.
func (w *Workload) HasReadOnlyRoot() bool {
	security := w.Main.SecurityContext
	return security != nil && security.ReadOnlyRootFilesystem != nil && *security.ReadOnlyRootFilesystem
}

// Container returns the container or init container of a name, or nil.
func (w *Workload) Container(name string) *corev1.Container {
	for _, c := range kinds.Containers(w.Pod) {
		if c.Name == name {
			return c
		}
	}
	return nil
}

// put lays items over a list. Each replaces the entry that has its key, in its place, or is appended.
func put[T any, K comparable](list []T, key func(T) K, items ...T) []T {
	places := make(map[K]int, len(list)+len(items))
	for i, entry := range slices.Backward(list) {
		places[key(entry)] = i
	}
	for _, item := range items {
		if i, has := places[key(item)]; has {
			list[i] = item
		} else {
			places[key(item)] = len(list)
			list = append(list, item)
		}
	}
	return list
}

// copies returns deep copies of Kubernetes values.
func copies[T any, P interface {
	*T
	DeepCopy() *T
}](items []T) []T {
	copied := make([]T, len(items))
	for i := range items {
		copied[i] = *P(&items[i]).DeepCopy()
	}
	return copied
}
