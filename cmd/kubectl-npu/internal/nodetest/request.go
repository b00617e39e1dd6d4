package nodetest

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/status"
	"github.com/npu-render/npu-render/internal/workload"
)

// request is what a test's pod asks for.
type request struct {
	resource string
	// units of the resource give the container that many cards.
	units, cards int
}

var errNoFreeCard = errors.New("jobs hold all of its usable cards")

// requestFor takes as many of a node's free cards as one pod can have. Where the pool offers parts of cards, that is one.
func (t *Tester) requestFor(n nodeState, pool workload.Pool) (request, error) {
	offer, idle := pool.Offer.On(pool.Chip), n.row.Idle()
	resources := offer.Resources(pool.Chip)
	// Only a node with several products has a choice.
	resource := slices.MaxFunc(resources, func(a, b string) int { return n.spare(a) - n.spare(b) })
	inParts := offer == workload.SharedCards || offer == workload.Cores || offer == workload.Percentages
	hasFreeCard := len(idle) > 0 && n.spare(resource) > 0
	switch slice := n.freeSlice(); {
	case !hasFreeCard && slice != "" && t.Level == Collective:
		return request{}, errors.New("it has only slices free, which cannot work together")
	case !hasFreeCard && slice != "":
		return request{slice, 1, 1}, nil
	case slices.ContainsFunc(n.row.Devices, func(c status.Card) bool { return c.Cause == status.CodeCardsUnaccounted }) && !hasFreeCard:
		return request{}, errors.New("a job holds a faulty card, which keeps other pods off its free ones")
	case amount(n.Status.Capacity, resource) == 0 && !slices.ContainsFunc(n.row.Resources, isSlices):
		return request{}, fmt.Errorf("it does not offer %s", resource)
	case !hasFreeCard:
		return request{}, errNoFreeCard
	case t.Level == Collective && !pool.Chip.HasLinks():
		return request{}, fmt.Errorf("the %s has no network between nodes", pool.Chip)
	case t.Level == Collective && inParts:
		return request{}, errors.New("it offers parts of cards, which cannot work together")
	case offer == workload.SharedCards && n.row.Cards.Used > 0:
		return request{}, errors.New("the kubelet could give the test a share of a card that a job uses")
	case offer == workload.SharedCards:
		return request{resource, 1, 1}, nil
	case inParts:
		// All the parts of a card cannot be had on one that is in use.
		return request{resource, amount(n.Status.Capacity, resource) / max(n.row.Cards.Present, 1), 1}, nil
	}
	// Where the cards have no names, one that is cut counts as idle too.
	idle = idle[:min(len(idle), n.spare(resource))]
	most, err := t.rules.Most(pool, idle)
	switch {
	case err != nil:
		return request{}, err
	case most == 0:
		return request{}, fmt.Errorf("the scheduler's layout gives no pod any of its %s", words.Count(len(idle), "free card"))
	// HCCL wants the same cards on each node.
	case t.Level == Collective && most < n.row.Cards.Expected:
		return request{}, fmt.Errorf("an all-reduce takes the whole node, and only %d of its %d cards are free", len(idle), n.row.Cards.Expected)
	}
	return request{resource, most, most}, nil
}

func isSlices(r status.Resource) bool { return r.Unit == status.UnitSlices }

// freeSlice returns a resource of which a static slice is free, or "". A slice is isolated from the jobs on the same card.
func (n nodeState) freeSlice() string {
	for _, r := range n.row.Resources {
		if isSlices(r) && r.Healthy > r.Used {
			return r.Name
		}
	}
	return ""
}

// spare is how much of a resource no job has requested.
func (n nodeState) spare(resource string) int {
	spare := amount(n.Status.Allocatable, resource)
	for _, pod := range n.jobs {
		spare -= amount(limitsOf(pod), resource)
	}
	return spare
}

func limitsOf(pod *corev1.Pod) corev1.ResourceList {
	return resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{})
}

func amount(list corev1.ResourceList, resource string) int {
	quantity := list[corev1.ResourceName(resource)]
	return int(quantity.Value())
}
