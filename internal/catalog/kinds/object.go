package kinds

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Object is an object of any kind, such as an *appsv1.DaemonSet.
type Object interface {
	metav1.Object
	GetObjectKind() schema.ObjectKind
}

// ID identifies an object in a cluster, whatever its API version.
type ID struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// NewID identifies an object of a kind. The namespace is empty for a cluster-wide one.
func NewID(kind schema.GroupKind, namespace, name string) ID {
	return ID{kind.Group, kind.Kind, namespace, name}
}

// IDOf identifies an object that states its apiVersion and kind. One that a typed
// client has read does not; see Workload.ID.
func IDOf(o Object) ID {
	return NewID(o.GetObjectKind().GroupVersionKind().GroupKind(), o.GetNamespace(), o.GetName())
}

// GroupKind returns the object's kind.
func (id ID) GroupKind() schema.GroupKind { return in(id.Group, id.Kind) }

// String gives "Kind namespace/name".
func (id ID) String() string {
	if id.Namespace == "" {
		return id.Kind + " " + id.Name
	}
	return id.Kind + " " + id.Namespace + "/" + id.Name
}
