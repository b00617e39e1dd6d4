package status

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/internal/glossary"
	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
)

// blockage is what keeps a pod from becoming ready, where that lies with its node and waiting does not end it.
type blockage struct {
	state         State
	cause         stack.Cause
	message, next string
	// reported is true if the node has an error of its own for it.
	reported bool
}

// blockageOf returns nil if nothing on the pod's node holds it up.
func (o *observed) blockageOf(pod *corev1.Pod) *blockage {
	n, isNPUNode := o.npuNodes[pod.Spec.NodeName]
	switch {
	case !isNPUNode:
		return nil
	case !n.Up():
		return &blockage{state: Pending, cause: stack.NodeBlocked, message: "the node is not Ready", reported: true}
	case n.Reason() == node.ReasonLayoutNotReady && stack.ComponentOf(pod) == node.DevicePlugin:
		return &blockage{state: Pending, cause: stack.NodeBlocked, message: "it waits for the node's layout", reported: true}
	}
	condition := n.Condition(node.ConditionReady)
	for _, step := range unfinishedSteps(n) {
		nodeWaits := condition != nil && condition.Status == corev1.ConditionFalse && condition.Reason == string(step.reason)
		b := &blockage{state: Pending, cause: stack.NodeBlocked, message: step.describe(), reported: nodeWaits}
		switch {
		case step.component == catalog.Sharing && stack.ComponentOf(pod) != catalog.Sharing:
			// Only the device plugin waits for a layout.
		case !step.stuck() && nodeWaits:
			// Whatever else waits on this node waits for work that is under way.
			return nil
		case !step.stuck():
		case step.component == stack.ComponentOf(pod):
			b.cause, b.next = stack.SetupBlocked, strings.ReplaceAll(step.next(), glossary.Pod, "-n "+pod.Namespace+" "+pod.Name)
			b.next = strings.ReplaceAll(b.next, glossary.Node, n.Name)
			if step.failed() {
				b.state, b.cause = Failed, stack.SetupFailed
			}
			return b
		case nodeWaits && needsSetup(stack.ComponentOf(pod)):
			return b
		}
	}
	return nil
}

// waitsForNode is true for a pod whose trouble is a symptom, such as one that crashes where the driver has failed.
// An image that cannot be pulled is none.
func (o *observed) waitsForNode(pod *corev1.Pod) bool {
	if trouble := stack.TroubleOf(pod); trouble != nil && trouble.Cause == stack.ImagePull {
		return false
	}
	b := o.blockageOf(pod)
	return b != nil && b.cause == stack.NodeBlocked
}

// needsSetup is false for the components that start on a node before its driver and runtime are there.
func needsSetup(component node.Component) bool {
	return component != node.Agent && component != node.Driver
}

// blockedHealth explains a workload by its nodes. It fails if a step is stuck on none of them and some pod is merely starting.
func (o *observed) blockedHealth(pods []*corev1.Pod) (Health, bool) {
	var worst *blockage
	nodes, allReported := map[stack.Cause][]string{}, true
	for _, pod := range pods {
		b := o.blockageOf(pod)
		allReported = allReported && b != nil && b.reported
		if b == nil {
			continue
		}
		nodes[b.cause] = append(nodes[b.cause], pod.Spec.NodeName)
		if worst == nil || b.graverThan(worst) {
			worst = b
		}
	}
	if worst == nil {
		return Health{}, false
	}
	message := fmt.Sprintf("%s (on %s)", worst.message, words.Some(nodes[worst.cause]))
	health := Health{State: worst.state, Cause: worst.cause, Message: message, next: worst.next, reportedByNodes: allReported}
	return health, allReported || worst.cause != stack.NodeBlocked
}

func (b *blockage) graverThan(other *blockage) bool {
	if b.state != other.state {
		return b.state.worseThan(other.state)
	}
	return other.cause == stack.NodeBlocked && b.cause != stack.NodeBlocked
}
