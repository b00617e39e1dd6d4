package workload

// Rule names a kind of problem. It is also the code of the finding.
type Rule string

// The rules whose breach keeps a workload from running.
const (
	BadKind      Rule = "JobKind"
	BadAscendJob Rule = "JobRefused"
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
	case BadKind, BadAscendJob:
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
