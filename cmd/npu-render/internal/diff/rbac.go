package diff

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	rbacvalidation "k8s.io/component-helpers/auth/rbac/validation"

	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Permission is what a subject may newly do with one resource.
type Permission struct {
	// Subject is a service account, user or group, or a role that nothing here binds.
	Subject string `json:"subject"`
	// Namespace is empty for the whole cluster.
	Namespace string `json:"namespace,omitempty"`
	// Resource is like "pods", "jobs.batch" or "configmaps named a", a URL path, or
	// a role that is not among the manifests.
	Resource string   `json:"resource"`
	Verbs    []string `json:"verbs"`
}

// grant is what one binding gives: a role's rules, or a role whose rules cannot be seen.
type grant struct {
	// namespace is empty for the whole cluster.
	namespace  string
	rules      []rbacv1.PolicyRule
	unseenRole string
}

// foreignRole is the verb of a binding to a role whose rules cannot be seen.
const foreignRole = "every right of"

// right is one verb on one resource, in the terms of a Permission.
type right struct{ namespace, resource, verb string }

// beyond lists the rights that g gives and none of the earlier grants did.
func (g grant) beyond(earlier []grant) []right {
	var held []rbacv1.PolicyRule
	for _, old := range earlier {
		if old.namespace != "" && old.namespace != g.namespace {
			continue
		}
		if g.unseenRole != "" && g.unseenRole == old.unseenRole {
			return nil
		}
		held = append(held, old.rules...)
	}
	if g.unseenRole != "" {
		return []right{{g.namespace, g.unseenRole, foreignRole}}
	}
	_, uncovered := rbacvalidation.Covers(held, g.rules)
	rights := make([]right, len(uncovered))
	for i, rule := range uncovered {
		rights[i] = rightOf(rule, g.namespace)
	}
	return rights
}

// rightOf reads a rule that Covers has broken down, so that no list of it has more than one entry.
func rightOf(rule rbacv1.PolicyRule, namespace string) right {
	if len(rule.NonResourceURLs) > 0 {
		return right{"", rule.NonResourceURLs[0], rule.Verbs[0]}
	}
	target := rule.Resources[0]
	if group := rule.APIGroups[0]; group != "" {
		resource, subresource, _ := strings.Cut(target, "/")
		target = strings.TrimSuffix(resource+"."+group+"/"+subresource, "/")
	}
	if len(rule.ResourceNames) > 0 {
		target += " named " + rule.ResourceNames[0]
	}
	return right{namespace, target, rule.Verbs[0]}
}

// addedPermissions compares what subjects may do, so moving a rule to another
// role adds nothing, and binding an old role to a new subject does.
func addedPermissions(before, after side) []Permission {
	type key struct{ subject, namespace, resource string }
	verbs, had := map[key][]string{}, before.grants()
	for subject, grants := range after.grants() {
		for _, g := range grants {
			for _, r := range g.beyond(had[subject]) {
				at := key{subject, r.namespace, r.resource}
				verbs[at] = append(verbs[at], r.verb)
			}
		}
	}
	added := []Permission{}
	for at, list := range verbs {
		slices.Sort(list)
		added = append(added, Permission{at.subject, at.namespace, at.resource, slices.Compact(list)})
	}
	slices.SortFunc(added, func(a, b Permission) int {
		return cmp.Or(cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Resource, b.Resource))
	})
	return added
}

func (s side) grants() map[string][]grant {
	bySubject := map[string][]grant{}
	unbound := maps.Clone(s)
	for _, o := range s {
		if o.binding == nil {
			continue
		}
		ref := kinds.ID{Group: rbacv1.GroupName, Kind: o.binding.RoleRef.Kind, Name: o.binding.RoleRef.Name}
		if ref.GroupKind() == kinds.Role {
			ref.Namespace = o.ref.Namespace
		}
		delete(unbound, ref)
		granted := grant{namespace: o.ref.Namespace, unseenRole: ref.String()}
		if role := s[ref]; role != nil && role.role != nil {
			granted = grant{namespace: o.ref.Namespace, rules: role.role.Rules}
		}
		for _, subject := range o.binding.Subjects {
			if subject.Kind == rbacv1.ServiceAccountKind {
				subject.Namespace = cmp.Or(subject.Namespace, o.ref.Namespace)
			}
			name := kinds.ID{Kind: subject.Kind, Namespace: subject.Namespace, Name: subject.Name}.String()
			bySubject[name] = append(bySubject[name], granted)
		}
	}
	// A binding elsewhere, or aggregation, can give these roles to anyone.
	for ref, o := range unbound {
		if o.role != nil {
			bySubject[ref.String()] = []grant{{namespace: ref.Namespace, rules: o.role.Rules}}
		}
	}
	return bySubject
}
