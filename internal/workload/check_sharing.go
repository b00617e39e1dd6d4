package workload

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/version"
)

// This file holds the rules for static vNPUs and plain shares, and what all ways of sharing a card have in common.

// refusesSlicesForSeveralPods is the span in which Volcano takes a job for a static vNPU only if it has one pod.
var refusesSlicesForSeveralPods = version.From("7.0.RC1").Before("26.1.0")

func (c *checker) checkSlicesUnderVolcano() {
	if pods, _ := c.Pods(); pods > 1 && refusesSlicesForSeveralPods.Has(c.stack.Release) {
		c.report(problem(BadSharing, c.npuRoles()[0].Requests()[0].resourceAt(),
			"the Volcano of %s refuses a job of several pods that asks for a static vNPU", c.stack.Release).
			fix("Use a Deployment without schedulerName: the kubelet picks the vNPU."))
	}
}

// warnOfUncutSlices warns of a role that misses the static vNPUs of the policy, and so depends on some that were cut by hand.
func (c *checker) warnOfUncutSlices(reached []nodes, refusals []refusal, role Role) (warned bool) {
	if ascend.SliceOf(role.Requests()[0].Resource) == "" || slices.ContainsFunc(reached, nodes.CutsSlices) {
		return false
	}
	missed := slices.DeleteFunc(slices.Clone(refusals), func(r refusal) bool { return !r.CutsSlices() })
	if len(missed) == 0 {
		return false
	}
	c.report(fragile(nearestMiss(missed), fmt.Sprintf("it runs only if pool %q has such slices, cut by hand", reached[0].Name)))
	return true
}

// lackInSelectedPool explains a role that selects one pool with sharing, and asks for what that pool does not offer.
func (c *checker) lackInSelectedPool(role Role) (lack Problem, found bool) {
	selected := slices.DeleteFunc(c.stack.nodes(), func(n nodes) bool { return !n.maySuitSelectors(role) })
	request := role.Requests()[0]
	if len(selected) != 1 || selected[0].Layout.IsNone() || selected[0].offers(request.Resource) {
		return Problem{}, false
	}
	n := selected[0]
	return problem(BadResource, request.resourceAt(), "pool %q has %s, and offers no %s", n.Name, n.Layout.Describe(), request.Resource).
		fix("Ask for %s, as `npu-render example --pool %s` does.", oneOf(n.resources()), n.Name), true
}

// sharingOn checks a role against the way in which a kind of node offers its cards.
func (c *checker) sharingOn(n nodes, role Role) []Problem {
	request := role.Requests()[0]
	switch at := request.resourceAt(); {
	case ascend.SliceOf(request.Resource) != "" && request.Count > 1:
		return []Problem{problem(BadCount, at, "a container can have one static vNPU, not %d", request.Count).
			causing(FailsAtKubelet).fix("Ask for 1.")}
	case n.offer == SharedCards && request.Count > 1:
		return []Problem{problem(Fragile, at, "pool %q shares its cards, so %d shares may all be one chip", n.Name, request.Count).
			fix("Ask for 1.")}
	case n.offer == Cores:
		return c.coresOn(n, role)
	case n.offer == Percentages:
		return c.softShareOn(n, role)
	}
	return nil
}

// countsNoShares is the span in which the scheduler finds no free card on a node that offers shares of them.
var countsNoShares = version.From("7.1.RC1").Before("26.0.0")

// admissionOn covers the kinds that get no pods until Volcano has admitted them, whichever scheduler places those.
func (c *checker) admissionOn(n nodes) []Problem {
	awaitsVolcano := c.Kind.HasOwnGroup() && c.stack.Volcano && len(c.unpicked) == 0
	if !awaitsVolcano || n.offer != SharedCards || !countsNoShares.Has(c.stack.Release) {
		return nil
	}
	p := problem(BadSharing, field.NewPath("kind"), "the Volcano of %s counts no shares of pool %q as free, so the job gets no pods",
		c.stack.Release, n.Name).causing(NoPods).fix("Use a Job or a Deployment.")
	offersWhole := func(other nodes) bool { return other.offer != SharedCards && other.offers(c.job.Resource) }
	if slices.ContainsFunc(c.stack.nodes(), offersWhole) {
		p = fragile(p, fmt.Sprintf("it runs only while other pools have %d whole cards free", c.Total(c.stack)))
	}
	return []Problem{p}
}
