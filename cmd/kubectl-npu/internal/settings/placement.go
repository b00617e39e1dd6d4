package settings

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
)

func comparePlacement(pair Pair) []Difference {
	selectors := lostIn(NodeSelector, pair, func(s *Side) []setting { return fromMap(s.Pod.NodeSelector) })
	if !pair.Live.IsOurs() && catalog.RoleOf(pair.Live.Component()).PerPool() {
		// The pool label takes the place of those that only say what hardware a node has.
		selectors = slices.DeleteFunc(selectors, func(d Difference) bool { return slices.Contains(ascend.PresenceLabels(), d.Name) })
	}
	differences := slices.Concat(selectors, hidden(lostIn(Toleration, pair, tolerations)))
	if beyond := pair.AffinityBeyond(); beyond != nil {
		differences = append(differences, Difference{Kind: Affinity, Was: asJSON(beyond)})
	}
	return differences
}

func tolerations(s *Side) []setting {
	var settings []setting
	for _, toleration := range s.Pod.Tolerations {
		settings = append(settings, setting{name: TolerationName(toleration)})
	}
	return settings
}

// TolerationName is the Name of a toleration's Difference.
func TolerationName(toleration corev1.Toleration) string {
	if toleration.Operator == corev1.TolerationOpEqual {
		toleration.Operator = ""
	}
	return asJSON(toleration)
}

// AffinityBeyond returns what the live affinity asks and the rendered one does not, or nil.
func (p Pair) AffinityBeyond() *corev1.Affinity {
	was, now := cmp.Or(p.Live.Pod.Affinity, &corev1.Affinity{}), cmp.Or(p.Rendered.Pod.Affinity, &corev1.Affinity{})
	nodesWas, nodesNow := cmp.Or(was.NodeAffinity, &corev1.NodeAffinity{}), cmp.Or(now.NodeAffinity, &corev1.NodeAffinity{})
	nodes := corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: requiredBeyond(
			nodesWas.RequiredDuringSchedulingIgnoredDuringExecution, nodesNow.RequiredDuringSchedulingIgnoredDuringExecution),
		PreferredDuringSchedulingIgnoredDuringExecution: without(
			nodesWas.PreferredDuringSchedulingIgnoredDuringExecution, nodesNow.PreferredDuringSchedulingIgnoredDuringExecution),
	}
	var beyond corev1.Affinity
	if !equality.Semantic.DeepEqual(nodes, corev1.NodeAffinity{}) {
		beyond.NodeAffinity = &nodes
	}
	if !equality.Semantic.DeepEqual(was.PodAffinity, now.PodAffinity) {
		beyond.PodAffinity = was.PodAffinity
	}
	avoided, avoidedNow := *cmp.Or(was.PodAntiAffinity, &corev1.PodAntiAffinity{}), cmp.Or(now.PodAntiAffinity, &corev1.PodAntiAffinity{})
	avoided.RequiredDuringSchedulingIgnoredDuringExecution = without(
		avoided.RequiredDuringSchedulingIgnoredDuringExecution, avoidedNow.RequiredDuringSchedulingIgnoredDuringExecution)
	avoided.PreferredDuringSchedulingIgnoredDuringExecution = without(
		avoided.PreferredDuringSchedulingIgnoredDuringExecution, avoidedNow.PreferredDuringSchedulingIgnoredDuringExecution)
	if !equality.Semantic.DeepEqual(avoided, corev1.PodAntiAffinity{}) {
		beyond.PodAntiAffinity = &avoided
	}
	if beyond == (corev1.Affinity{}) {
		return nil
	}
	return &beyond
}

// requiredBeyond returns nil if the rendered selector admits no node that the live one refuses. Terms are alternatives.
func requiredBeyond(live, rendered *corev1.NodeSelector) *corev1.NodeSelector {
	if live == nil || rendered == nil {
		return live
	}
	admitsMore := func(now corev1.NodeSelectorTerm) bool {
		return !slices.ContainsFunc(live.NodeSelectorTerms, func(was corev1.NodeSelectorTerm) bool {
			return len(without(was.MatchExpressions, now.MatchExpressions))+len(without(was.MatchFields, now.MatchFields)) == 0
		})
	}
	if !slices.ContainsFunc(rendered.NodeSelectorTerms, admitsMore) {
		return nil
	}
	beyond := live.DeepCopy()
	if len(rendered.NodeSelectorTerms) == 1 {
		for i, term := range beyond.NodeSelectorTerms {
			beyond.NodeSelectorTerms[i].MatchExpressions = without(term.MatchExpressions, rendered.NodeSelectorTerms[0].MatchExpressions)
		}
	}
	return beyond
}

func without[T any](items, others []T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		return slices.ContainsFunc(others, func(other T) bool { return equality.Semantic.DeepEqual(item, other) })
	})
}
