package workload

import (
	"fmt"
	"slices"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
)

// This file holds the rules for dynamic vNPUs, which a job asks for in AI cores.

// coreRule is dynamic vNPU on one kind of chip.
type coreRule struct {
	// labels are the values of ascend.JobChipLabel that choose it. The first is the usual one.
	labels []string
	chips  []ascend.Chip
	// slices are the counts that give a slice. A multiple of one of wholeChips gives whole chips.
	slices, wholeChips []int
	// byModel says in a sentence which counts suit which model, where that differs.
	byModel string
	// withChoice is the one size of slice that comes with and without media engines.
	withChoice int
	// checksEveryPod is true if the scheduler refuses a choice that a pod does not have, even one of AI CPUs or with whole chips.
	checksEveryPod bool
}

var coreRules = []coreRule{
	{
		labels: []string{"ascend-310P"}, chips: []ascend.Chip{ascend.Chip310P},
		slices: []int{1, 2, 4}, wholeChips: []int{8, 10}, withChoice: 4,
	},
	{
		labels: []string{"ascend-910b", "ascend-910", "huawei.com.npu"}, chips: []ascend.Chip{ascend.Chip910B, ascend.ChipA3},
		slices: []int{5, 6, 10, 12}, wholeChips: []int{20, 24, 25}, withChoice: 10, checksEveryPod: true,
		byModel: "A chip of 20 cores takes 5 or 10, and a larger one 6 or 12.",
	},
}

func (r coreRule) allows(cores int) bool {
	return slices.Contains(r.slices, cores) || slices.ContainsFunc(r.wholeChips, func(chip int) bool { return cores%chip == 0 })
}

// mostCores is 0 for a chip that has no rule.
func (r coreRule) mostCores() int { return slices.Max(append([]int{0}, r.wholeChips...)) }

func (r coreRule) describeCounts() string {
	return DescribeCounts(r.slices) + " cores, or a multiple of a chip's " + DescribeCounts(r.wholeChips)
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

// coreRule returns the rule for the nodes' chip. Under a sharing section, a family of one model has that model's cores.
func (n nodes) coreRule() (coreRule, bool) {
	rule, found := findCoreRule(func(r coreRule) bool { return slices.Contains(r.chips, n.chip) })
	if models := sharing.ModelsOf(n.chip); n.Layout.Mode == sharing.Dynamic && len(models) == 1 {
		rule.wholeChips = []int{models[0].Cores}
	}
	return rule, found
}

func (c *checker) checkCores() {
	first := c.npuRoles()[0].Requests()[0]
	if !c.stack.DynamicVNPU && !c.stack.UsersVolcano {
		c.report(problem(BadSharing, first.resourceAt(), "the scheduler is not set up for dynamic vNPU, and refuses a job that asks for cores").
			fix("Ask for what a pool offers, or give a pool `sharing: {mode: dynamic}` in the policy."))
		return
	}
	rule, found := coreRuleOfLabel(c.job.Labels[ascend.JobChipLabel])
	if !found {
		p := problem(BadSharing, c.labelAt(ascend.JobChipLabel), "the scheduler needs this label to know which chip to cut").
			fix("Set it to ascend-310P or ascend-910b.")
		if sharing.CrashesWithoutChipLabel(c.stack.Release) {
			p.Message += fmt.Sprintf("; that of %s crashes for as long as such a pod waits, and then places no job in any pool", c.stack.Release)
		}
		c.report(p)
		return
	}
	for _, role := range c.Roles {
		switch cores := role.Count(); {
		case cores == 0:
			c.report(problem(BadSharing, role.At, "under dynamic vNPU every pod of a job must ask for %s", ascend.CoreResource).
				fix("Run this role as a workload of its own."))
		case !rule.allows(cores):
			c.report(problem(BadCount, role.Requests()[0].resourceAt(), "no vNPU of this chip has %d cores", cores).
				fix("Ask for %s.", c.ruleOfPools(rule).describeCounts()))
		default:
			c.checkSliceLabels(role, rule)
		}
	}
}

// ruleOfPools narrows a rule down to the first pool that cuts its chips.
func (c *checker) ruleOfPools(rule coreRule) coreRule {
	for _, n := range c.stack.nodes() {
		if n.offer == Cores && slices.Contains(rule.chips, n.chip) {
			narrowed, _ := n.coreRule()
			return narrowed
		}
	}
	return rule
}

// sliceLabel chooses among the slices of one size.
type sliceLabel struct {
	key string
	// values has the default first.
	values []string
}

var (
	levelLabel = sliceLabel{ascend.SliceLevelLabel, []string{"low", "high"}}
	mediaLabel = sliceLabel{ascend.SliceMediaLabel, []string{"null", "yes", "no"}}
)

func (c *checker) checkSliceLabels(role Role, rule coreRule) {
	cores := role.Count()
	for _, label := range []sliceLabel{levelLabel, mediaLabel} {
		value, set := role.Template.Labels[label.key]
		if !set || value == label.values[0] {
			continue
		}
		at := role.labelAt(label.key)
		cutsByMedia := label.key == mediaLabel.key && slices.Contains(rule.slices, cores)
		isChecked, isKnown := rule.checksEveryPod || cutsByMedia, slices.Contains(label.values, value)
		switch {
		case isChecked && cores != rule.withChoice:
			c.report(problem(BadSharing, at, "the scheduler takes %q only from a pod of %d cores, not of %d", value, rule.withChoice, cores).
				fix("Remove the label."))
		case isKnown:
		case cutsByMedia:
			c.report(problem(BadSharing, at, "the scheduler does not know %q", value).fix("Write %s, in quotes.", oneOf(label.values)))
		default:
			c.report(problem(Ignored, at, "the scheduler does not know %q, and passes over it", value).
				fix("Write %s, in quotes.", oneOf(label.values)))
		}
	}
}

// coresOn warns of a count that the scheduler takes, and that is whole chips only of a rare model.
func (c *checker) coresOn(n nodes, role Role) []Problem {
	general, _ := coreRuleOfLabel(c.job.Labels[ascend.JobChipLabel])
	own, _ := n.coreRule()
	if cores := role.Count(); general.allows(cores) && !own.allows(cores) {
		return []Problem{problem(Fragile, role.Requests()[0].resourceAt(),
			"a %s usually has %d cores, so a pod of %d runs only on a larger model", n.chip, own.mostCores(), cores).
			causing(StaysPending).fix("Ask for %s.", own.describeCounts())}
	}
	return nil
}
