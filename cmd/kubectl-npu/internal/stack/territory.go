package stack

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Territory says which objects are the stack's. Our labels and annotations do not settle that, since anyone
// can put them on an object in a namespace of their own. The namespace must be the stack's too, on evidence
// that cannot be made from inside it. The zero value has only the namespaces that the catalogue fixes.
type Territory struct {
	namespaces map[string]evidence
	// partial is true if the user may not read all of the evidence.
	partial bool
}

// evidence is why a namespace counts as the stack's. A greater one is stronger.
type evidence int

const (
	// presumed: see Territory.presume.
	presumed evidence = iota + 1
	// named: the user's policy, or an earlier run, names the namespace.
	named
	// bound: a rendered ClusterRoleBinding gives its rights to an account of the namespace.
	bound
	// marked: the Namespace was rendered, and admits privileged pods.
	marked
)

// admitsPrivileged selects the namespaces in which whoever can make a pod is root on every node already.
const admitsPrivileged = "pod-security.kubernetes.io/enforce=privileged"

// readTerritory reads the evidence, which is cluster-wide. rendered may be nil.
func readTerritory(ctx context.Context, client *kube.Client, rendered *Rendered) (Territory, error) {
	var t Territory
	bindings := metav1.ListOptions{LabelSelector: node.LabelComponent}
	err := kube.Each(ctx, client.RbacV1().ClusterRoleBindings().List, bindings, func(binding *rbacv1.ClusterRoleBinding) {
		for _, subject := range binding.Subjects {
			if Generated(binding) && subject.Kind == rbacv1.ServiceAccountKind {
				t.add(subject.Namespace, bound)
			}
		}
	})
	if err := t.allowRefusal(err); err != nil {
		return t, err
	}
	namespaces := metav1.ListOptions{LabelSelector: admitsPrivileged}
	err = kube.Each(ctx, client.CoreV1().Namespaces().List, namespaces, func(namespace *corev1.Namespace) {
		if Generated(namespace) {
			t.add(namespace.Name, marked)
		}
	})
	if err := t.allowRefusal(err); err != nil {
		return t, err
	}
	if rendered != nil {
		for _, object := range rendered.Objects {
			if HasPods(kinds.IDOf(object)) {
				t.add(object.GetNamespace(), named)
			}
		}
	}
	return t, nil
}

// allowRefusal notes a 403, and returns any other error.
func (t *Territory) allowRefusal(err error) error {
	if apierrors.IsForbidden(err) {
		t.partial = true
		return nil
	}
	return err
}

func (t *Territory) add(namespace string, why evidence) {
	if t.namespaces == nil {
		t.namespaces = map[string]evidence{}
	}
	t.namespaces[namespace] = max(t.namespaces[namespace], why)
}

// With returns the territory and some more namespaces, for which the caller has evidence.
func (t Territory) With(namespaces ...string) Territory {
	t.namespaces = maps.Clone(t.namespaces)
	for _, namespace := range namespaces {
		t.add(namespace, named)
	}
	return t
}

// Holds says whether a component's objects in a namespace can be the stack's.
func (t Territory) Holds(namespace string, component node.Component) bool {
	known, _ := catalog.Find(component)
	isFixed := known.Namespace != "" && known.Namespace == namespace
	return isFixed || namespace == metav1.NamespaceSystem || t.namespaces[namespace] != 0
}

// Owns says whether an object is one of the stack's rendered ones.
func (t Territory) Owns(object kinds.Object) bool {
	namespace := object.GetNamespace()
	// A base has a few objects in namespaces that are open to others, such as a Role in "default".
	placed := namespace == "" || t.Holds(namespace, ComponentOf(object)) || kinds.InFixedNamespace(kinds.IDOf(object))
	return placed && Generated(object)
}

// OwnsPod says whether a pod is one of the stack's.
func (t Territory) OwnsPod(pod *corev1.Pod) bool {
	return ComponentOf(pod) != "" && t.Holds(pod.Namespace, ComponentOf(pod))
}

// OwnPods returns those of the pods that are the stack's.
func (t Territory) OwnPods(pods []*corev1.Pod) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return !t.OwnsPod(pod) })
}

// Namespaces lists those in which any component can be the stack's.
func (t Territory) Namespaces() []string {
	return slices.Sorted(maps.Keys(t.With(metav1.NamespaceSystem).namespaces))
}

// Presumed returns the namespace that counts as the stack's without evidence, or "".
// It is good enough for a report, but must not choose an image or be deleted from.
func (t Territory) Presumed() string {
	for namespace, why := range t.namespaces {
		if why == presumed {
			return namespace
		}
	}
	return ""
}

// Proves says whether there is evidence for a namespace itself. Only such a one may choose an image.
func (t Territory) Proves(namespace string) bool {
	return namespace == metav1.NamespaceSystem || t.namespaces[namespace] > presumed
}

// Outlasts says whether a namespace will still count as the stack's when its other objects are gone.
func (t Territory) Outlasts(namespace string) bool {
	return namespace == metav1.NamespaceSystem || t.namespaces[namespace] == marked
}
