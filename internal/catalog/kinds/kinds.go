// Package kinds describes each kind of object that the renderer can make, once, for
// all the programs: its Go type, its place in the order, its pods, and what an update
// may not change.
package kinds

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is one kind of object.
type Kind struct {
	schema.GroupKind
	// New returns an empty object of the kind's Go type. It is nil for a kind whose
	// type would be a heavy import; only the metadata of such an object is checked.
	New func() Object
	// Immutable lists the fields that the API server does not let an update change.
	Immutable []string
	// NeverPruned marks a kind whose deletion takes users' objects or pods with it.
	NeverPruned bool
	// Shared marks a kind whose objects belong to no one component.
	Shared bool
	// HoldsOthersSettings marks a kind that other people write to as well, such as a
	// namespace's labels or an account's pull secrets. It is never replaced whole.
	HoldsOthersSettings bool
	// OnlyForDRA marks a kind that no other section renders, so that a user who has no DRA needs no right to it.
	OnlyForDRA bool
	// pods is set for a kind that has a pod template.
	pods func(Object) Workload
}

// The kinds that some program treats in a way of its own.
var (
	Namespace          = schema.GroupKind{Kind: "Namespace"}
	CRD                = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	ServiceAccount     = schema.GroupKind{Kind: "ServiceAccount"}
	ClusterRole        = schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRole"}
	ClusterRoleBinding = schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRoleBinding"}
	Role               = schema.GroupKind{Group: rbacv1.GroupName, Kind: "Role"}
	RoleBinding        = schema.GroupKind{Group: rbacv1.GroupName, Kind: "RoleBinding"}
	RuntimeClass       = schema.GroupKind{Group: nodev1.GroupName, Kind: "RuntimeClass"}
	ConfigMap          = schema.GroupKind{Kind: "ConfigMap"}
	Service            = schema.GroupKind{Kind: "Service"}
	DaemonSet          = schema.GroupKind{Group: appsv1.GroupName, Kind: "DaemonSet"}
	Deployment         = schema.GroupKind{Group: appsv1.GroupName, Kind: "Deployment"}
	Job                = schema.GroupKind{Group: batchv1.GroupName, Kind: "Job"}

	AdmissionPolicy        = schema.GroupKind{Group: admissionv1.GroupName, Kind: "ValidatingAdmissionPolicy"}
	admissionPolicyBinding = schema.GroupKind{Group: admissionv1.GroupName, Kind: "ValidatingAdmissionPolicyBinding"}
	MutatingWebhook        = schema.GroupKind{Group: admissionv1.GroupName, Kind: "MutatingWebhookConfiguration"}
	ValidatingWebhook      = schema.GroupKind{Group: admissionv1.GroupName, Kind: "ValidatingWebhookConfiguration"}

	DeviceClass = schema.GroupKind{Group: "resource.k8s.io", Kind: "DeviceClass"}
	Certificate = schema.GroupKind{Group: "cert-manager.io", Kind: "Certificate"}
)

const monitoring = "monitoring.coreos.com"

// all is in the order in which objects can be applied.
var all = []Kind{
	{GroupKind: Namespace, New: typed[corev1.Namespace], NeverPruned: true, Shared: true, HoldsOthersSettings: true},
	{GroupKind: CRD, Immutable: []string{"spec.scope", "spec.names.kind"}, NeverPruned: true, Shared: true},
	{GroupKind: ServiceAccount, New: typed[corev1.ServiceAccount], HoldsOthersSettings: true},
	{GroupKind: ClusterRole, New: typed[rbacv1.ClusterRole]},
	{GroupKind: ClusterRoleBinding, New: typed[rbacv1.ClusterRoleBinding], Immutable: []string{"roleRef"}},
	{GroupKind: Role, New: typed[rbacv1.Role]},
	{GroupKind: RoleBinding, New: typed[rbacv1.RoleBinding], Immutable: []string{"roleRef"}},
	{GroupKind: AdmissionPolicy, New: typed[admissionv1.ValidatingAdmissionPolicy]},
	{GroupKind: admissionPolicyBinding, New: typed[admissionv1.ValidatingAdmissionPolicyBinding]},
	{GroupKind: RuntimeClass, New: typed[nodev1.RuntimeClass], Immutable: []string{"handler"}, NeverPruned: true},
	{GroupKind: DeviceClass, OnlyForDRA: true},
	{GroupKind: Certificate, OnlyForDRA: true},
	{GroupKind: ConfigMap, New: typed[corev1.ConfigMap]},
	{GroupKind: Service, New: typed[corev1.Service]},
	{GroupKind: in(networkingv1.GroupName, "NetworkPolicy"), New: typed[networkingv1.NetworkPolicy]},
	{
		GroupKind: DaemonSet, New: typed[appsv1.DaemonSet], Immutable: []string{"spec.selector"},
		pods: podsOf(func(d *appsv1.DaemonSet) Workload { return Workload{d, d.Spec.Selector, &d.Spec.Template} }),
	},
	{
		GroupKind: Deployment, New: typed[appsv1.Deployment], Immutable: []string{"spec.selector"},
		pods: podsOf(func(d *appsv1.Deployment) Workload { return Workload{d, d.Spec.Selector, &d.Spec.Template} }),
	},
	{
		GroupKind: Job, New: typed[batchv1.Job],
		Immutable: []string{"spec.selector", "spec.template", "spec.completions", "spec.completionMode"},
		pods:      podsOf(func(j *batchv1.Job) Workload { return Workload{j, j.Spec.Selector, &j.Spec.Template} }),
	},
	{GroupKind: MutatingWebhook, New: typed[admissionv1.MutatingWebhookConfiguration]},
	{GroupKind: ValidatingWebhook, New: typed[admissionv1.ValidatingWebhookConfiguration]},
	{GroupKind: in(monitoring, "ServiceMonitor")},
	{GroupKind: in(monitoring, "PodMonitor")},
	{GroupKind: in(monitoring, "PrometheusRule")},
}

func in(group, kind string) schema.GroupKind { return schema.GroupKind{Group: group, Kind: kind} }

// typed is Kind.New for the Go type T.
func typed[T any, P interface {
	*T
	Object
}]() Object {
	return P(new(T))
}

// Order returns a kind's place in the order of applying, or -1 for an unknown kind.
func Order(kind schema.GroupKind) int {
	return slices.IndexFunc(all, func(k Kind) bool { return k.GroupKind == kind })
}

// Find returns a kind. For an unknown one it returns false, and a Kind of which
// nothing else is known.
func Find(kind schema.GroupKind) (Kind, bool) {
	if i := Order(kind); i >= 0 {
		return all[i], true
	}
	return Kind{GroupKind: kind}, false
}
