package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/wiring"
)

// filters decide in turn whether a scheduler would put a role's pods on a kind of node. Each returns nil if so.
var filters = []func(*checker, nodes, Role) *Problem{
	(*checker).byResource, (*checker).bySelector, (*checker).byTaints, (*checker).bySize, (*checker).byLayout,
}

// refusal is the first filter that a kind of node fails.
type refusal struct {
	nodes
	filter  int
	problem Problem
}

// checkOnPools finds the nodes that would get a role's pods, and then what would go wrong there.
func (c *checker) checkOnPools(role Role) {
	var reached []nodes
	var refusals []refusal
	for _, n := range c.stack.nodes() {
		if r, refused := c.refuse(n, role); refused {
			refusals = append(refusals, r)
		} else {
			reached = append(reached, n)
		}
	}
	if len(reached) == 0 {
		miss, found := c.lackInSelectedPool(role)
		if !found {
			miss = nearestMiss(refusals)
		}
		if !slices.ContainsFunc(c.problems, func(p Problem) bool { return p.Rule == miss.Rule && p.Field == miss.Field }) {
			c.report(miss)
		}
		return
	}
	if !c.warnOfUncutSlices(reached, refusals, role) {
		c.warnOfGuess(reached, refusals, role)
	}
	c.checkWhereReached(reached, role)
}

func (c *checker) refuse(n nodes, role Role) (refusal, bool) {
	for i, filter := range filters {
		if p := filter(c, n, role); p != nil {
			return refusal{n, i, *p}, true
		}
	}
	return refusal{}, false
}

// nearestMiss returns the problem of the nodes that came furthest. Among equals it prefers a pool whose chip is known.
func nearestMiss(refusals []refusal) Problem {
	return slices.MaxFunc(refusals, func(a, b refusal) int {
		return cmp.Or(a.filter-b.filter, min(len(a.Chip), 1)-min(len(b.Chip), 1))
	}).problem
}

// warnOfGuess warns of a role that is left with nodes which the policy does not describe, and which may not exist.
func (c *checker) warnOfGuess(reached []nodes, refusals []refusal, role Role) {
	offered := slices.DeleteFunc(slices.Clone(refusals), func(r refusal) bool { return r.filter == 0 })
	described := slices.DeleteFunc(slices.Clone(offered), func(r refusal) bool { return r.Chip == "" })
	onlyGuessed := !slices.ContainsFunc(reached, func(n nodes) bool { return n.Chip != "" })
	_, selectsPool := selectedPool(reached, role)
	switch {
	case !onlyGuessed:
	case len(described) > 0 && !selectsPool:
		c.report(fragile(nearestMiss(described), fmt.Sprintf("it runs only if pool %q has other nodes that suit it", reached[0].Name)))
	case c.wiring != nil && c.source == wiring.ByDefault:
		// Few clusters have the first generation of 910s.
		if i := slices.IndexFunc(offered, func(r refusal) bool { return r.problem.Rule == BadLayout }); i >= 0 {
			c.report(fragile(offered[i].problem, "it runs only on first-generation 910s"))
		}
	}
}

func selectedPool(reached []nodes, role Role) (nodes, bool) {
	for _, n := range reached {
		for key, value := range n.Selector {
			if role.Template.Spec.NodeSelector[key] == value {
				return n, true
			}
		}
	}
	return nodes{}, false
}

func (c *checker) byResource(n nodes, role Role) *Problem {
	requests := role.Requests()
	request, lacking := requests[0], slices.IndexFunc(requests, func(r Request) bool { return !n.offers(r.Resource) })
	rule, isCut := coreRuleOfLabel(c.job.Labels[ascend.JobChipLabel])
	switch {
	case lacking == 0:
		return new(problem(BadResource, request.resourceAt(), "no pool offers %s", request.Resource).
			fix("%s", c.stack.howToAsk()))
	case lacking > 0:
		other := requests[lacking]
		return new(problem(BadResource, other.resourceAt(), "no node offers both %s and %s", request.Resource, other.Resource).
			fix("Ask for one of them."))
	case request.Resource == ascend.CoreResource && isCut && !slices.Contains(rule.chips, n.chip):
		return new(problem(BadSharing, c.labelAt(ascend.JobChipLabel), "no pool cuts this chip into vNPUs").
			fix("Name the chip of a pool, as `npu-render example` does."))
	}
	return nil
}

func (c *checker) bySelector(n nodes, role Role) *Problem {
	selector := role.Template.Spec.NodeSelector
	if key := n.unmetSelector(selector); key != "" {
		fix := "Remove the selector, or correct the resource."
		if values := c.offeredValues(key, role); len(values) > 0 && !slices.Contains(values, selector[key]) {
			fix = "The nodes that offer it have " + oneOf(values) + "."
		}
		return new(problem(NoPool, role.specAt().Child("nodeSelector").Key(key),
			"no node that offers %s matches this selector with %s=%s", role.Requests()[0].Resource, key, selector[key]).fix("%s", fix))
	}
	if !n.mayMeetAffinity(role) {
		return new(problem(NoPool, role.specAt().Child("affinity", "nodeAffinity"),
			"no node that offers %s meets this affinity", role.Requests()[0].Resource).fix("Compare it with the policy's pools."))
	}
	return nil
}

