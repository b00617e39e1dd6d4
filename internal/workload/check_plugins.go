package workload

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/internal/ascend"
)

// This file holds what the rules for openFuyao's vNPUs and for claims have in common.

// checkOtherPlugins is Check for a workload that asks for its cards in the way of vNPU or of DRA.
// settled is false if the usual rules apply instead.
func checkOtherPlugins(w Workload, s Stack) (problems []Problem, settled bool) {
	c := &checker{Workload: w, stack: s}
	asksForVNPU := slices.ContainsFunc(w.Roles, func(r Role) bool { return len(r.requestsFor(ascend.IsVNPUResource)) > 0 })
	mayRelyOnClaims := w.Resource() == "" || len(s.poolsWith(Claims)) > 0
	switch {
	case w.Kind.IsClaim():
		for _, request := range w.Devices {
			c.checkDeviceRequest(request)
		}
	case w.UsesClaims() && mayRelyOnClaims:
		for _, role := range w.Roles {
			c.checkClaimsOf(role)
		}
		// A claim of another driver leaves the usual rules to apply.
		return c.problems, len(c.problems) > 0 || w.Resource() == ""
	case !asksForVNPU:
		return nil, false
	case c.checkKind():
		c.checkVNPUs()
	}
	return c.problems, true
}

// reach returns the nodes with one of the offers that a role's pods may land on, and reports if there are none.
// at is where the role asks for one, and what completes "no pool ...".
// A stack that is not known has none, and gets no report.
func (c *checker) reach(role Role, at *field.Path, what string, offers ...Offer) (reached []nodes) {
	var refusals []Problem
	for _, n := range c.stack.nodes() {
		if !slices.Contains(offers, n.offer) {
			continue
		}
		if refusal := c.keepsOff(n, role, what); refusal != nil {
			refusals = append(refusals, *refusal)
		} else {
			reached = append(reached, n)
		}
	}
	switch {
	case len(reached) > 0 || len(c.stack.Pools) == 0:
	case len(refusals) > 0:
		c.report(refusals[0])
	default:
		c.report(problem(BadResource, at, "no pool %s", what).fix("%s", c.stack.howToAsk()))
	}
	return reached
}

func (c *checker) keepsOff(n nodes, role Role, what string) *Problem {
	selector := role.Template.Spec.NodeSelector
	if key := n.unmetSelector(selector); key != "" {
		return new(problem(NoPool, role.specAt().Child("nodeSelector").Key(key), "no node that %s has %s=%s", what, key, selector[key]).
			fix("Select pool %q, or remove the selector.", n.Name))
	}
	if !n.mayMeetAffinity(role) {
		return new(problem(NoPool, role.specAt().Child("affinity", "nodeAffinity"), "no node that %s meets this affinity", what).
			fix("Compare it with the policy's pools."))
	}
	return c.byTaints(n, role)
}

// howToAsk is the advice for a workload that asks for what no pool offers.
func (s Stack) howToAsk() string {
	if resources := s.resources(); len(resources) > 0 {
		return "Ask for " + oneOf(resources) + "."
	}
	return "Use a resource claim, as `npu-render example` prints it."
}
