package workload

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Rule names a kind of problem. It is also the code of the finding.
type Rule string

// The rules whose breach keeps a workload from running.
const (
	BadKind      Rule = "JobKind"
	Refused      Rule = "JobRefused"
	BadResource  Rule = "JobResource"
	BadGang      Rule = "JobGang"
	BadScheduler Rule = "JobScheduler"
	BadLayout    Rule = "JobLayout"
	BadCount     Rule = "JobCardCount"
	BadSharing   Rule = "JobSharing"
	NoPool       Rule = "JobPlacement"
	BadRuntime   Rule = "JobRuntime"
)

// The rules whose breach does not.
const (
	// Fragile is for a workload that runs only on some nodes, or only if the cluster has more than the stack shows.
	Fragile Rule = "JobFragile"
	// Ignored is for a setting that the stack passes over.
	Ignored Rule = "JobSettingIgnored"
)

// StopsJob reports whether a workload that breaks the rule does not run.
func (r Rule) StopsJob() bool { return r != Fragile && r != Ignored }

// Effect is what becomes of a workload that has a problem.
type Effect int

// The effects.
const (
	// Harmless means that it can run.
	Harmless Effect = iota
	// NoPods means that its controller makes no pods, or that the API server refuses them.
	NoPods
	// StaysPending means that the scheduler does not admit the job, or does not place its pods.
	StaysPending
	// FailsAtKubelet means that its pods are placed, and then refused by the node.
	FailsAtKubelet
	// NoDevices means that its containers start without their cards or the driver.
	NoDevices
)

func (r Rule) usualEffect() Effect {
	switch r {
	case Fragile, Ignored:
		return Harmless
	case BadKind, Refused:
		return NoPods
	case BadRuntime:
		return NoDevices
	}
	return StaysPending
}

// Problem is one breach of a rule.
type Problem struct {
	Rule Rule
	// Effect is, under the rule Fragile, what happens where the workload is unlucky.
	Effect Effect
	// Field is a path in the manifest, such as spec.tasks[0].template.spec.runtimeClassName. The manifest may not set it.
	Field string
	// Message is a clause that says what is wrong, and Fix a sentence that says what to do. Both may hold users' text.
	Message, Fix string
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

// fragile turns a problem into a warning, with the condition under which the job runs all the same.
func fragile(p Problem, condition string) Problem {
	if p.Rule.StopsJob() {
		p.Rule, p.Message = Fragile, p.Message+"; "+condition
	}
	return p
}
