package status

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
)

// Survey gives the rows of a report to a command that has read the stack and the pods itself.
type Survey struct{ seen *observed }

// NewSurvey reads what MindCluster has published about some nodes of a stack.
func NewSurvey(ctx context.Context, client *kube.Client, live stack.Stack, nodes ...stack.Node) (Survey, error) {
	live.Nodes = nodes
	only := ""
	if len(nodes) == 1 {
		only = nodes[0].Name
	}
	seen := observe(&live, time.Now())
	return Survey{seen}, seen.read(ctx, client, only)
}

// Row returns the row of one of the nodes, with those jobs on it. It may be called once for each.
func (s Survey) Row(n stack.Node, jobs []*corev1.Pod) Node {
	for _, pod := range jobs {
		s.seen.addClaim(pod)
	}
	return s.seen.node(n, new(problems))
}

// Idle lists the ids of the cards that a pod can get, if it tolerates the node's cordon and gate.
// A card that is only counted has its place in the list as its id.
func (n Node) Idle() (ids []int) {
	for i, card := range n.Devices {
		switch {
		case !card.Open():
		case card.Name == "":
			ids = append(ids, i)
		default:
			ids = append(ids, card.number)
		}
	}
	return ids
}
