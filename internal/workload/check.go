package workload

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/layout"
	"github.com/npu-render/npu-render/internal/ascend/version"
)

// Check lists why a workload would not run on an idle cluster with this stack, and what in it is fragile or
// ignored. It leaves out what only a cluster can tell, such as queues and free cards. A workload without NPUs has no problems.
func Check(w Workload, s Stack) []Problem {
	if problems, isOne := checkOtherPlugins(w, s); isOne {
		return problems
	}
	if w.Resource() == "" {
		return nil
	}
	c := &checker{Workload: w, stack: s, job: w.AsScheduled(s), values: map[string][]string{}}
	if !c.checkKind() {
		return c.problems
	}
	if w.Kind == AscendJob {
		c.checkAscendJob()
	}
	c.checkWebhook()
	if !c.checkResources() {
		return c.problems
	}
	c.checkGang()
	if c.usesVolcano() && !s.VNPUVolcano {
		c.checkOptionalLabels()
		c.checkPluginRules()
	}
	for _, role := range c.npuRoles() {
		if len(s.Pools) > 0 {
			c.checkOnPools(role)
		}
	}
	return c.problems
}

// CheckAlone is Check for a stack that is not known. It lists the problems that do not depend on the release or the pools.
func CheckAlone(w Workload) []Problem {
	under := func(release string) []Problem {
		return Check(w, Stack{Release: version.Must(release), Volcano: true, UsersVolcano: true, Trainer: true})
	}
	newer := under("26.1.0")
	return slices.DeleteFunc(under("7.3.0"), func(p Problem) bool { return !slices.Contains(newer, p) })
}

type checker struct {
	Workload
	stack Stack
	job   layout.Job
	// layout is nil if Volcano applies none to the job.
	layout *layout.Layout
	source layout.Source
	// unpicked says why Volcano would place the pods without choosing their cards. That is harmless on some pools.
	unpicked []Problem
	// values remembers offeredValues, which every refusing pool asks for.
	values   map[string][]string
	problems []Problem
}

// draft is a problem that lacks its remedy.
type draft Problem

func problem(rule Rule, at *field.Path, format string, args ...any) draft {
	return draft{Rule: rule, Effect: rule.usualEffect(), Field: at.String(), Message: fmt.Sprintf(format, args...)}
}

func (d draft) causing(effect Effect) draft {
	d.Effect = effect
	return d
}

func (d draft) fix(format string, args ...any) Problem {
	d.Fix = fmt.Sprintf(format, args...)
	return Problem(d)
}

func (c *checker) report(problems ...Problem) {
	for _, p := range problems {
		if !slices.Contains(c.problems, p) {
			c.problems = append(c.problems, p)
		}
	}
}

// fragile turns a problem into a warning, with the condition under which the job runs all the same.
func fragile(p Problem, condition string) Problem {
	if p.Rule.StopsJob() {
		p.Rule, p.Message = Fragile, p.Message+"; "+condition
	}
	return p
}

func (c *checker) npuRoles() []Role {
	return slices.DeleteFunc(slices.Clone(c.Roles), func(r Role) bool { return r.Count() == 0 })
}

func (c *checker) underVolcano(role Role) bool {
	return c.Scheduler(role, c.stack) == ascend.Volcano && role.Template.Spec.NodeName == ""
}

func (c *checker) usesVolcano() bool {
	return c.stack.Volcano && slices.ContainsFunc(c.npuRoles(), c.underVolcano)
}

// checkKind reports whether anything in the stack makes the workload's pods.
func (c *checker) checkKind() bool {
	at := field.NewPath("kind")
	switch {
	case c.Kind == VolcanoJob && !c.stack.Volcano:
		c.report(problem(BadKind, at, "the stack has no Volcano, so a Volcano Job gets no pods").
			fix("Use a Job or a Deployment, or set vcscheduler.managed and vccontroller.managed to true in the policy."))
	case c.Kind == AscendJob && !c.stack.Trainer:
		c.report(problem(BadKind, at, "the stack has no trainer, so an AscendJob gets no pods").
			fix("Use another kind, or set trainer.managed to true in the policy."))
	default:
		return true
	}
	return false
}

// metadataAt finds where the workload sets a label or an annotation for the scheduler, or else where it should.
func (c *checker) metadataAt(list, key string) *field.Path {
	has := func(labels, annotations map[string]string) bool {
		if list == "labels" {
			_, set := labels[key]
			return set
		}
		_, set := annotations[key]
		return set
	}
	own := field.NewPath("metadata", list).Key(key)
	ownCounts := c.Kind.HasOwnGroup() || (list == "annotations" && c.ignoresPodAnnotations(c.stack))
	if ownCounts && has(c.Labels, c.Annotations) {
		return own
	}
	for _, role := range c.Roles {
		if !ownCounts || has(role.Template.Labels, role.Template.Annotations) {
			return role.TemplateAt.Child("metadata", list).Key(key)
		}
	}
	return own
}

func (c *checker) labelAt(key string) *field.Path      { return c.metadataAt("labels", key) }
func (c *checker) annotationAt(key string) *field.Path { return c.metadataAt("annotations", key) }

// oneOf gives "a", "a or b", or "a, b or c".
func oneOf(names []string) string {
	last := len(names) - 1
	if last < 1 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:last], ", ") + " or " + names[last]
}

// DescribeCounts gives ascending counts as in "1, 2, 4 or 8", or "1 to 8, 10 or 12".
func DescribeCounts(counts []int) string {
	const shortestRun = 4
	var parts []string
	for len(counts) > 0 {
		run := 1
		for run < len(counts) && counts[run] == counts[0]+run {
			run++
		}
		if run < shortestRun {
			parts, counts = append(parts, strconv.Itoa(counts[0])), counts[1:]
			continue
		}
		parts, counts = append(parts, fmt.Sprintf("%d to %d", counts[0], counts[run-1])), counts[run:]
	}
	return oneOf(parts)
}
