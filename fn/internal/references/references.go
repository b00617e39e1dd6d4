// Package references follows the references between the rendered objects, and reports
// those that the patches have broken.
package references

import (
	"encoding/json"
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/patch"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// reference is one way in which an object depends on another.
type reference struct {
	// slot tells it from the object's other references, and stays the same through a patch.
	slot string
	// broken says what is missing. It is empty if the reference leads to a rendered object.
	broken string
}

// Check reports each reference that led to a rendered object before the patches, and no
// longer does. One that never did is to an object of the user's own.
func Check(before, after []object.Object, changes patch.Changes, found *finding.Collector) {
	if len(changes) == 0 {
		return
	}
	was, is := newIndex(before), newIndex(after)
	checkShared(before, is, changes, found)
	for _, original := range before {
		final := changes.Result(original)
		if final == nil {
			continue
		}
		held := map[string]bool{}
		for _, r := range was.referencesOf(original) {
			held[r.slot] = r.broken == ""
		}
		for _, r := range is.referencesOf(final) {
			if r.broken != "" && held[r.slot] {
				found.Add(finding.BrokenReference, blame(original, changes), "%s %s", kinds.IDOf(final), r.broken)
			}
		}
		if is.bindingsOf(final) < was.bindingsOf(original) {
			found.Add(finding.BrokenReference, blame(original, changes),
				"%s runs as an account that lacks some of its rendered roles", kinds.IDOf(final))
		}
	}
}

// checkShared reports each namespace or CRD that is gone. One is rendered only if something needs it.
func checkShared(before []object.Object, is index, changes patch.Changes, found *finding.Collector) {
	for _, o := range before {
		id := kinds.IDOf(o)
		if kind, _ := kinds.Find(id.GroupKind()); kind.Shared && !is.has[id] {
			found.Add(finding.BrokenReference, changes[o].At(), "the stack needs %s, which is not rendered", id)
		}
	}
}

// blame returns the last patch that reached the object, or else its component, or else any object.
func blame(o object.Object, changes patch.Changes) *field.Path {
	if change, changed := changes[o]; changed {
		return change.At()
	}
	component := o.GetLabels()[node.LabelComponent]
	return changes.Last(func(other object.Object) bool { return other.GetLabels()[node.LabelComponent] == component })
}

func (x index) referencesOf(o object.Object) []reference {
	namespace := o.GetNamespace()
	if workload, hasPods := kinds.WorkloadOf(o); hasPods {
		return x.ofPod(namespace, &workload.Template.Spec)
	}
	var all []reference
	for _, webhook := range kinds.WebhooksOf(o) {
		if service := webhook.Service; service != nil {
			all = append(all, x.named("webhook "+webhook.Name, kinds.Service, service.Namespace, service.Name))
		}
	}
	switch o := o.(type) {
	case *rbacv1.RoleBinding, *rbacv1.ClusterRoleBinding:
		role, accounts := binding(o)
		all = append(all, x.named("role", role.GroupKind(), role.Namespace, role.Name))
		for i, account := range accounts {
			all = append(all, x.named(fmt.Sprint("subject ", i), kinds.ServiceAccount, account.Namespace, account.Name))
		}
	case *admissionv1.ValidatingAdmissionPolicyBinding:
		all = append(all, x.named("policy", kinds.AdmissionPolicy, "", o.Spec.PolicyName))
	case *corev1.Service:
		selector := &metav1.LabelSelector{MatchLabels: o.Spec.Selector}
		all = append(all, x.toPods("selector", namespace, selector, ""))
		for _, port := range o.Spec.Ports {
			if port.TargetPort.Type == intstr.String {
				all = append(all, x.toPods("port "+port.Name, namespace, selector, port.TargetPort.StrVal))
			}
		}
	case *networkingv1.NetworkPolicy:
		all = append(all, x.toPods("selector", namespace, &o.Spec.PodSelector, ""))
	case *object.Opaque:
		all = append(all, x.ofMonitor(o)...)
	}
	return all
}

func (x index) ofPod(namespace string, pod *corev1.PodSpec) []reference {
	all := []reference{x.named("account", kinds.ServiceAccount, namespace, accountOf(namespace, pod).Name)}
	if class := pod.RuntimeClassName; class != nil {
		all = append(all, x.named("class", kinds.RuntimeClass, "", *class))
	} else {
		all = append(all, reference{"class", "no longer names its RuntimeClass"})
	}
	for _, volume := range pod.Volumes {
		if volume.ConfigMap != nil {
			all = append(all, x.named("volume "+volume.Name, kinds.ConfigMap, namespace, volume.ConfigMap.Name))
		}
	}
	return all
}

// ofMonitor follows a ServiceMonitor to its Service's ports, and a PodMonitor to its pods'.
func (x index) ofMonitor(o *object.Opaque) []reference {
	type endpoint struct{ Port string }
	var spec struct {
		Selector                       *metav1.LabelSelector
		Endpoints, PodMetricsEndpoints []endpoint
	}
	if json.Unmarshal(o.Spec, &spec) != nil {
		return nil
	}
	var all []reference
	for i, e := range spec.Endpoints {
		all = append(all, x.toService(fmt.Sprint("endpoint ", i), o.Namespace, spec.Selector, e.Port))
	}
	for i, e := range spec.PodMetricsEndpoints {
		all = append(all, x.toPods(fmt.Sprint("endpoint ", i), o.Namespace, spec.Selector, e.Port))
	}
	return all
}
