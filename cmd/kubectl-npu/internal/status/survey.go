package status

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
)

// Survey gives the rows of a report to a command that reads the nodes and their pods itself. It may be used concurrently.
type Survey struct {
	live      stack.Stack
	published published
}

// NewSurvey reads what MindCluster has published about the nodes.
func NewSurvey(ctx context.Context, client *kube.Client, live *stack.Stack) (*Survey, error) {
	s := &Survey{*live, newPublished()}
	return s, s.published.read(ctx, client, "")
}

// Row returns the row of a node that has those jobs.
func (s *Survey) Row(n stack.Node, jobs []*corev1.Pod) Node {
	oneNode := s.live
	oneNode.Nodes = []stack.Node{n}
	seen := observe(&oneNode, time.Now())
	seen.published = s.published
	for _, pod := range jobs {
		seen.addUsage(pod)
	}
	return seen.node(n, new(problems))
}

// Idle lists the ids of the uncut cards that a pod can get, if it tolerates the node's cordon and gate.
// A card that is only counted has its place in the list as its id.
func (n Node) Idle() (ids []int) {
	for i, card := range n.Devices {
		switch {
		case !card.Open(), card.Cause == CodeCardsUnaccounted, card.cut:
		case card.Name == "":
			ids = append(ids, i)
		default:
			ids = append(ids, card.number)
		}
	}
	return ids
}
