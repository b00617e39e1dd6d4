package workload

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/version"
	"github.com/npu-render/npu-render/internal/ascend/wiring"
)

// refusesJobWithoutLayout is the span in which a job that has no layout stays Pending. Before, it is placed without cards.
var refusesJobWithoutLayout = version.From("26.1.0")

// needsChipLabel is the span in which the scheduler refuses a job for a 910B or a super pod without ascend.JobChipLabel.
var needsChipLabel = version.Before("7.0.RC1")

// checkPluginRules applies what the scheduler's NPU plugin checks in a job before it looks at a node.
func (c *checker) checkPluginRules() {
	switch resource := c.job.Resource; {
	case len(c.unpicked) > 0: // The plugin does not see the job.
	case resource == ascend.CoreResource:
		c.checkCores()
	case ascend.SliceOf(resource) != "":
		c.checkSlicesUnderVolcano()
	case slices.Contains(ascend.WholeResources(), resource):
		c.checkLayout()
	}
}

func (c *checker) checkLayout() {
	c.checkPolicyIsRead()
	chosen, source, found := wiring.Choose(c.stack.Release, c.job)
	c.source = source
	if !found {
		p := c.noLayout()
		if refusesJobWithoutLayout.Has(c.stack.Release) {
			c.report(p)
		} else {
			c.unpicked = append(c.unpicked, p)
		}
		return
	}
	c.wiring = &chosen
	if chosen.Shares {
		c.checkSoftShare()
		return
	}
	c.checkCounts(chosen)
	isForA2 := slices.Contains(chosen.Chips, ascend.Chip910B) || chosen.SuperPod
	if isForA2 && needsChipLabel.Has(c.stack.Release) && c.job.Labels[ascend.JobChipLabel] != "ascend-910b" {
		c.report(problem(BadLayout, c.labelAt(ascend.JobChipLabel), "the scheduler of %s needs this label for these chips", c.stack.Release).
			fix("Set it to ascend-910b."))
	}
	if chosen.SuperPod {
		c.checkBlocks(chosen)
	}
	if _, pods := c.Pods(); chosen.OnePod && pods > 1 {
		c.report(problem(BadCount, c.labelAt(ascend.DistributedLabel), "with this label a job may have one pod with NPUs, not %d", pods).
			fix("Remove the label, or make a job of each pod."))
	}
}

// checkPolicyIsRead warns of a schedule policy that the scheduler passes over in silence.
func (c *checker) checkPolicyIsRead() {
	const key = ascend.SchedulePolicyAnnotation
	policy, isRead := c.job.Annotations[key]
	_, isKnown := wiring.OfPolicy(c.stack.Release, policy)
	role := c.Roles[0]
	_, onPods := role.Template.Annotations[key]
	_, onObject := c.Annotations[key]
	switch at := c.annotationAt(key); {
	case isRead && !wiring.Policies.Has(c.stack.Release):
		c.report(problem(Ignored, at, "the scheduler of %s does not read this annotation", c.stack.Release).
			fix("Select the nodes by %s instead.", ascend.LabelAcceleratorType))
	case isRead && !isKnown:
		c.report(problem(Ignored, at, "the scheduler of %s does not know %q, and passes over it", c.stack.Release, policy).
			fix("Write %s.", oneOf(c.namesOfLayouts(func(l wiring.Scheme) []string { return l.Policies }))))
	case isRead:
	case onPods:
		c.report(problem(Ignored, role.annotationAt(key),
			"the scheduler of %s reads the %s's own annotations, and not its pods'", c.stack.Release, c.Kind).
			fix("Put the annotation in the %s's metadata too.", c.Kind))
	case onObject:
		c.report(problem(Ignored, field.NewPath("metadata", "annotations").Key(key),
			"the scheduler of %s reads the pods' annotations, and not the %s's own", c.stack.Release, c.Kind).
			fix("Put the annotation in the pod template too."))
	}
}

// namesOfLayouts lists the names of the release's layouts for the job's resource.
func (c *checker) namesOfLayouts(namesOf func(wiring.Scheme) []string) []string {
	var names []string
	for _, l := range wiring.All(c.stack.Release) {
		if slices.ContainsFunc(l.Chips, func(chip ascend.Chip) bool { return chip.Resource() == c.job.Resource }) {
			names = append(names, namesOf(l)...)
		}
	}
	return distinct(names)
}

func (c *checker) typeAt() *field.Path {
	for _, role := range c.Roles {
		if _, set := role.Template.Spec.NodeSelector[ascend.LabelAcceleratorType]; set {
			return role.specAt().Child("nodeSelector").Key(ascend.LabelAcceleratorType)
		}
	}
	return c.npuRoles()[0].specAt().Child("nodeSelector")
}

// layoutAt is the place that decided the job's layout.
func (c *checker) layoutAt() *field.Path {
	switch c.source {
	case wiring.ByPolicy:
		return c.annotationAt(ascend.SchedulePolicyAnnotation)
	case wiring.ByBlock:
		return c.annotationAt(ascend.SuperPodBlockAnnotation)
	}
	return c.typeAt()
}

