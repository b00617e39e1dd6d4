package adopt

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
)

// daemonSetsInTransit returns the rendered DaemonSets that are written before the nodes move.
func (a *adopter) daemonSetsInTransit() []*kube.Object {
	return slices.DeleteFunc(a.pending(a.onNodes), func(object *kube.Object) bool { return !isDaemonSet(object) })
}

// waitsForCanary says whether a component starts on no further node until the canary has moved: one that changes
// hosts, or a new one. A device plugin that is handed over must go on replacing any old pod that ends.
func (a *adopter) waitsForCanary(component node.Component) bool {
	hasOldPods := slices.ContainsFunc(a.oldPods, func(pod oldPod) bool { return pod.component == component })
	return catalog.RoleOf(component) == catalog.Installer || !hasOldPods
}

// startDaemonSets lets them make pods. A DaemonSet makes one at once on each node that has none, so until the canary
// has moved, those that wait for it are kept off such nodes.
func (a *adopter) startDaemonSets(ctx context.Context, o order) error {
	daemonSets := a.daemonSetsInTransit()
	if len(o.first) == 0 && !a.CanaryOnly {
		return a.writeAll(ctx, daemonSets, inTransit)
	}
	nodes, err := a.client.Nodes(ctx)
	if err != nil {
		return err
	}
	for i, daemonSet := range daemonSets {
		if !a.waitsForCanary(stack.ComponentOf(daemonSet)) {
			continue
		}
		if daemonSets[i], err = a.confined(ctx, daemonSet, nodes, o.first); err != nil {
			return err
		}
	}
	return a.writeAll(ctx, daemonSets, inTransit)
}

// confined returns a DaemonSet that runs only on the first nodes, and on those that have a pod of its component.
func (a *adopter) confined(ctx context.Context, daemonSet *kube.Object, nodes []*corev1.Node, first []string) (*kube.Object, error) {
	workloads, err := stack.DecodeWorkloads(daemonSet)
	if err != nil {
		return nil, err
	}
	w, hasPod := workloads[0], map[string]bool{}
	ofComponent := metav1.ListOptions{LabelSelector: node.LabelComponent + "=" + string(w.Component())}
	err = kube.Each(ctx, a.client.CoreV1().Pods(w.GetNamespace()).List, ofComponent, func(pod *corev1.Pod) {
		hasPod[pod.Spec.NodeName] = true
	})
	if err != nil {
		return nil, err
	}
	var allowed, barred []string
	for _, n := range nodes {
		switch {
		case hasPod[n.Name] || slices.Contains(first, n.Name):
			allowed = append(allowed, n.Name)
		case w.RunsOn(n):
			barred = append(barred, n.Name)
		}
	}
	// Any change to the template restarts the canary's pod once more, when it is taken back.
	if len(barred) == 0 && len(allowed) > 0 {
		return daemonSet, nil
	}
	affinity, err := runtime.DefaultUnstructuredConverter.ToUnstructured(onlyOn(w.Template.Spec.Affinity, allowed, barred))
	if err != nil {
		return nil, err
	}
	confined := daemonSet.DeepCopy()
	return confined, unstructured.SetNestedMap(confined.Object, affinity, "spec", "template", "spec", "affinity")
}

// onlyOn narrows an affinity to the allowed nodes, or keeps it from the barred ones if those are fewer.
// A requirement on a field takes one value, so each node needs its own.
func onlyOn(affinity *corev1.Affinity, allowed, barred []string) *corev1.Affinity {
	named := func(operator corev1.NodeSelectorOperator, name string) corev1.NodeSelectorRequirement {
		return corev1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: operator, Values: []string{name}}
	}
	var alternatives [][]corev1.NodeSelectorRequirement
	switch {
	case len(allowed) == 0:
		alternatives = append(alternatives, []corev1.NodeSelectorRequirement{named(corev1.NodeSelectorOpIn, stack.HoldAccount)})
	case len(allowed) <= len(barred):
		for _, name := range allowed {
			alternatives = append(alternatives, []corev1.NodeSelectorRequirement{named(corev1.NodeSelectorOpIn, name)})
		}
	default:
		alternatives = [][]corev1.NodeSelectorRequirement{nil}
		for _, name := range barred {
			alternatives[0] = append(alternatives[0], named(corev1.NodeSelectorOpNotIn, name))
		}
	}

	narrowed := &corev1.Affinity{}
	if affinity != nil {
		narrowed = affinity.DeepCopy()
	}
	if narrowed.NodeAffinity == nil {
		narrowed.NodeAffinity = &corev1.NodeAffinity{}
	}
	terms := []corev1.NodeSelectorTerm{{}}
	if required := narrowed.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		terms = required.NodeSelectorTerms
	}
	both := &corev1.NodeSelector{}
	for _, term := range terms {
		for _, fields := range alternatives {
			both.NodeSelectorTerms = append(both.NodeSelectorTerms,
				corev1.NodeSelectorTerm{MatchExpressions: term.MatchExpressions, MatchFields: slices.Concat(term.MatchFields, fields)})
		}
	}
	narrowed.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = both
	return narrowed
}

// addRelease ends what startDaemonSets began.
func (a *adopter) addRelease(o order) {
	waiting := slices.DeleteFunc(a.daemonSetsInTransit(), func(d *kube.Object) bool { return !a.waitsForCanary(stack.ComponentOf(d)) })
	if len(o.first) == 0 || len(waiting) == 0 {
		return
	}
	const text = "Let the installers and the new DaemonSets start on the other nodes, where no old pod stands in for them."
	a.plan.Add(text, nil, func(ctx context.Context, _ *plan.Progress) error { return a.writeAll(ctx, waiting, inTransit) })
}
