package stack

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
)

// AgentLabels lists the keys of the Node labels that only the agent writes. It may write the presence labels too.
func AgentLabels() []string { return []string{node.LabelPool, node.LabelInitialized, node.LabelPlugin} }

// agentAnnotations lists the keys of the Node annotations that the agent writes.
func agentAnnotations() []string {
	return []string{
		node.AnnotationEndpoint, node.AnnotationEndpointSource, node.AnnotationReport, node.AnnotationPoolHash, node.AnnotationOwned,
	}
}

// Owned returns the list of what the agent wrote on a Node. The node can write that list, so labels and
// annotations that no agent writes are left out. The taint is only a claim: compare it with the policy's.
func Owned(n *corev1.Node) (node.Owned, error) {
	owned, err := claimed(n)
	maps.DeleteFunc(owned.Labels, func(key, _ string) bool { return !isAgentLabel(key) })
	owned.Annotations = slices.DeleteFunc(owned.Annotations, func(key string) bool { return !isAgentAnnotation(key) })
	return owned, err
}

// FalseClaims names what Owned leaves out.
func FalseClaims(n *corev1.Node) (names []string) {
	owned, _ := claimed(n) // A list that cannot be read claims nothing.
	for _, key := range slices.Sorted(maps.Keys(owned.Labels)) {
		if !isAgentLabel(key) {
			names = append(names, "label "+key)
		}
	}
	for _, key := range owned.Annotations {
		if !isAgentAnnotation(key) {
			names = append(names, "annotation "+key)
		}
	}
	return names
}

func claimed(n *corev1.Node) (node.Owned, error) {
	var owned node.Owned
	if text, listed := n.Annotations[node.AnnotationOwned]; listed {
		if err := json.Unmarshal([]byte(text), &owned); err != nil {
			return node.Owned{}, fmt.Errorf("annotation %s cannot be read: %w", node.AnnotationOwned, err)
		}
	}
	return owned, nil
}

func isAgentLabel(key string) bool {
	return slices.Contains(slices.Concat(AgentLabels(), ascend.PresenceLabels(), []string{ascend.LabelVNPU, sharing.SoftLabel}), key)
}

func isAgentAnnotation(key string) bool { return slices.Contains(agentAnnotations(), key) }
