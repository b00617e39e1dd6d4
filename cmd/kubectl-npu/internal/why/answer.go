package why

import (
	"fmt"
	"slices"

	"github.com/npu-render/npu-render/cmd/internal/glossary"
	"github.com/npu-render/npu-render/cmd/internal/words"
)

// Answer says where a pod or job stands, and why.
type Answer struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	State     State  `json:"state"`
	// Summary is a clause on what it needs or has.
	Summary string `json:"summary,omitempty"`
	// Causes has the one to mend first at its start. For a job that runs, they say what is wrong with it all the same.
	Causes []Cause `json:"causes"`
	// Nodes is set where a pod found no room. It has the nodes that came nearest first.
	Nodes []Node `json:"nodes,omitempty"`
	// Scheduler holds what the scheduler said in its last cycle.
	Scheduler []string `json:"scheduler,omitempty"`
	// Unread names the resources that the user may not list.
	Unread []string `json:"unread,omitempty"`
	// NotInstalled is true if the cluster has no rendered stack, so that its rules and its cards were left out.
	NotInstalled bool `json:"notInstalled,omitempty"`
}

// State is where a pod or job stands.
type State string

// The states.
const (
	Running   State = "running"
	Completed State = "completed"
	// Waiting means that a pod is missing or has no node, and Starting that all have their nodes.
	Waiting  State = "waiting"
	Starting State = "starting"
	Failing  State = "failing"
	// Stopped means that someone has suspended it, scaled it to zero or deleted it.
	Stopped State = "stopped"
)

// Works reports whether the pod or job runs, or has done its work.
func (a *Answer) Works() bool { return a.State == Running || a.State == Completed }

// Cause is one thing that keeps a job from running.
type Cause struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Field is the place in the job's manifest, if the cause lies there.
	Field string `json:"field,omitempty"`
	Next  string `json:"next"`
	// Later is true for a fault that does not hold the job up now, and will show once it has its nodes.
	Later bool `json:"later,omitempty"`
}

// Node says why one node has no room.
type Node struct {
	Name string `json:"name"`
	// Room counts the job's waiting pods that it could take.
	Room    int    `json:"room"`
	Codes   []Code `json:"codes,omitempty"`
	Message string `json:"message,omitempty"`
}

// Code names a cause. Besides those below it can be a rule of package workload, or a code of package status.
// Package glossary explains each.
type Code string

// The codes that only this package gives.
const (
	codeSuspended        Code = "Suspended"
	codeQueueMissing     Code = "QueueMissing"
	codeQueueFull        Code = "QueueFull"
	codeQuotaExceeded    Code = "QuotaExceeded"
	codeNameTaken        Code = "NameTaken"
	codeComponentDown    Code = "ComponentDown"
	codeNoScheduler      Code = "NoScheduler"
	codeNPUPluginMissing Code = "NPUPluginMissing"
	codePodsTerminating  Code = "PodsTerminating"
	codeNodeSelector     Code = "NodeSelector"
	codeTainted          Code = "Tainted"
	codeTooFewCards      Code = "TooFewCards"
	codeTooFewFree       Code = "TooFewFree"
	codeCardsInUse       Code = "CardsInUse"
	codeFragmented       Code = "Fragmented"
	codeCardsUnlisted    Code = "CardsUnlisted"
	codeSubHealthy       Code = "SubHealthy"
	codeNodeFull         Code = "NodeFull"
	codeSchedulerRefuses Code = "SchedulerRefuses"
	codeRefusedByKubelet Code = "RefusedByKubelet"
	codePodFailed        Code = "PodFailed"
	codePodStarting      Code = "PodStarting"
	codeCauseUnknown     Code = "CauseUnknown"
)

// because returns a cause with the code's usual next step.
func (c Code) because(format string, args ...any) Cause {
	return Cause{Code: c, Message: fmt.Sprintf(format, args...), Next: glossary.JobCauses.Find(string(c)).Next}
}

func (c Cause) next(format string, args ...any) Cause {
	c.Next = fmt.Sprintf(format, args...)
	return c
}

// finish drops the causes that repeat, and bounds what tenants and nodes wrote.
func (a *Answer) finish() {
	const longest = 1000
	causes := []Cause{}
	for _, cause := range a.Causes {
		cause.Message = words.Clip(cause.Message, longest)
		cause.Field = words.Clip(cause.Field, longest)
		cause.Next = words.Clip(cause.Next, longest)
		if !slices.ContainsFunc(causes, func(c Cause) bool { return c.Code == cause.Code && c.Message == cause.Message }) {
			causes = append(causes, cause)
		}
	}
	a.Causes = causes
	for i := range a.Nodes {
		a.Nodes[i].Message = words.Clip(a.Nodes[i].Message, longest)
	}
	for i := range a.Scheduler {
		a.Scheduler[i] = words.Clip(a.Scheduler[i], longest)
	}
	a.Summary = words.Clip(a.Summary, longest)
	a.Unread = slices.Compact(slices.Sorted(slices.Values(a.Unread)))
}
