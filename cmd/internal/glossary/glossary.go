// Package glossary holds the meaning of every reason, state, fault level and problem code, and what
// to do about it. "kubectl npu status", "npu-render explain" and docs/reference/status-codes.md all read it.
package glossary

import "slices"

// Placeholders in Entry.Next. Whoever knows the node replaces them.
const (
	Node = "<node>"
	// Pod is the node's set-up pod, with its namespace, as kubectl takes them. Step is the name of its step.
	Pod  = "-n <namespace> <pod>"
	Step = "<step>"
)

// Entry explains one name. Its texts are clauses, without a capital or a full stop.
type Entry struct {
	Name, Meaning string
	// Next is what ends the problem, or "" if there is none.
	Next string
}

// Group is the names of one kind.
type Group struct {
	// Title names the group, and Kind one of its entries.
	Title, Kind string
	Entries     []Entry
}

// Find returns the entry of a name. For an unknown name its texts are empty.
func (g Group) Find(name string) Entry {
	if i := slices.IndexFunc(g.Entries, func(e Entry) bool { return e.Name == name }); i >= 0 {
		return g.Entries[i]
	}
	return Entry{Name: name}
}

// Groups lists every group.
func Groups() []Group {
	return []Group{Reasons, Problems, SetupProblems(), Causes, ComponentStates, StepStates, CardStates, Levels, Differences, JobCauses}
}
