package agent

import (
	"cmp"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
)

const ownNamespace = "npu"

func countsAsTheStacks(component catalog.Name, namespace string, phase corev1.PodPhase) bool {
	pod := &corev1.Pod{Status: corev1.PodStatus{Phase: phase}}
	pod.Namespace, pod.Labels = namespace, map[string]string{node.LabelComponent: string(component), node.LabelPool: "a"}
	return len(stackPods(node.Config{Namespace: ownNamespace}, []*corev1.Pod{pod})) == 1
}

func TestThePodsOfEveryNodeComponentAreTheStacksUntilTheyEnd(t *testing.T) {
	for _, component := range catalog.All() {
		if component.Role == catalog.Service {
			continue
		}
		namespace := cmp.Or(component.Namespace, ownNamespace)
		if !countsAsTheStacks(component.Name, namespace, corev1.PodRunning) {
			t.Errorf("%s: a running pod in %s does not count", component.Name, namespace)
		}
		for _, phase := range []corev1.PodPhase{corev1.PodSucceeded, corev1.PodFailed} {
			if countsAsTheStacks(component.Name, namespace, phase) {
				t.Errorf("%s: a pod counts in phase %s", component.Name, phase)
			}
		}
		if countsAsTheStacks(component.Name, "tenant", corev1.PodRunning) {
			t.Errorf("%s: a tenant's pod with its labels counts", component.Name)
		}
	}
}

func TestThePodOfANewerRenderersComponentCountsInAKnownNamespace(t *testing.T) {
	if !countsAsTheStacks("newer", ascend.Namespace, corev1.PodRunning) {
		t.Error("it does not count")
	}
}
