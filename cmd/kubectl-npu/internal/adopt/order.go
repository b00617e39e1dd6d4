package adopt

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/running"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// order is the sequence in which nodes lose their old pods.
type order struct {
	// first must be healthy before any other node moves: the canary, or the nodes that an earlier run left half-way.
	first, rest []string
	resumed     bool
}

func (a *adopter) moveOrder(ctx context.Context) (order, error) {
	var o order
	count := map[string]int{}
	for _, pod := range a.oldPods {
		count[pod.node]++
	}
	for _, n := range a.stack.Nodes {
		if running.Adopting(n) {
			o.first, o.resumed = append(o.first, n.Name), true
		} else if count[n.Name] > 0 {
			o.rest = append(o.rest, n.Name)
		}
	}
	if a.Canary != "" {
		if _, err := a.stack.NPUNode(a.Canary); err != nil {
			return o, err
		}
	}
	// An NPU node without old pods in a cluster that has been handed over was an earlier run's canary.
	proven := len(a.oldDaemonSets()) == 0 && slices.ContainsFunc(a.nodes, func(n placed) bool {
		return count[n.Name] == 0 && n.Up() && n.Allocatable() > 0
	})
	canaryDone := proven && !slices.Contains(o.rest, a.Canary)
	// With no old pod to move, a canary is only for trying the new ones.
	hasNewPods := slices.ContainsFunc(a.stack.Workloads, func(w stack.Workload) bool { return w.Pool() != "" })
	needsCanary := len(o.rest) > 0 && !canaryDone
	if len(o.rest) == 0 {
		needsCanary = a.CanaryOnly && !hasNewPods && len(a.nodes) > 0
	}
	if o.resumed || !needsCanary {
		return o, nil
	}
	jobs, err := a.stack.Jobs(ctx, a.client, a.keepsBusy)
	if err != nil {
		return o, err
	}
	a.refuseUntriedHooks(jobs)
	canary := a.Canary
	mayBeCanary := func(name string) bool { return count[name] > 0 || len(o.rest) == 0 }
	if canary == "" || !mayBeCanary(canary) {
		// The idle node that works and has the most old pods tries the most stop hooks.
		canary = ""
		best := -1
		for _, n := range a.nodes {
			score := count[n.Name]
			if n.Allocatable() > 0 {
				score += len(stack.Components())
			}
			if mayBeCanary(n.Name) && n.Up() && len(jobs[n.Name]) == 0 && score > best {
				canary, best = n.Name, score
			}
		}
	}
	if a.Canary != "" && canary != a.Canary {
		a.plan.Findings.Add(plan.Note{Text: fmt.Sprintf("Node %s has no old pod, so it cannot be the canary.", a.Canary)})
	}
	if canary == "" {
		a.plan.Blockers.Add(plan.Note{Text: "No NPU node is idle, and what the old pods do when they stop is unconfirmed. " +
			"Free one, or name one with --canary."})
		return o, nil
	}
	o.first, o.rest = []string{canary}, slices.DeleteFunc(o.rest, func(name string) bool { return name == canary })
	return o, nil
}

// refuseUntriedHooks keeps a first run from reaching busy nodes whose old installers act
// on the host when they stop. The canary's own check sees only that the NPUs come back.
func (a *adopter) refuseUntriedHooks(jobs map[string][]stack.Job) {
	var hooked []string
	for _, pod := range a.oldPods {
		if len(jobs[pod.node]) > 0 && catalog.RoleOf(pod.component) == catalog.Installer && pod.hasStopHook {
			hooked = append(hooked, fmt.Sprintf("%s on %s", pod.component, pod.node))
		}
	}
	if !a.CanaryOnly {
		a.plan.Blockers.AddList("These old pods have a stop hook, which may take from the host what a running job needs. "+
			"Run with --canary-only first, and see on the canary's host what the hooks did:", hooked)
	}
}

// keepsBusy leaves out the daemons, the old stack's among them, which hold the devices on every node.
func (a *adopter) keepsBusy(pod *corev1.Pod) string {
	if stack.ControllerOf(pod).Kind == kinds.DaemonSet.Kind || a.isMarked(pod) {
		return ""
	}
	return stack.UsesNPUs(pod)
}
