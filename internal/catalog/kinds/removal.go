package kinds

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// removedLast holds the kinds that other objects rely on, each binding before what it binds.
var removedLast = []schema.GroupKind{
	admissionPolicyBinding, AdmissionPolicy, ClusterRoleBinding, RoleBinding, ClusterRole, Role, ServiceAccount, ConfigMap,
}

// OfComponents lists the rendered kinds that are not Shared, in the order in which to
// remove their objects: webhooks before their servers, then workloads, and what
// other objects rely on last.
func OfComponents() []Kind {
	rank := func(k Kind) int {
		switch {
		case IsWebhook(k.GroupKind):
			return -4
		case k.HasPods():
			return -3
		case k.GroupKind == RuntimeClass:
			return -2
		}
		return slices.Index(removedLast, k.GroupKind)
	}
	owned := slices.DeleteFunc(Rendered(), func(k Kind) bool { return k.Shared })
	slices.SortStableFunc(owned, func(a, b Kind) int { return rank(a) - rank(b) })
	return owned
}
