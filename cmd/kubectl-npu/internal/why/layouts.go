package why

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/forjobs"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/status"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/workload"
)

// This file holds what differs where cards are cut or shared.

// asksForPercent reports whether the job's whole-card resource stands for percent of a card.
func (q *inquiry) asksForPercent() bool {
	chosen := q.layout()
	return chosen != nil && chosen.Shares
}

// awaitsLayout reports whether a node cannot serve the job as it is, and can once its pending layout is approved.
func (q *inquiry) awaitsLayout(n stack.Node) bool {
	serves := func(layout sharing.Layout) bool {
		offers := slices.Contains(layout.Resources(n.Report.Chip, n.Cards()), q.job.Resource())
		return offers && q.asksForPercent() == (layout.Mode == sharing.Soft)
	}
	return n.LayoutPending() && !serves(n.OfferedLayout()) && serves(n.DesiredLayout())
}

// poolOf returns a node's pool as the job is judged by it: with the layout that the node has, unless the job waits for the next.
func (q *inquiry) poolOf(facts workload.Stack, n stack.Node) (workload.Pool, bool) {
	if q.awaitsLayout(n) {
		return facts.Pool(cmp.Or(n.NextPool(), n.Pool()))
	}
	return forjobs.PoolOf(facts, n)
}

// anticipate makes a host that awaits its layout what it will be, so that only the wait stands in the job's way.
func (h *host) anticipate(resource corev1.ResourceName) {
	chip, cards := h.Report.Chip, h.Cards()
	h.pendingLayout, h.size = true, h.DesiredLayout().Capacity(chip, cards)[string(resource)]
	if resource == ascend.CoreResource {
		for _, model := range sharing.ModelsOf(chip) {
			h.size = max(h.size, cards*model.Cores)
		}
	}
	if next := h.NextPool(); next != "" {
		h.Node.Node = h.DeepCopy()
		h.Labels[node.LabelPool] = next
	}
}

func layoutPending(h *host) obstacle {
	phrase := fmt.Sprintf("has %s, and gets %s only through an upgrade", h.OfferedLayout().Describe(), h.DesiredLayout().Describe())
	if h.HeldByUpgrade() {
		return statusObstacle(status.CodeUpgradeUnfinished, h, phrase+", which holds it now")
	}
	return statusObstacle(status.CodeLayoutPending, h, phrase)
}

// cardWith returns the index in h.room of the fullest card that has so many parts left, or -1.
func (h *host) cardWith(parts int) int {
	best := -1
	for i, left := range h.room {
		isFuller := best < 0 || left < h.room[best]
		if left >= parts && isFuller {
			best = i
		}
	}
	return best
}

// takeParts books a pod's cores or percent. More than one card has are whole cards. It reports whether they fit.
func (h *host) takeParts(parts int) bool {
	for ; parts > 0; parts -= h.partsPerCard {
		onOneCard := min(parts, h.partsPerCard)
		i := h.cardWith(onOneCard)
		if i < 0 {
			return false
		}
		h.room[i] -= onOneCard
	}
	return true
}

// lackOfParts finds a node that has enough cores or percent in all, and not on the cards where the pod needs them.
func (p *placement) lackOfParts(h *host, s podSet) []obstacle {
	if h.room == nil {
		return nil
	}
	fitting := 0
	trial := &host{room: slices.Clone(h.room), partsPerCard: h.partsPerCard}
	for fitting <= p.pods && trial.takeParts(s.count) {
		fitting++
	}
	// The scheduler takes a node for soft shares only if all the job's pods would fit on it.
	fitsAll := p.unit != status.UnitPercent || h.tried > 0 || fitting+h.own/s.count >= p.pods
	switch {
	case fitting == 0 && h.taken.amounts[p.resource] == int64(h.own):
		return lossObstacles("has no card with room", h.row.Losses(false))
	case fitting == 0:
		return []obstacle{p.inUse(h, codeFragmented.because("has %s free%s, and at most %d of them on one card",
			p.amount(int(h.idle(p.resource))), afterOwn(h), slices.Max(h.room)).
			next("wait for the node's other jobs to end, or ask for less in each pod"))}
	case !fitsAll:
		cause := codeCardsInUse.because("has room for %d of the job's %d pods, and soft shares need a node that fits them all",
			fitting+h.own/s.count, p.pods)
		return []obstacle{p.inUse(h, cause.next("ask for fewer replicas in each workload, or wait for the node's other jobs to end"))}
	}
	return nil
}
