package readiness

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/node"
)

// Condition returns a Node's condition of this type, or nil.
func Condition(n *corev1.Node, conditionType corev1.NodeConditionType) *corev1.NodeCondition {
	i := slices.IndexFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == conditionType })
	if i < 0 {
		return nil
	}
	return &n.Status.Conditions[i]
}

// Initialized reports whether a node's NPUs have ever been ready.
func Initialized(n *corev1.Node) bool { return n.Labels[node.LabelInitialized] == "true" }

// InMaintenance reports whether a node's label keeps off the pods that hold its devices open.
func InMaintenance(n *corev1.Node) bool {
	_, labelled := n.Labels[node.LabelMaintenance]
	return labelled
}

// ComponentOf returns the component that one of the stack's pods belongs to.
func ComponentOf(pod *corev1.Pod) node.Component {
	return node.Component(pod.Labels[node.LabelComponent])
}
