package transform

import (
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/npu-render/npu-render/fn/internal/object"
)

// Namespace moves the objects of one namespace, and the bindings' subjects in it, to another.
func Namespace(objects []object.Object, from, to string) {
	for _, o := range objects {
		if o.GetNamespace() == from {
			o.SetNamespace(to)
		}
		var subjects []rbacv1.Subject
		switch o := o.(type) {
		case *rbacv1.RoleBinding:
			subjects = o.Subjects
		case *rbacv1.ClusterRoleBinding:
			subjects = o.Subjects
		}
		for i := range subjects {
			if subjects[i].Namespace == from {
				subjects[i].Namespace = to
			}
		}
	}
}
