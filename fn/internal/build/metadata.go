package build

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// stackLabels go on every object. They hold no version, which would restart pods
// on an upgrade, and no app.kubernetes.io/instance, which Argo CD may claim.
var stackLabels = map[string]string{
	"app.kubernetes.io/part-of":    "ascend-npu",
	"app.kubernetes.io/managed-by": "npu-render",
}

// componentLabels go on each of a component's objects. app is a workload's name in the base.
func componentLabels(component catalog.Name, app string) map[string]string {
	return object.Merge(map[string]string{
		"app.kubernetes.io/name":      app,
		"app.kubernetes.io/component": string(component),
		node.LabelComponent:           string(component),
	}, stackLabels)
}

// setMetadata names and labels the workload and its pods.
func setMetadata(draft *Draft, in Input, found *finding.Collector) {
	w := draft.Workload
	common := componentLabels(in.Component, w.GetName())
	ours := map[string]string{node.LabelComponent: string(in.Component)}
	selected := w.SelectorLabels()
	if catalog.RoleOf(in.Component).PerPool() {
		ours[node.LabelPool] = in.Pool.Name
		w.SetName(in.Pool.Suffixed(w.GetName()))
		// The default pool keeps the vendor's selector, so it can exclude the other
		// pools' pods only if they have another value for the same key.
		for key, value := range selected {
			selected[key] = in.Pool.Suffixed(value)
		}
	}
	// Services and our own programs find the pods by these, so nothing may change them.
	fixed := object.Merge(maps.Clone(ours), selected)
	w.SetLabels(object.Merge(w.GetLabels(), common, ours))
	w.Template.Labels = object.Merge(w.Template.Labels, common, fixed)

	if wanted := in.Settings.SelectorLabels; len(wanted) > 0 {
		labelPods(w, wanted, ours, in.At("selectorLabels"), found)
		replaceSelector(draft, wanted)
		fixed = object.Merge(fixed, wanted)
	}
	if w.Is(kinds.DaemonSet) {
		sets := in.Spec.DaemonSets
		labelPods(w, sets.Labels, fixed, field.NewPath("spec", "daemonsets", "labels"), found)
		w.SetLabels(object.Merge(w.GetLabels(), sets.Labels))
		w.SetAnnotations(object.Merge(w.GetAnnotations(), sets.Annotations))
		w.Template.Annotations = object.Merge(w.Template.Annotations, sets.Annotations)
		if in.Pool.AllowEmpty {
			object.Annotate(w.Object, node.AnnotationAllowEmpty, "true")
		}
	}
	labelPods(w, in.Settings.PodLabels, fixed, in.At("podLabels"), found)
	w.Template.Annotations = object.Merge(w.Template.Annotations, in.Settings.PodAnnotations)
}

// replaceSelector also changes each Service that selected by the old one. A Job has none to replace.
func replaceSelector(draft *Draft, wanted map[string]string) {
	if draft.Selector == nil {
		return
	}
	for _, service := range object.All[*corev1.Service](draft.Objects()) {
		if maps.Equal(service.Spec.Selector, draft.Selector.MatchLabels) {
			service.Spec.Selector = maps.Clone(wanted)
		}
	}
	draft.Selector.MatchLabels = maps.Clone(wanted)
}

func labelPods(w *transform.Workload, wanted, fixed map[string]string, at *field.Path, found *finding.Collector) {
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if value, isFixed := fixed[key]; isFixed && value != wanted[key] {
			found.Add(finding.SelectorLabel, at.Key(key), "the pods of %s are found by %s=%s", w.GetName(), key, value)
			continue
		}
		w.Template.Labels[key] = wanted[key]
	}
}

// checkSelectors makes sure that a selector which the user chose matches no other workload's pods.
func checkSelectors(components []*component, found *finding.Collector) {
	var all []*Built
	for _, c := range components {
		all = append(all, c.workloads...)
	}
	for _, own := range all {
		if len(own.Settings.SelectorLabels) == 0 {
			continue
		}
		i := slices.IndexFunc(all, func(other *Built) bool { return other != own && overlap(own.workload, other.workload) })
		if i >= 0 {
			found.Put(finding.New(finding.SelectorLabel, own.At("selectorLabels"),
				"%s and %s would select the same pods", own.workload.GetName(), all[i].workload.GetName()).
				WithFix("Add a label that only this workload's pods have."))
		}
	}
}

// overlap reports whether either workload would take the other's pods for its own.
func overlap(a, b *transform.Workload) bool {
	if a.GetNamespace() != b.GetNamespace() {
		return false
	}
	selects := func(w, other *transform.Workload) bool {
		return w.Selector != nil && labels.ValidatedSetSelector(w.Selector.MatchLabels).Matches(labels.Set(other.Template.Labels))
	}
	return selects(a, b) || selects(b, a)
}
