package kinds

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Workload is an object that has a pod template. Its fields point into the object.
type Workload struct {
	Object
	// Selector is nil for a Job until the API server has given it one.
	Selector *metav1.LabelSelector
	Template *corev1.PodTemplateSpec
}

// podsOf is Kind.pods for the Go type T. For an object of another type it returns the zero Workload.
func podsOf[T Object](view func(T) Workload) func(Object) Workload {
	return func(o Object) Workload {
		if typed, is := o.(T); is {
			return view(typed)
		}
		return Workload{}
	}
}

// HasPods reports whether the kind's objects are workloads.
func (k Kind) HasPods() bool { return k.pods != nil }

// WorkloadOf returns an object, in its Go type, as a workload. It returns false for a
// kind without pods.
func WorkloadOf(o Object) (Workload, bool) {
	_, w := findWorkload(o)
	return w, w.Object != nil
}

// ID identifies the workload by its Go type, so it also serves one that a typed client has read.
func (w Workload) ID() ID {
	kind, _ := findWorkload(w.Object)
	return NewID(kind.GroupKind, w.GetNamespace(), w.GetName())
}

// Is reports whether the workload is of a kind.
func (w Workload) Is(kind schema.GroupKind) bool { return w.ID().GroupKind() == kind }

func findWorkload(o Object) (Kind, Workload) {
	for _, kind := range all {
		if !kind.HasPods() {
			continue
		}
		if w := kind.pods(o); w.Object != nil {
			return kind, w
		}
	}
	return Kind{}, Workload{}
}

// Containers lists a pod's init containers and then its others, for reading or changing.
func Containers(pod *corev1.PodSpec) []*corev1.Container {
	var containers []*corev1.Container
	for _, list := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range list {
			containers = append(containers, &list[i])
		}
	}
	return containers
}
