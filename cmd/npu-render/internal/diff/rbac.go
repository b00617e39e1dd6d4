package diff

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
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

// grant is one verb on one resource.
type grant struct {
	namespace, group, resource, name, verb string
	// opaque marks a URL path or a foreign role, which no wildcard on resources covers.
	opaque bool
}

// foreignRole is the verb of a binding to a role whose rules cannot be seen.
const foreignRole = "every right of"

func (g grant) covers(other grant) bool {
	matches := func(a, b string) bool { return a == b || a == rbacv1.ResourceAll }
	return g.opaque == other.opaque && (g.namespace == "" || g.namespace == other.namespace) && (g.name == "" || g.name == other.name) &&
		matches(g.group, other.group) && matches(g.resource, other.resource) && matches(g.verb, other.verb)
}

func (g grant) target() string {
	target := g.resource
	if resource, part, _ := strings.Cut(g.resource, "/"); g.group != "" {
		target = strings.TrimSuffix(resource+"."+g.group+"/"+part, "/")
	}
	if g.name != "" {
		target += " named " + g.name
	}
	return target
}

// addedPermissions compares what subjects may do, so moving a rule to another
// role adds nothing, and binding an old role to a new subject does.
func addedPermissions(before, after side) []Permission {
	type key struct{ subject, namespace, resource string }
	verbs, had := map[key][]string{}, before.grants()
	for subject, grants := range after.grants() {
		for _, g := range grants {
			if !slices.ContainsFunc(had[subject], func(old grant) bool { return old.covers(g) }) {
				at := key{subject, g.namespace, g.target()}
				verbs[at] = append(verbs[at], g.verb)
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
		ref := Ref{Group: rbacv1.GroupName, Kind: o.binding.RoleRef.Kind, Name: o.binding.RoleRef.Name}
		if ref.Kind == "Role" {
			ref.Namespace = o.ref.Namespace
		}
		delete(unbound, ref)
		grants := []grant{{namespace: o.ref.Namespace, resource: ref.String(), verb: foreignRole, opaque: true}}
		if role := s[ref]; role != nil && role.role != nil {
			grants = expand(role.role.Rules, o.ref.Namespace)
		}
		for _, subject := range o.binding.Subjects {
			if subject.Kind == rbacv1.ServiceAccountKind {
				subject.Namespace = cmp.Or(subject.Namespace, o.ref.Namespace)
			}
			name := Ref{Kind: subject.Kind, Namespace: subject.Namespace, Name: subject.Name}.String()
			bySubject[name] = append(bySubject[name], grants...)
		}
	}
	// A binding elsewhere, or aggregation, can give these roles to anyone.
	for ref, o := range unbound {
		if o.role != nil {
			bySubject[ref.String()] = expand(o.role.Rules, ref.Namespace)
		}
	}
	return bySubject
}

func expand(rules []rbacv1.PolicyRule, namespace string) []grant {
	var grants []grant
	for _, rule := range rules {
		names := rule.ResourceNames
		if len(names) == 0 {
			names = []string{""}
		}
		for _, verb := range rule.Verbs {
			for _, path := range rule.NonResourceURLs {
				grants = append(grants, grant{resource: path, verb: verb, opaque: true})
			}
			for _, group := range rule.APIGroups {
				for _, resource := range rule.Resources {
					for _, name := range names {
						grants = append(grants, grant{namespace: namespace, group: group, resource: resource, name: name, verb: verb})
					}
				}
			}
		}
	}
	return grants
}