func (c *checker) noLayout() Problem {
	acceleratorType := c.job.Selector[ascend.LabelAcceleratorType]
	switch {
	case c.source == wiring.ByLabels:
		return problem(BadLayout, c.labelAt(ascend.CardStrategyLabel), "the scheduler has no rule for %q",
			c.job.Labels[ascend.CardStrategyLabel]).fix("Write chip or card.")
	case c.source == wiring.ByDefault:
		return problem(BadLayout, c.annotationAt(ascend.SchedulePolicyAnnotation),
			"the scheduler has no rule for %s unless the job names a layout", c.job.Resource).
			fix("Set the annotation to %s.", oneOf(c.namesOfLayouts(func(l wiring.Scheme) []string { return l.Policies })))
	case strings.Contains(acceleratorType, disagreement):
		return problem(BadLayout, c.typeAt(), "the roles select different layouts (%s), and the scheduler has no rule for that",
			strings.ReplaceAll(acceleratorType, disagreement, ", ")).fix("Select the same %s in every role.", ascend.LabelAcceleratorType)
	}
	return problem(BadLayout, c.typeAt(), "the scheduler of %s has no rule for the layout %q", c.stack.Release, acceleratorType).
		fix("Select %s.", oneOf(c.namesOfLayouts(func(l wiring.Scheme) []string { return l.Types })))
}

// describeLayout names the job's layout, and says how it came to have one that it did not ask for.
func (c *checker) describeLayout() string {
	switch {
	case c.source == wiring.ByBlock:
		return fmt.Sprintf("the layout %s, which %s implies,", c.wiring.Name, ascend.SuperPodBlockAnnotation)
	case c.source != wiring.ByDefault:
		return "the layout " + c.wiring.Name
	case slices.ContainsFunc(c.Roles, hasTypeInAffinity):
		return "the scheduler does not read a layout from node affinity, and its default layout, " + c.wiring.Name + ","
	}
	return "the job names no layout, and the default one, " + c.wiring.Name + ","
}

func hasTypeInAffinity(role Role) bool {
	isType := func(r corev1.NodeSelectorRequirement) bool { return r.Key == ascend.LabelAcceleratorType }
	return slices.ContainsFunc(requiredTerms(role), func(term corev1.NodeSelectorTerm) bool {
		return slices.ContainsFunc(term.MatchExpressions, isType)
	})
}

func (c *checker) checkCounts(l wiring.Scheme) {
	_, pods := c.Pods()
	pods = max(pods, 1)
	for _, role := range c.Roles {
		count := role.Count()
		switch {
		case count == 0:
			c.checkPodWithoutNPUs(role, l)
		case !l.Allows(count, pods):
			fix := "Ask for one of those."
			if c.source == wiring.ByDefault {
				fix = "Ask for one of those, or name your servers' layout, as in `nodeSelector: {accelerator-type: module-910b-8}`."
			}
			c.report(problem(BadCount, role.Requests()[0].resourceAt(), "%s allows %s cards a pod%s, not %d",
				c.describeLayout(), DescribeCounts(l.Counts(pods)), inJobOf(l, pods), count).fix("%s", fix))
		}
	}
}

// inJobOf is a phrase for the layouts under which a job's size decides its counts.
func inJobOf(l wiring.Scheme, pods int) string {
	if slices.Equal(l.Counts(pods), l.Counts(1)) {
		return ""
	}
	return " in a job of several pods"
}

func (c *checker) checkPodWithoutNPUs(role Role, l wiring.Scheme) {
	if role.Replicas == 0 || !c.underVolcano(role) {
		return
	}
	_, pods := c.Pods()
	// The super-pod rules look at the other pods only in a job with several NPU pods, and the A3's not in one of a single chip.
	onePodInSuperPod := l.SuperPod && pods == 1
	singleChip := c.Total(c.stack) == 1 && !l.NeedsWholeNode()
	leadsMindSpore := c.Kind == AscendJob && role.Name == leaders["mindspore"]
	exemptByName := role.Name == "scheduler" || leadsMindSpore
	marked := role.Template.Annotations[ascend.SkipPluginAnnotation] == ascend.SkipPluginValue && version.From("7.2.RC1").Has(c.stack.Release)
	at := role.annotationAt(ascend.SkipPluginAnnotation)
	switch {
	case onePodInSuperPod, singleChip, version.From("26.2.0").Has(c.stack.Release):
	case l.ChecksAllPods && !exemptByName && !marked:
		c.report(problem(BadCount, at, "%s refuses a job with a pod that asks for no NPU", c.describeLayout()).
			fix("Give this role's pods the annotation `%s: %s`.", ascend.SkipPluginAnnotation, ascend.SkipPluginValue))
	case l.SuperPod && !l.ChecksAllPods:
		c.report(problem(BadCount, role.At, "%s refuses a job with a pod that asks for no NPU", c.describeLayout()).
			fix("Run this role as a workload of its own."))
	}
}
