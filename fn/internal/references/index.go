package references

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// index is a set of objects, ready to be searched.
type index struct {
	objects []object.Object
	has     map[kinds.ID]bool
	// roles counts the bindings of each service account.
	roles map[kinds.ID]int
}

func newIndex(objects []object.Object) index {
	x := index{objects: objects, has: map[kinds.ID]bool{}, roles: map[kinds.ID]int{}}
	for _, o := range objects {
		x.has[kinds.IDOf(o)] = true
		_, accounts := binding(o)
		for _, account := range accounts {
			x.roles[account]++
		}
	}
	return x
}

// binding returns the role that a binding grants, and its service accounts. For another object it returns neither.
func binding(o object.Object) (role kinds.ID, accounts []kinds.ID) {
	var subjects []rbacv1.Subject
	switch o := o.(type) {
	case *rbacv1.ClusterRoleBinding:
		role, subjects = kinds.NewID(kinds.ClusterRole, "", o.RoleRef.Name), o.Subjects
	case *rbacv1.RoleBinding:
		role, subjects = kinds.NewID(kinds.Role, o.Namespace, o.RoleRef.Name), o.Subjects
		if o.RoleRef.Kind == kinds.ClusterRole.Kind {
			role = kinds.NewID(kinds.ClusterRole, "", o.RoleRef.Name)
		}
	}
	for _, subject := range subjects {
		if subject.Kind == rbacv1.ServiceAccountKind {
			accounts = append(accounts, kinds.NewID(kinds.ServiceAccount, cmp.Or(subject.Namespace, o.GetNamespace()), subject.Name))
		}
	}
	return role, accounts
}

func (x index) named(slot string, kind schema.GroupKind, namespace, name string) reference {
	if id := kinds.NewID(kind, namespace, name); !x.has[id] {
		return reference{slot, fmt.Sprintf("needs %s, which is not rendered", id)}
	}
	return reference{slot: slot}
}

// toPods looks for a workload whose pods a selector matches, and which has a port of that name unless it is empty.
func (x index) toPods(slot, namespace string, selector *metav1.LabelSelector, port string) reference {
	selects := matcher(selector)
	for _, o := range x.objects {
		workload, hasPods := kinds.WorkloadOf(o)
		if !hasPods || o.GetNamespace() != namespace || !selects(workload.Template.Labels) {
			continue
		}
		hasPort := slices.ContainsFunc(workload.Template.Spec.Containers, func(c corev1.Container) bool {
			return slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.Name == port })
		})
		if port == "" || hasPort {
			return reference{slot: slot}
		}
	}
	if port == "" {
		return reference{slot, "selects no rendered pod"}
	}
	return reference{slot, fmt.Sprintf("selects no rendered pod that has the port %q", port)}
}

func (x index) toService(slot, namespace string, selector *metav1.LabelSelector, port string) reference {
	selects := matcher(selector)
	for _, service := range object.All[*corev1.Service](x.objects) {
		hasPort := slices.ContainsFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Name == port })
		if service.Namespace == namespace && selects(service.Labels) && hasPort {
			return reference{slot: slot}
		}
	}
	return reference{slot, fmt.Sprintf("selects no rendered Service that has the port %q", port)}
}

// matcher returns a selector as a test of labels. A malformed one matches nothing.
func matcher(selector *metav1.LabelSelector) func(labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return func(set labels.Set) bool { return err == nil && parsed.Matches(set) }
}

func accountOf(namespace string, pod *corev1.PodSpec) kinds.ID {
	return kinds.NewID(kinds.ServiceAccount, namespace, cmp.Or(pod.ServiceAccountName, "default"))
}

// bindingsOf counts the bindings of a workload's account. Their roles are not compared by name,
// since a patch may rename a role together with its binding.
func (x index) bindingsOf(o object.Object) int {
	workload, hasPods := kinds.WorkloadOf(o)
	if !hasPods {
		return 0
	}
	return x.roles[accountOf(o.GetNamespace(), &workload.Template.Spec)]
}