type labelOfOffer struct{ resource, key string }

// offeredValues lists a few values of a label on the nodes that offer a role's resource.
func (c *checker) offeredValues(key string, role Role) []string {
	const most = 10
	asked := labelOfOffer{role.Requests()[0].Resource, key}
	if values, known := c.values[asked]; known {
		return values
	}
	var values []string
	for _, n := range c.stack.nodes() {
		if n.offers(asked.resource) {
			values = append(values, n.values(key)...)
		}
	}
	values = distinct(values)
	c.values[asked] = values[:min(len(values), most)]
	return c.values[asked]
}

func (c *checker) byTaints(n nodes, role Role) *Problem {
	pod := role.Template.Spec
	for _, taint := range n.Taints {
		tolerates := func(t corev1.Toleration) bool { return t.ToleratesTaint(klog.Logger{}, &taint, false) }
		stopsScheduling := taint.Effect == corev1.TaintEffectNoSchedule && pod.NodeName == ""
		keepsOff := taint.Effect == corev1.TaintEffectNoExecute || stopsScheduling
		if keepsOff && !slices.ContainsFunc(pod.Tolerations, tolerates) {
			return new(problem(NoPool, role.specAt().Child("tolerations"), "the pods do not tolerate the taint %s of pool %q",
				taint.ToString(), n.Name).fix("Add `{key: %s, operator: Exists, effect: %s}` to the tolerations.", taint.Key, taint.Effect))
		}
	}
	return nil
}

func (c *checker) bySize(n nodes, role Role) *Problem {
	request, most := role.Requests()[0], n.capacity()
	percentOfWholeCards := c.asksForSoftShare() && n.offer != Percentages
	asksForOtherUnit := ascend.SliceOf(request.Resource) != "" || percentOfWholeCards
	if most == 0 || role.Count() <= most || asksForOtherUnit {
		return nil
	}
	offered := strconv.Itoa(most)
	switch {
	case n.CutsSlices():
		offered += " uncut"
	case n.offer == Cores:
		offered = "at most " + offered + " cores"
	}
	return new(problem(BadCount, request.resourceAt(), "a pod gets its cards from one node, and those of pool %q offer %s, not %d",
		n.Name, offered, role.Count()).fix("Ask for at most %d, and use more pods.", most))
}

func (c *checker) byLayout(n nodes, role Role) *Problem {
	if c.wiring == nil || !c.underVolcano(role) {
		return nil
	}
	l, sizes := *c.wiring, n.sizes()
	passesOver := func(format string, args ...any) *Problem {
		return new(problem(BadLayout, c.layoutAt(), "%s %s", c.describeLayout(), fmt.Sprintf(format, args...)).fix("%s", c.layoutAdvice(n)))
	}
	types := n.types()
	refusesEveryType := len(types) > 0 && !slices.ContainsFunc(types, func(t string) bool { return !l.RefusesType(n.release, t) })
	switch {
	case l.Shares && n.offer != Percentages && n.offer != UsersPlugin:
		return new(problem(BadSharing, c.layoutAt(), "no pool that the job can reach has soft sharing").
			fix("Remove the annotation, and ask for whole cards."))
	case n.offer == SharedCards:
		return new(problem(BadScheduler, c.schedulerAt(role), "Volcano has no rule for the shared cards of pool %q", n.Name).
			fix("Use a Pod or a Deployment without schedulerName."))
	case l.Shares:
	case refusesEveryType:
		return passesOver("passes over the %s nodes of pool %q under %s", n.chip, n.Name, n.release)
	case len(sizes) > 0 && slices.Min(sizes) > l.NodeChips:
		return passesOver("is for nodes of %d chips, and passes over the larger ones of pool %q", l.NodeChips, n.Name)
	case l.SuperPod && !slices.Contains(l.Chips, n.chip):
		return passesOver("needs the nodes of a super pod, and pool %q has the %s", n.Name, n.chip)
	case l.NeedsWholeNode() && n.Devices > 0 && role.Count() != n.Devices:
		return new(problem(BadCount, role.Requests()[0].resourceAt(), "%s gives each pod a whole node", c.describeLayout()).
			fix("Ask for the %d cards of a node of pool %q.", n.Devices, n.Name))
	}
	return nil
}

// layoutAdvice says how a job names the layout of a kind of node.
func (c *checker) layoutAdvice(n nodes) string {
	own, found := wiring.For(n.release, n.chip, n.AcceleratorType, n.Devices)
	byAnnotation := c.source == wiring.ByPolicy || len(own.Types) == 0
	switch {
	case c.source == wiring.ByBlock:
		return "Remove the annotation."
	case found && len(own.Policies) > 0 && byAnnotation:
		return fmt.Sprintf("Write `%s: %s` in the annotations.", ascend.SchedulePolicyAnnotation, own.Policies[0])
	case found && len(own.Types) > 0:
		return fmt.Sprintf("Write `%s: %s` in the nodeSelector of every role.", ascend.LabelAcceleratorType,
			cmp.Or(n.AcceleratorType, own.Types[0]))
	}
	return "Name the layout of your servers, as `npu-render example` does."
}
