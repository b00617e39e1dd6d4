package why

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/forjobs"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/status"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/workload"
)

// host is a node, as it stands while the job's pods are tried on it.
type host struct {
	stack.Node
	// row is the zero value for a node without NPUs.
	row   status.Node
	taken demand
	// size is how much of the job's NPU resource it has when all is well, and 0 if it has none.
	size int
	// wholeCards is true if that resource is its cards, one for one. open then holds those that a new pod can get.
	wholeCards bool
	open       []status.Card
	// shared is true if it offers each card several times.
	shared bool
	// room holds the cores or percent that each working card has left of its partsPerCard. It is nil where that is not known.
	room         []int
	partsPerCard int
	// pendingLayout is true if it will offer the resource only after an upgrade. size is then what it will have.
	pendingLayout bool

	// own is how much of the resource the job's pods hold there, really or on trial. tried counts the latter pods.
	own, tried int
	// hasOnePerNode is true if one of them shares no node with its like.
	hasOnePerNode bool
	// hasEarlierPods is true if pods of an earlier revision of the job are there.
	hasEarlierPods bool
}

func (q *inquiry) hosts(resource corev1.ResourceName) []*host {
	rows := map[string]status.Node{}
	for _, row := range q.cluster.report.Nodes {
		rows[row.Name] = row
	}
	hosts, byName := make([]*host, len(q.cluster.Nodes)), map[string]*host{}
	for i, n := range q.cluster.Nodes {
		h := &host{Node: n, row: rows[n.Name], taken: demand{amounts: amounts{}}}
		if taken := q.cluster.taken[n.Name]; taken != nil {
			h.taken.add(*taken)
		}
		if q.awaitsLayout(n) {
			h.anticipate(resource)
		} else {
			pool, _ := forjobs.PoolOf(q.cluster.policy, n)
			h.measure(resource, pool)
		}
		hosts[i], byName[n.Name] = h, h
	}
	inGang := map[*corev1.Pod]bool{}
	for _, pod := range q.inGang(isPlaced) {
		inGang[pod] = true
	}
	for _, pod := range q.podsThat(isPlaced) {
		switch h, d := byName[pod.Spec.NodeName], demandOf(pod); {
		case h == nil:
		case inGang[pod]:
			h.own, h.hasOnePerNode = h.own+int(d.amounts[resource]), h.hasOnePerNode || len(d.ports) > 0 || avoidsItself(pod)
		default:
			h.hasEarlierPods = true
		}
	}
	return hosts
}

// measure counts a node whose plugin offers nothing yet, or fewer cards than it should, by the cards that it should offer.
func (h *host) measure(resource corev1.ResourceName, pool workload.Pool) {
	if h.Plugin() != node.PluginDefault {
		return // Any count in its status is what an earlier plugin has left.
	}
	capacity, layout := h.Offered()[resource], h.Layout()
	h.size = int(capacity.Value())
	if !layout.IsNone() {
		h.size = max(h.size, layout.Capacity(h.row.Chip, h.Cards())[string(resource)])
	}
	if room := h.row.Room(); !capacity.IsZero() && len(room) > 0 {
		h.room, h.partsPerCard = room, max(h.size/len(h.row.Devices), 1)
	}
	h.shared = h.size > 0 && pool.Offer.On(h.row.Chip) == workload.SharedCards
	isWhole := slices.Contains(ascend.WholeResources(), string(resource))
	shouldOffer := h.row.Chip.Resource() == string(resource) && pool.Offer.On(h.row.Chip) == workload.WholeCards && layout.IsNone()
	offersOnlyThat := h.Capacity() == h.size && h.size <= len(h.row.Devices)
	isItsResource := h.size > 0 || shouldOffer
	h.wholeCards = isWhole && offersOnlyThat && isItsResource
	if h.wholeCards {
		h.size = len(h.row.Devices)
		h.open = slices.DeleteFunc(slices.Clone(h.row.Devices), func(c status.Card) bool { return !c.Open() })
	}
}

// idle is what Kubernetes counts as free of a resource.
func (h *host) idle(name corev1.ResourceName) int64 {
	return amountOf(name, h.Status.Allocatable[name]) - h.taken.amounts[name]
}

// slots is how many more pods of a set would fit if the node were sound, and had no other job's pods.
func (h *host) slots(s podSet) int {
	slots := s.pods
	if s.count > 0 {
		slots = max(h.size-h.own, 0) / s.count
	}
	switch {
	case s.onePerNode && h.hasOnePerNode:
		return 0
	case s.onePerNode:
		return min(slots, 1)
	}
	return slots
}

// place puts a pod there on trial, with the cards of those numbers.
func (h *host) place(s podSet, cards []int) {
	h.taken.add(s.demand)
	h.own, h.tried, h.hasOnePerNode = h.own+s.count, h.tried+1, h.hasOnePerNode || s.onePerNode
	if h.room != nil {
		h.takeParts(s.count)
	}
	for _, number := range cards {
		if i := slices.IndexFunc(h.open, func(c status.Card) bool { return c.Number() == number }); i >= 0 {
			h.open = slices.Delete(h.open, i, i+1)
		}
	}
}

func numbersOf(cards []status.Card) []int {
	numbers := make([]int, len(cards))
	for i, card := range cards {
		numbers[i] = card.Number()
	}
	return numbers
}
