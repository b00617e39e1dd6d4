package kuberules

import (
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (c *checker) rules(rules []rbacv1.PolicyRule, namespaced bool) {
	for i, rule := range rules {
		at := field.NewPath("rules").Index(i)
		c.requireIf(len(rule.Verbs) == 0, at.Child("verbs"), "")
		if len(rule.NonResourceURLs) > 0 {
			c.forbidIf(namespaced, at.Child("nonResourceURLs"), "needs a ClusterRole")
			c.forbidIf(len(rule.APIGroups)+len(rule.Resources)+len(rule.ResourceNames) > 0, at.Child("nonResourceURLs"), "needs a rule of its own")
			continue
		}
		c.requireIf(len(rule.APIGroups) == 0, at.Child("apiGroups"), `the core group is ""`)
		c.requireIf(len(rule.Resources) == 0, at.Child("resources"), "")
	}
}

func (c *checker) aggregation(rule *rbacv1.AggregationRule) {
	if rule == nil {
		return
	}
	at := field.NewPath("aggregationRule", "clusterRoleSelectors")
	c.requireIf(len(rule.ClusterRoleSelectors) == 0, at, "")
	for i := range rule.ClusterRoleSelectors {
		c.selector(&rule.ClusterRoleSelectors[i], at.Index(i))
	}
}

func (c *checker) binding(role rbacv1.RoleRef, subjects []rbacv1.Subject, namespaced bool) {
	at := field.NewPath("roleRef")
	oneOf(c, at.Child("apiGroup"), role.APIGroup, "", rbacv1.GroupName)
	if namespaced {
		oneOf(c, at.Child("kind"), role.Kind, "Role", "ClusterRole")
	} else {
		oneOf(c, at.Child("kind"), role.Kind, "ClusterRole")
	}
	c.required(at.Child("name"), role.Name, content.IsPathSegmentName)
	for i, subject := range subjects {
		at := field.NewPath("subjects").Index(i)
		oneOf(c, at.Child("kind"), subject.Kind, rbacv1.ServiceAccountKind, rbacv1.UserKind, rbacv1.GroupKind)
		if subject.Kind != rbacv1.ServiceAccountKind {
			c.required(at.Child("name"), subject.Name)
			oneOf(c, at.Child("apiGroup"), subject.APIGroup, "", rbacv1.GroupName)
			continue
		}
		c.required(at.Child("name"), subject.Name, validation.IsDNS1123Subdomain)
		c.forbidIf(subject.APIGroup != "", at.Child("apiGroup"), "a service account is in the core group")
		c.requireIf(!namespaced && subject.Namespace == "", at.Child("namespace"), "")
	}
}
