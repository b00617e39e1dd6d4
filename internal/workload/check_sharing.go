package workload

import (
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/layout"
	"github.com/npu-render/npu-render/internal/ascend/version"
)

// This file holds the rules for jobs that take a part of a card.

// coreRule is dynamic vNPU on one kind of chip.
type coreRule struct {
	// labels are the values of ascend.JobChipLabel that choose it. The first is the usual one.
	labels []string
	chips  []ascend.Chip
	// slices are the counts that give a slice. A multiple of one of wholeChips gives whole chips.
	slices, wholeChips []int
}

var coreRules = []coreRule{
	{labels: []string{"ascend-310P"}, chips: []ascend.Chip{ascend.Chip310P}, slices: []int{1, 2, 4}, wholeChips: []int{8, 10}},
	{
		labels: []string{"ascend-910b", "ascend-910", "huawei.com.npu"}, chips: []ascend.Chip{ascend.Chip910B, ascend.ChipA3},
		slices: []int{5, 6, 10, 12}, wholeChips: []int{20, 24, 25},
	},
}

func (r coreRule) allows(cores int) bool {
	return slices.Contains(r.slices, cores) || slices.ContainsFunc(r.wholeChips, func(chip int) bool { return cores%chip == 0 })
}

func (r coreRule) describeCounts() string {
	return DescribeCounts(r.slices) + " cores, or a multiple of a chip's"
}

func coreRuleOfLabel(label string) (coreRule, bool) {
	return findCoreRule(func(r coreRule) bool { return slices.Contains(r.labels, label) })
}

func findCoreRule(matches func(coreRule) bool) (coreRule, bool) {
	if i := slices.IndexFunc(coreRules, matches); i >= 0 {
		return coreRules[i], true
	}
	return coreRule{}, false
}

func (c *checker) checkCores() {
	first := c.npuRoles()[0].Requests()[0]
	if !c.stack.DynamicVNPU && !c.stack.UsersVolcano {
		c.report(problem(BadSharing, first.resourceAt(), "the scheduler is not set up for dynamic vNPU, and refuses a job that asks for cores").
			fix("Ask for whole cards, or set devicePlugin.flags.presetVirtualDevice to false in the policy."))
		return
	}
	rule, found := coreRuleOfLabel(c.job.Labels[ascend.JobChipLabel])
	if !found {
		c.report(problem(BadSharing, c.labelAt(ascend.JobChipLabel), "the scheduler needs this label to know which chip to cut").
			fix("Set it to ascend-310P or ascend-910b."))
		return
	}
	for _, role := range c.Roles {
		switch cores := role.Count(); {
		case cores == 0:
			c.report(problem(BadSharing, role.At, "under dynamic vNPU every pod of a job must ask for %s", ascend.CoreResource).
				fix("Run this role as a workload of its own."))
		case !rule.allows(cores):
			c.report(problem(BadCount, role.Requests()[0].resourceAt(), "no vNPU of this chip has %d cores", cores).
				fix("Ask for %s.", rule.describeCounts()))
		}
	}
	for _, label := range []struct {
		key    string
		values []string
	}{{"vnpu-level", []string{"low", "high"}}, {"vnpu-dvpp", []string{"null", "yes", "no"}}} {
		if value, set := c.job.Labels[label.key]; set && !slices.Contains(label.values, value) {
			c.report(problem(BadSharing, c.labelAt(label.key), "the scheduler does not know %q", value).
				fix("Write %s, in quotes.", oneOf(label.values)))
		}
	}
}

func (c *checker) checkSlicesUnderVolcano() {
	if pods, _ := c.Pods(); pods > 1 && version.From("7.0.RC1").Before("26.1.0").Has(c.stack.Release) {
		c.report(problem(BadSharing, c.npuRoles()[0].Requests()[0].resourceAt(),
			"the Volcano of %s refuses a job of several pods that asks for a static vNPU", c.stack.Release).
			fix("Use a Deployment without schedulerName: the kubelet picks the vNPU."))
	}
}

func (c *checker) checkSoftShare() {
	number := func(key string) int {
		value, _ := strconv.Atoi(c.job.Labels[key]) // Anything else is as wrong as 0.
		return value
	}
	percent := number(ascend.SoftCoresLabel)
	if percent < 1 || percent > ascend.SoftShares {
		c.report(problem(BadSharing, c.labelAt(ascend.SoftCoresLabel), "soft sharing needs the job's percentage of a chip in this label").
			fix("Write a number from 1 to %d, in quotes.", ascend.SoftShares))
		percent = 0
	}
	if number(ascend.SoftMemoryLabel) < 1 {
		c.report(problem(BadSharing, c.labelAt(ascend.SoftMemoryLabel), "soft sharing needs the job's memory in this label").
			fix("Write a number of MB, in quotes."))
	}
	if policies := []string{"fixed-share", "elastic", "best-effort"}; !slices.Contains(policies, c.job.Labels[ascend.SoftPolicyLabel]) {
		c.report(problem(BadSharing, c.labelAt(ascend.SoftPolicyLabel), "soft sharing needs a policy in this label").
			fix("Write %s.", oneOf(policies)))
	}
	for _, role := range c.npuRoles() {
		if percent > 0 && role.Count() != percent {
			c.report(problem(BadSharing, role.Requests()[0].resourceAt(),
				"the pod asks for %d percent, and its label for %d, so it would fail at the kubelet", role.Count(), percent).
				causing(FailsAtKubelet).fix("Write the same number in both."))
		}
	}
}

// sharingOn checks a role against the way in which a kind of node offers its cards.
func (c *checker) sharingOn(n nodes, role Role) []Problem {
	request := role.Requests()[0]
	at, asksForPercent := request.resourceAt(), c.layout != nil && c.layout.Shares
	switch {
	case ascend.SliceOf(request.Resource) != "" && request.Count > 1:
		return []Problem{problem(BadCount, at, "a container can have one static vNPU, not %d", request.Count).
			causing(FailsAtKubelet).fix("Ask for 1.")}
	case n.offer == SharedCards && request.Count > 1:
		return []Problem{problem(Fragile, at, "pool %q shares its cards, so %d shares may all be one chip", n.Name, request.Count).
			fix("Ask for 1.")}
	case n.offer == Percentages && !asksForPercent:
		return []Problem{problem(BadSharing, at, "pool %q offers percentages of a chip, so a job for whole cards fails at the kubelet", n.Name).
			causing(FailsAtKubelet).
			fix("Use the schedule policy %s and its labels, as `npu-render example --pool %s` prints them, or select another pool.",
				layout.SoftShare, n.Name)}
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
