package status

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/internal/glossary"
	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
)

// CollectFor is Collect for a stack that has been read. It shows visit every pod that takes room on a node.
func CollectFor(ctx context.Context, client *kube.Client, live *stack.Stack, visit func(*corev1.Pod)) (*Report, error) {
	seen := observe(live, time.Now())
	var group errgroup.Group
	group.Go(func() error { return seen.readPods(ctx, client) })
	group.Go(func() error { return seen.read(ctx, client, "") })
	group.Go(func() error {
		return client.EachRunningPod(ctx, func(pod *corev1.Pod) {
			seen.addUsage(pod)
			visit(pod)
		})
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	report := seen.report("", nil)
	for i, n := range report.Nodes {
		own := seen.byNode[n.Name]
		isAbsent := own.devices == nil && len(own.unreadable) == 0 && !seen.forbidden
		report.Nodes[i].unpublished = isAbsent && !seen.schedulingOf(n.Pool).viaClusterD
	}
	return report, nil
}

// Unpublished reports whether the scheduler reads the device plugin's own ConfigMap, and the node has none.
// Only CollectFor finds that out.
func (n Node) Unpublished() bool { return n.unpublished }

// Holders names the jobs that hold the node's cards, as in "ml/train".
func (n Node) Holders() []string {
	var names []string
	for _, held := range n.holdings {
		names = append(names, held.owner.namespace+"/"+held.owner.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Number is the card's physical id. It means nothing for a card without a name.
func (c Card) Number() int { return c.number }

// Open reports whether the card works and is idle, so that only its node's taints or counts keep a pod from it.
func (c Card) Open() bool {
	return c.State == Free || slices.Contains([]Code{CodeCordoned, CodeGated, CodeCardsUnaccounted}, c.Cause)
}

// Room returns how many cores or percent each working card has left. It is nil unless the node
// offers those, and every pod says which card it has.
func (n Node) Room() []int { return slices.Clone(n.room) }

// Loss is the cards that a node cannot give to a job for one cause, other than that they are in use.
type Loss struct {
	Code  Code
	Cards int
	// Message is a clause that names the cards.
	Message, Next string
}

// Losses groups those cards by their cause. needsLinks adds the cards that only lack their network link.
func (n Node) Losses(needsLinks bool) []Loss {
	cards := slices.Clone(n.Devices)
	var causes []Code
	for i, card := range cards {
		works := card.usable() || card.Open()
		switch {
		case works && needsLinks && card.LinkDown:
			cards[i].Cause = Code(node.ReasonNetworkNotReady)
		case works:
			cards[i].Cause = ""
		}
		if cause := cards[i].Cause; cause != "" && !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
	}
	losses := make([]Loss, len(causes))
	for i, cause := range causes {
		losses[i] = n.loss(cause, cards.withCause(cause))
	}
	return losses
}

func (n Node) loss(cause Code, cards cardList) Loss {
	loss := Loss{Code: cause, Cards: len(cards), Next: cause.NextOn(n.Name)}
	const mostNamed = 3
	named := cards.describe()
	if len(cards) > mostNamed {
		named = words.Count(len(cards), "card")
	}
	are := func(state string) string {
		if len(cards) == 1 {
			return named + " is " + state
		}
		return named + " are " + state
	}
	switch cause {
	case Code(node.ReasonNetworkNotReady):
		loss.Message, loss.Next = "the link is down on "+named, glossary.CheckPort
	case Code(node.ReasonDevicesUnhealthy):
		loss.Message = are("faulty")
		if !slices.ContainsFunc(cards, func(c Card) bool { return c.Level != deviceinfo.LevelManuallySeparate }) {
			loss.Message = are("isolated")
		}
		_, next := cards.advice()
		loss.Next = cmp.Or(strings.ReplaceAll(next, glossary.Node, n.Name), loss.Next)
	case Code(node.ReasonDevicesMissing):
		loss.Message = are("missing")
	case codeCardsIsolated:
		loss.Message = are("isolated")
	case codeCardsWithheld:
		loss.Message = are("withheld by ClusterD")
	case n.Reason:
		loss.Message = n.Message
	default:
		loss.Message = cmp.Or(glossary.Problems.Find(string(cause)).Meaning, string(cause))
	}
	return loss
}
