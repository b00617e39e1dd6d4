// Package object holds the Kubernetes objects that are being rendered: it loads
// them from the bases, and seals them into hashed, ordered YAML.
package object

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	strictjson "sigs.k8s.io/json"
)

// Object is an object in its Go type, such as *appsv1.DaemonSet.
type Object interface {
	metav1.Object
	GetObjectKind() schema.ObjectKind
}

// Opaque is an object whose Go type would be a heavy import: a CRD, or one of
// the Prometheus operator's.
type Opaque struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              json.RawMessage `json:"spec,omitempty"`
	// specYAML, if set, is the text of the spec, with its key.
	specYAML []byte
}

// kind is a kind that is rendered.
type kind struct {
	name string
	new  func() Object
	// keep marks a kind whose deletion takes users' objects or pods with it.
	keep bool
}

func of[T any, P interface {
	*T
	Object
}](name string) kind {
	return kind{name: name, new: func() Object { return P(new(T)) }}
}

func kept(k kind) kind {
	k.keep = true
	return k
}

// kinds is in the order of the output.
var kinds = []kind{
	kept(of[corev1.Namespace]("Namespace")),
	kept(of[Opaque]("CustomResourceDefinition")),
	of[corev1.ServiceAccount]("ServiceAccount"),
	of[rbacv1.ClusterRole]("ClusterRole"),
	of[rbacv1.ClusterRoleBinding]("ClusterRoleBinding"),
	of[rbacv1.Role]("Role"),
	of[rbacv1.RoleBinding]("RoleBinding"),
	of[admissionv1.ValidatingAdmissionPolicy]("ValidatingAdmissionPolicy"),
	of[admissionv1.ValidatingAdmissionPolicyBinding]("ValidatingAdmissionPolicyBinding"),
	kept(of[nodev1.RuntimeClass]("RuntimeClass")),
	of[corev1.ConfigMap]("ConfigMap"),
	of[corev1.Service]("Service"),
	of[networkingv1.NetworkPolicy]("NetworkPolicy"),
	of[appsv1.DaemonSet]("DaemonSet"),
	of[appsv1.Deployment]("Deployment"),
	of[Opaque]("ServiceMonitor"),
	of[Opaque]("PodMonitor"),
	of[Opaque]("PrometheusRule"),
}

// rank returns a kind's place in kinds, or -1.
func rank(name string) int {
	for i, k := range kinds {
		if k.name == name {
			return i
		}
	}
	return -1
}

// FromJSON decodes an object. A field that its kind does not have is an error.
func FromJSON(data []byte) (Object, error) {
	var meta metav1.TypeMeta
	if err := json.Unmarshal(data, &meta); err != nil {
		return nil, err
	}
	i := rank(meta.Kind)
	if i < 0 {
		return nil, fmt.Errorf("the kind %q is not one that is rendered", meta.Kind)
	}
	o := kinds[i].new()
	unknown, err := strictjson.UnmarshalStrict(data, o)
	return o, errors.Join(append(unknown, err)...)
}

// ID identifies an object in a cluster.
type ID struct {
	Group, Kind, Namespace, Name string
}

// IDOf returns an object's identity.
func IDOf(o Object) ID {
	gvk := o.GetObjectKind().GroupVersionKind()
	return ID{gvk.Group, gvk.Kind, o.GetNamespace(), o.GetName()}
}

func (id ID) String() string {
	return id.Kind + " " + strings.TrimPrefix(id.Namespace+"/"+id.Name, "/")
}

// Template returns a workload's pod template and selector, or nils for another kind.
func Template(o Object) (*corev1.PodTemplateSpec, *metav1.LabelSelector) {
	switch o := o.(type) {
	case *appsv1.DaemonSet:
		return &o.Spec.Template, o.Spec.Selector
	case *appsv1.Deployment:
		return &o.Spec.Template, o.Spec.Selector
	}
	return nil, nil
}

// Containers lists a pod's init containers and then its others, for changing.
func Containers(pod *corev1.PodSpec) []*corev1.Container {
	var all []*corev1.Container
	for _, list := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// All returns the objects of a Go type.
func All[T Object](objects []Object) []T {
	var all []T
	for _, o := range objects {
		if typed, ok := o.(T); ok {
			all = append(all, typed)
		}
	}
	return all
}

// Find returns the first object of a Go type, or nil.
func Find[T Object](objects []Object) (first T) {
	if all := All[T](objects); len(all) > 0 {
		return all[0]
	}
	return first
}

// Merge returns base with the entries of each of more, later ones winning. It may change base.
func Merge[M ~map[K]V, K comparable, V any](base M, more ...M) M {
	for _, m := range more {
		for key, value := range m {
			if base == nil {
				base = M{}
			}
			base[key] = value
		}
	}
	return base
}

// Annotate sets one annotation.
func Annotate(o metav1.Object, key, value string) {
	o.SetAnnotations(Merge(o.GetAnnotations(), map[string]string{key: value}))
}
