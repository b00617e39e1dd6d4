package component

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/node"
)

// stackLabels go on every object. They hold no version, which would restart pods
// on an upgrade, and no app.kubernetes.io/instance, which Argo CD may claim.
var stackLabels = map[string]string{
	"app.kubernetes.io/part-of":    "ascend-npu",
	"app.kubernetes.io/managed-by": "npu-render",
}

// metadata names and labels the workload, and labels the component's other objects.
func (b *build) metadata() {
	ours := map[string]string{node.LabelComponent: string(b.name)}
	common := object.Merge(map[string]string{"app.kubernetes.io/name": b.Object.GetName(), "app.kubernetes.io/component": string(b.name)}, stackLabels, ours)
	for _, o := range b.objects {
		o.SetLabels(object.Merge(o.GetLabels(), common))
	}
	if b.perPool {
		ours[node.LabelPool] = b.pool.Name
		b.Object.SetName(b.pool.Suffixed(b.Object.GetName()))
		// The default pool keeps the vendor's selector, so it can exclude the other
		// pools' pods only if they have another value for the same key.
		for key, value := range b.Selector.MatchLabels {
			b.Selector.MatchLabels[key] = b.pool.Suffixed(value)
		}
	}
	// Services and our own programs find the pods by these, so nothing may change them.
	fixed := object.Merge(maps.Clone(ours), b.Selector.MatchLabels)
	b.Object.SetLabels(object.Merge(b.Object.GetLabels(), ours))
	b.Template.Labels = object.Merge(b.Template.Labels, common, fixed)
	if wanted := b.settings.SelectorLabels; len(wanted) > 0 {
		b.selectBy(wanted, ours)
		fixed = object.Merge(fixed, wanted)
	}
	if sets := b.spec.DaemonSets; b.isDaemonSet() {
		b.labelPods(sets.Labels, fixed, field.NewPath("spec", "daemonsets", "labels"))
		b.Object.SetLabels(object.Merge(b.Object.GetLabels(), sets.Labels))
		b.Object.SetAnnotations(object.Merge(b.Object.GetAnnotations(), sets.Annotations))
		b.Template.Annotations = object.Merge(b.Template.Annotations, sets.Annotations)
	}
	b.labelPods(b.settings.PodLabels, fixed, b.at("podLabels"))
	b.Template.Annotations = object.Merge(b.Template.Annotations, b.settings.PodAnnotations)
}

// selectBy replaces the selector. A Service that selected by the old one follows.
func (b *build) selectBy(wanted, ours map[string]string) {
	b.labelPods(wanted, ours, b.at("selectorLabels"))
	for _, service := range object.All[*corev1.Service](b.objects) {
		if maps.Equal(service.Spec.Selector, b.Selector.MatchLabels) {
			service.Spec.Selector = maps.Clone(wanted)
		}
	}
	b.Selector.MatchLabels = maps.Clone(wanted)
}

func (b *build) labelPods(wanted, fixed map[string]string, at *field.Path) {
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if value, isFixed := fixed[key]; isFixed && value != wanted[key] {
			b.found.Add(finding.SelectorLabel, at.Key(key), "the pods of %s are found by %s=%s", b.Object.GetName(), key, value)
			continue
		}
		b.Template.Labels[key] = wanted[key]
	}
}

// checkSelectors makes sure that a selector which the user chose matches no other workload's pods.
func (s *Stack) checkSelectors() {
	for _, b := range s.builds {
		if len(b.settings.SelectorLabels) == 0 {
			continue
		}
		own := labels.SelectorFromValidatedSet(b.Selector.MatchLabels)
		for _, other := range s.builds {
			theirs := labels.ValidatedSetSelector(other.Selector.MatchLabels)
			if other != b && other.Object.GetNamespace() == b.Object.GetNamespace() &&
				(own.Matches(labels.Set(other.Template.Labels)) || theirs.Matches(labels.Set(b.Template.Labels))) {
				s.found.Put(finding.New(finding.SelectorLabel, b.at("selectorLabels"), "%s and %s would select the same pods", b.Object.GetName(), other.Object.GetName()).
					WithFix("Add a label that only this workload's pods have."))
				break
			}
		}
	}
}
