package transform

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
)

// Rules sets what a role may do with some resources. A rule without verbs takes its
// resource away. Each rule, the role's too, is for one resource.
func Rules(role *rbacv1.ClusterRole, rules []rbacv1.PolicyRule) {
	role.Rules = put(role.Rules, func(r rbacv1.PolicyRule) string { return r.APIGroups[0] + " " + r.Resources[0] }, copies(rules)...)
	role.Rules = slices.DeleteFunc(role.Rules, func(r rbacv1.PolicyRule) bool { return len(r.Verbs) == 0 })
}
