package workload

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/version"
	"github.com/npu-render/npu-render/internal/ascend/wiring"
)

// Check lists why a workload would not run on an idle cluster with this stack, and what in it is fragile or
// ignored. It leaves out what only a cluster can tell, such as queues and free cards. A workload without NPUs has no problems.
func Check(w Workload, s Stack) []Problem {
	if problems, settled := checkOtherPlugins(w, s); settled {
		return problems
	}
	if w.Resource() == "" {
		return nil
	}
	c := &checker{Workload: w, stack: s, job: w.AsScheduled(s), values: map[labelOfOffer][]string{}}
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
	job   wiring.Job
	// wiring is the job's layout. It is nil if Volcano applies none to the job.
	wiring *wiring.Scheme
	source wiring.Source
	// unpicked says why Volcano would place the pods without choosing their cards. That is harmless on some pools.
	unpicked []Problem
	// values remembers offeredValues, which every refusing pool asks for.
	values   map[labelOfOffer][]string
	problems []Problem
}

func (c *checker) report(problems ...Problem) {
	for _, p := range problems {
		if !slices.Contains(c.problems, p) {
			c.problems = append(c.problems, p)
		}
	}
}

func (c *checker) npuRoles() []Role {
	return slices.DeleteFunc(slices.Clone(c.Roles), func(r Role) bool { return len(r.Requests()) == 0 })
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
// ownCounts is true if the scheduler reads the workload's own metadata, and not only its pods'.
func (c *checker) metadataAt(list, key string, ownCounts bool) *field.Path {
	has := func(meta metav1.ObjectMeta) bool {
		if list == "labels" {
			return metav1.HasLabel(meta, key)
		}
		return metav1.HasAnnotation(meta, key)
	}
	own := field.NewPath("metadata", list).Key(key)
	if ownCounts && has(c.ObjectMeta) {
		return own
	}
	for _, role := range c.Roles {
		if !ownCounts || has(role.Template.ObjectMeta) {
			return role.TemplateAt.Child("metadata", list).Key(key)
		}
	}
	return own
}

func (c *checker) labelAt(key string) *field.Path {
	return c.metadataAt("labels", key, c.Kind.HasOwnGroup())
}

func (c *checker) annotationAt(key string) *field.Path {
	return c.metadataAt("annotations", key, c.Kind.HasOwnGroup() || c.ignoresPodAnnotations(c.stack))
}

// oneOf gives "a", "a or b", or "a, b or c".
func oneOf(names []string) string {
	last := len(names) - 1
	if last < 1 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:last], ", ") + " or " + names[last]
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
