package status

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/catalog"
)

// Goal is what kubectl npu wait waits for. A report that was compared with a policy must always be in sync.
type Goal struct {
	// Ready asks for a report without errors. With MinReady, those of the other nodes are allowed.
	Ready bool
	// Nodes is how many NPU nodes must have joined.
	Nodes int
	// MinReady, if set, is how many nodes must work. A percentage is of the NPU nodes, or of Nodes if that is more.
	MinReady *intstr.IntOrString
}

// Unmet says in one line which conditions of the goal do not hold, and why. It is "" if all do.
func (r *Report) Unmet(goal Goal) string {
	var unmet []string
	if r.Git != nil && !r.Git.InSync {
		unmet = append(unmet, "not synced: "+words.Some(words.Each(r.Git.Differences)))
	}
	if len(r.Nodes) < goal.Nodes {
		unmet = append(unmet, fmt.Sprintf("too few nodes: %d of %s have joined", len(r.Nodes), words.Count(goal.Nodes, "NPU node")))
	}
	problems := slices.DeleteFunc(slices.Clone(r.Problems), func(p Problem) bool { return p.Severity != Error || p.Code == codeOutOfSync })
	if goal.MinReady != nil {
		needed := r.needed(goal)
		if len(r.Nodes)-len(r.failingNodes()) < needed {
			unmet = append(unmet, "too few ready nodes: "+r.describeWorking(goal))
		} else if behind := r.behind(needed); len(behind) > 0 {
			unmet = append(unmet, "not rolled out: "+words.Some(behind))
		}
		problems = slices.DeleteFunc(problems, r.isOfSomeNodes)
	}
	if goal.Ready && len(problems) > 0 {
		unmet = append(unmet, fmt.Sprintf("not ready: %s; %s", r.counts(), problems[0]))
	}
	return words.Line(strings.Join(unmet, "; "))
}

// Met describes a report that meets the goal.
func (r *Report) Met(goal Goal) string {
	var text strings.Builder
	if !goal.Ready {
		text.WriteString("Synced. " + r.Git.text())
	}
	if goal.MinReady != nil {
		text.WriteString("Enough nodes: " + words.Line(r.describeWorking(goal)) + ".\n")
	} else if goal.Ready {
		text.WriteString(r.Summary() + "\n")
	}
	// A sync that has arrived has not changed these nodes.
	for _, problem := range r.Problems {
		if slices.Contains([]Code{codeUpgradePending, CodeLayoutPending, codePluginOutdated}, problem.Code) {
			fmt.Fprintf(&text, "Still to do: %s; next: %s\n", problem, words.Line(problem.Next))
		}
	}
	return text.String()
}

func (r *Report) needed(goal Goal) int {
	// The flag has been checked, so this cannot fail.
	needed, _ := intstr.GetScaledValueFromIntOrPercent(goal.MinReady, max(len(r.Nodes), goal.Nodes), true)
	return max(needed, 1)
}

// failingNodes names the nodes that have an error, or a pod of a node component that is not ready.
func (r *Report) failingNodes() (names []string) {
	hasError := map[string]bool{}
	for _, problem := range r.Problems {
		for _, name := range problem.Nodes {
			hasError[name] = hasError[name] || problem.Severity == Error
		}
	}
	for _, n := range r.Nodes {
		if hasError[n.Name] || n.podNotReady {
			names = append(names, n.Name)
		}
	}
	return names
}

func (r *Report) describeWorking(goal Goal) string {
	failing := r.failingNodes()
	text := fmt.Sprintf("%d of %s ready, and --min-ready %s asks for %d",
		len(r.Nodes)-len(failing), words.Count(len(r.Nodes), "NPU node"), goal.MinReady, r.needed(goal))
	if len(failing) > 0 {
		text += " (not ready: " + words.Some(failing) + ")"
	}
	return text
}

// isOfSomeNodes is false for a problem of the cluster, of a service, or of a whole workload.
func (r *Report) isOfSomeNodes(problem Problem) bool {
	i := slices.IndexFunc(r.Components, func(c Component) bool { return string(c.Name) == problem.Subject })
	if i < 0 {
		return len(problem.Nodes) > 0
	}
	component := r.Components[i]
	ofWholeWorkload := func(w Workload) bool { return w.Cause == stack.PodRefused || w.Cause == stack.JobFailed }
	return component.onNodes() && !component.lacksWorkload && !slices.ContainsFunc(component.Workloads, ofWholeWorkload)
}

func (c Component) onNodes() bool { return catalog.RoleOf(c.Name) != catalog.Service }

// behind describes the node components that have too few current pods for the needed
// nodes. Their nodes look ready meanwhile, as they still run the old pods.
func (r *Report) behind(needed int) (lines []string) {
	for _, component := range r.Components {
		current := 0
		for _, workload := range component.Workloads {
			current += workload.current
		}
		// The agent runs on nodes without NPUs too, and another component may run in only some pools.
		least := min(needed, component.Desired-(len(r.Nodes)-needed))
		if component.onNodes() && current < least {
			lines = append(lines, fmt.Sprintf("%s has %d of %d pods ready and up to date", component.Name, current, component.Desired))
		}
	}
	return lines
}
