package upgrade

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
)

// target is a node to upgrade, as the plan saw it.
type target struct {
	stack.Node
	goal goal
	// held is set if an earlier run left the node out of service.
	held   *hold
	canary bool
	pods   occupants
}

func (t target) String() string {
	changes := cmp.Or(strings.Join(t.goal.changes(t.Node), ", "), t.goal.describe())
	text := fmt.Sprintf("%s (pool %s): %s", t.Name, cmp.Or(t.Pool(), t.goal.pool), changes)
	cordoned := t.Spec.Unschedulable
	if t.held != nil {
		cordoned = t.held.Cordoned
	}
	for _, remark := range []struct {
		holds bool
		text  string
	}{
		{t.canary, "canary"},
		{t.begun() && !t.failedBefore(), "begun earlier"},
		{t.failedBefore(), "failed earlier, and is tried again before any other"},
		{t.pods.busy(), "busy"},
		{len(t.pods.evicted) > 0, "drained"},
		{cordoned, "stays cordoned"},
	} {
		if remark.holds {
			text += "; " + remark.text
		}
	}
	return text
}

// begun is also true for a node whose hold is gone, and which still has an upgrade's maintenance label.
func (t target) begun() bool { return t.held != nil || inOurMaintenance(t.Node.Node) }

func (t target) failedBefore() bool { return t.held != nil && t.held.Failure != "" }

// isRefusedByHost finds a node that would lose its old device plugin, and get no new one. A new driver may be the cure.
func (t target) isRefusedByHost() bool {
	return t.NextPool() == "" && strings.Contains(t.SharingStep().Message, sharing.ForeseenRefusal) && !t.goal.changesDriver(t.Node)
}

func (t target) locked() bool { return t.held != nil && t.held.Lock.live() }

func choose(live *stack.Stack, options Options) ([]stack.Node, error) {
	if err := live.CheckPool(options.Pool); err != nil {
		return nil, err
	}
	candidates := slices.DeleteFunc(slices.Clone(live.Nodes), func(n stack.Node) bool { return !n.HasNPUs() && !isMarked(n) })
	for _, name := range slices.Concat(options.Nodes, options.Canaries) {
		if !slices.ContainsFunc(candidates, func(n stack.Node) bool { return n.Name == name }) {
			_, err := live.NPUNode(name)
			return nil, err
		}
	}
	return slices.DeleteFunc(candidates, func(n stack.Node) bool {
		notNamed := len(options.Nodes) > 0 && !slices.Contains(options.Nodes, n.Name)
		inOtherPool := options.Pool != "" && n.Pool() != options.Pool
		return notNamed || inOtherPool || !options.Selector.Matches(labels.Set(n.Labels))
	}), nil
}

// findTargets returns the nodes to upgrade, and why others must wait.
func (u *upgrader) findTargets(live *stack.Stack, chosen []stack.Node, oldPlugins map[string]*corev1.Pod,
) (targets []target, leftOut []string) {
	for _, n := range chosen {
		held, err := holdOn(n.Node)
		t := target{Node: n, goal: newGoal(live, n, oldPlugins[n.Name]), held: held, canary: held != nil && held.Canary}
		reason := cmp.Or(u.whyNotCurrent(live, t), u.whyLeftOut(n, u.plannedAt))
		hasWork := len(t.goal.changes(n)) > 0
		switch {
		case err != nil:
			leftOut = append(leftOut, n.Name+": "+err.Error())
		case t.begun():
			targets = append(targets, t)
		case !hasWork && n.LayoutPending() && !live.AgentBehind(n):
			leftOut = append(leftOut, fmt.Sprintf("%s: it has the layout %s, which only a pool with sharing can undo; "+
				"give pool %s the section sharing: {mode: none}", n.Name, n.Layout(), t.goal.pool))
		case !hasWork && !live.AgentBehind(n) && !live.AgentIgnoresSharing(n):
		case reason == "" && t.isRefusedByHost():
			leftOut = append(leftOut, n.Name+": "+words.Line(n.SharingStep().Message))
		case reason != "":
			leftOut = append(leftOut, n.Name+": "+reason)
		default:
			targets = append(targets, t)
		}
	}
	return targets, leftOut
}

// whyNotCurrent says why the report of a node's running agent does not follow the synced policy, or "".
func (u *upgrader) whyNotCurrent(live *stack.Stack, t target) string {
	switch {
	case !t.Up() || !t.AgentAlive(u.plannedAt):
		return ""
	case live.AgentIgnoresSharing(t.Node):
		return "its agent image is too old for sharing; sync a newer one"
	case live.AgentBehind(t.Node):
		return "its agent has not yet read the synced configuration"
	}
	if err := t.goal.check(t.Node); err != nil {
		return err.Error()
	}
	return ""
}

// whyLeftOut says why a node's upgrade cannot begin, or "".
func (o Options) whyLeftOut(n stack.Node, now time.Time) string {
	switch {
	case !n.Up():
		return "the node is not Ready"
	case !n.AgentAlive(now):
		return "its agent has stopped reporting"
	case n.Report.Driver == nil && n.Report.DriverDesired != "":
		return "npu-setup has not reported on its driver; see the logs of its driver pod and its agent"
	case n.LayoutPending() && n.Report.Sharing.Step == nil && n.NextPool() == "":
		return "npu-setup has not reported on its layout; see the logs of its sharing pod and its agent"
	}
	return o.whyNoReboot(n)
}

// rank puts the nodes that make the best canaries first: an idle one whose cards all work proves the most.
func (t target) rank() int {
	switch {
	case t.begun():
		return 0
	case t.pods.busy():
		return 4
	case t.InMaintenance(), t.LayoutFailed(), t.Report.Healthy < max(t.Report.Expected, 1):
		return 3
	case len(t.pods.evicted) > 0:
		return 2
	}
	return 1
}

// markCanaries gives one to each pool that no earlier run has begun, and moves them forward.
func markCanaries(targets []target, named []string) {
	covered := map[string]bool{}
	for _, name := range named {
		// A canary that is already upgraded is no error, since an interrupted command is repeated with the same flags.
		if i := slices.IndexFunc(targets, func(t target) bool { return t.Name == name }); i >= 0 {
			targets[i].canary, covered[targets[i].Pool()] = true, true
		}
	}
	for i, t := range targets {
		if !covered[t.Pool()] {
			covered[t.Pool()] = true
			targets[i].canary = t.canary || t.held == nil
		}
	}
	first := func(t target) int {
		if t.begun() || t.canary {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(targets, func(a, b target) int { return first(a) - first(b) })
}

func heldElsewhere(live *stack.Stack, targets []target) []string {
	var names []string
	for _, n := range live.Nodes {
		if n.HeldByUpgrade() && !slices.ContainsFunc(targets, func(t target) bool { return t.Name == n.Name }) {
			names = append(names, n.Name)
		}
	}
	return names
}
