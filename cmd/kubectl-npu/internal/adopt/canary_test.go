package adopt

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

func TestAConfinedDaemonSetKeepsItsOwnAffinityAndRunsOnlyOnTheAllowedNodes(t *testing.T) {
	names := []string{"a", "b", "c", "in-maintenance"}
	own := &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "in-maintenance", Operator: corev1.NodeSelectorOpDoesNotExist}},
		}},
	}}}
	for count := range len(names) {
		allowed, barred := names[len(names)-count:], names[:len(names)-count]
		required := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: corev1.PodSpec{Affinity: onlyOn(own, allowed, barred)}})
		for _, name := range names {
			got, err := required.Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{name: ""}}})
			if want := slices.Contains(allowed, name) && name != "in-maintenance"; got != want || err != nil {
				t.Errorf("with %q allowed, it runs on %s: %t (%v)", allowed, name, got, err)
			}
		}
	}
}
