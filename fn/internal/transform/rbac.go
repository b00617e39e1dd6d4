package transform

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
)

// Verbs sets what a role may do with one resource; no verbs removes its rule. The
// role must have one rule for each resource, as the bases do.
func Verbs(role *rbacv1.ClusterRole, group, resource string, verbs ...string) {
	rule := rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}
	role.Rules = put(role.Rules, rule, func(r rbacv1.PolicyRule) string { return r.APIGroups[0] + " " + r.Resources[0] })
	role.Rules = slices.DeleteFunc(role.Rules, func(r rbacv1.PolicyRule) bool { return len(r.Verbs) == 0 })
}
