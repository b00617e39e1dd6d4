package why

import (
	"cmp"
	"slices"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/forjobs"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/workload"
)

// This file applies the static rules, which are package workload's.

// assumedStack stands for a stack that could not be read. Its one pool has any chip, and Volcano picks its cards.
var assumedStack = workload.Stack{
	Release: forjobs.AssumedRelease, Volcano: true, Trainer: true,
	Pools: []workload.Pool{{VolcanoPicks: true, Runtime: workload.ByDefault}},
}

func (q *inquiry) facts() workload.Stack {
	if q.cluster == nil {
		return assumedStack
	}
	return q.cluster.facts
}

// withRealNodes splits each pool into the kinds of node that it has, which a policy need not describe.
func (q *inquiry) withRealNodes(facts workload.Stack, live *stack.Stack) workload.Stack {
	type nodeKind struct {
		pool, layout, acceleratorType string
		chip                          ascend.Chip
		devices                       int
	}
	var pools []workload.Pool
	seen, hasNodes := map[nodeKind]bool{}, map[string]bool{}
	for _, n := range live.NPUNodes() {
		pool, known := q.poolOf(facts, n)
		kind := nodeKind{pool.Name, pool.Layout.String(), n.Labels[ascend.LabelAcceleratorType], n.Report.Chip, n.Report.Expected}
		if !known || seen[kind] {
			continue
		}
		seen[kind], hasNodes[kind.pool] = true, true
		pool.Chip, pool.Devices, pool.AcceleratorType = cmp.Or(kind.chip, pool.Chip), cmp.Or(kind.devices, pool.Devices), kind.acceleratorType
		// The nodes' own taints are looked at later.
		pool.Taints = nil
		pools = append(pools, pool)
	}
	for _, pool := range facts.Pools {
		// A named pool may be scaled to zero, whereas an empty catch-all would only stand for chips that nobody has.
		mayGetNodes := !pool.CatchAll || len(hasNodes) == 0
		if !hasNodes[pool.Name] && mayGetNodes {
			pools = append(pools, pool)
		}
	}
	// Whatever webhook the user's Volcano has, it has done its work on a live job.
	facts.Pools, facts.UsersVolcano = pools, false
	return facts
}

// problems lists what the static rules find. Selectors and taints are left to the real nodes.
func (q *inquiry) problems() []workload.Problem {
	var all []workload.Problem
	if q.cluster == nil {
		all = workload.CheckAlone(q.job.Workload)
	} else {
		all = workload.Check(q.job.Workload, q.cluster.facts)
	}
	return slices.DeleteFunc(all, func(p workload.Problem) bool {
		needsLayout := p.Rule == workload.BadLayout || p.Rule == workload.BadCount || p.Rule == workload.BadSharing
		undecidable := needsLayout && q.layoutUnknown
		return p.Rule == workload.NoPool || undecidable
	})
}

// broken lists the rules that the job breaks with one of these effects.
func (q *inquiry) broken(effects ...workload.Effect) []Cause {
	return causesOf(q.problems(), func(p workload.Problem) bool { return p.Rule.StopsJob() && slices.Contains(effects, p.Effect) })
}

// suspects lists what makes the job wait on some clusters and not on others.
func (q *inquiry) suspects() []Cause {
	return causesOf(q.problems(), func(p workload.Problem) bool {
		explainsMissingPods := p.Effect == workload.NoPods && q.lacksPods()
		explainsWait := p.Effect == workload.StaysPending || explainsMissingPods
		return p.Rule == workload.Fragile && explainsWait
	})
}

// unpicked lists what in the job would make Volcano pick no cards for it. It serves once the device plugin has
// refused a pod, which shows that Volcano is to pick them, and that a job that is only fragile has been unlucky.
func (q *inquiry) unpicked() []Cause {
	problems := q.problems()
	if q.cluster == nil {
		problems = workload.Check(q.job.Workload, assumedStack)
	}
	return causesOf(problems, func(p workload.Problem) bool { return p.Effect == workload.FailsAtKubelet })
}

func causesOf(problems []workload.Problem, matches func(workload.Problem) bool) []Cause {
	var causes []Cause
	for _, p := range problems {
		cause := Cause{Code: Code(p.Rule), Message: p.Message, Field: p.Field, Next: p.Fix}
		// Each role of a job may have the same fault.
		isRepeat := slices.ContainsFunc(causes, func(c Cause) bool { return c.Message == cause.Message })
		if matches(p) && !isRepeat {
			causes = append(causes, cause)
		}
	}
	return causes
}

// usesVolcano reports whether the job needs a PodGroup and a queue.
func (q *inquiry) usesVolcano(facts workload.Stack) bool {
	return q.group != nil || q.job.Kind == workload.VolcanoJob ||
		slices.ContainsFunc(q.job.Roles, func(role workload.Role) bool { return q.job.Scheduler(role, facts) == ascend.Volcano })
}
