package upgrade

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
)

// goal is what a node is to have when its upgrade ends.
type goal struct {
	pool string
	// version is the driver's, or "" in a pool that does not manage it.
	version string
	// layout is the policy's, whatever the node reports. hasSharing is true if the pool has a pod that can bring it about.
	layout     sharing.Layout
	hasSharing bool
	// oldPlugin is the device plugin's pod, if it is outdated and only an upgrade replaces it.
	oldPlugin types.UID
}

func newGoal(live *stack.Stack, n stack.Node, oldPlugin *corev1.Pod) goal {
	g := goal{version: n.Report.DriverDesired}
	if pool := live.Destination(n); pool != nil {
		g.pool, g.hasSharing = pool.Name, stack.HasSharing(pool)
		g.layout, _ = sharing.Parse(pool.Layout()) // The node's sharing pod must name the same, so an unknown one is never approved.
		if n.NextPool() != "" {
			g.version = pool.DriverVersion
		}
	}
	if oldPlugin != nil {
		g.oldPlugin = oldPlugin.UID
	}
	return g
}

func (g goal) changesDriver(n stack.Node) bool {
	installed := n.Report.DriverInstalled
	return installed != "" && g.version != "" && !ascend.SameDriverVersion(installed, g.version)
}

func (g goal) changesLayout(n stack.Node) bool {
	isWrong := n.LayoutPending() || n.LayoutFailed()
	changesInPlace := g.hasSharing && isWrong
	return n.NextPool() != "" || changesInPlace
}

func (g goal) findsOldPlugin(pods []*corev1.Pod) bool {
	return g.oldPlugin != "" && slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.UID == g.oldPlugin })
}

// hasWork says whether a node with these pods needs anything that an upgrade does.
func (g goal) hasWork(n stack.Node, pods []*corev1.Pod) bool {
	return g.changesDriver(n) || g.changesLayout(n) || g.findsOldPlugin(pods)
}

// isReached says whether the node reports the driver and the layout.
func (g goal) isReached(n stack.Node) bool {
	hasDriver := g.version == "" || ascend.SameDriverVersion(n.Report.DriverInstalled, g.version)
	return hasDriver && n.Layout().String() == g.layout.String()
}

// check fails if the policy, as the node's agent has read it, has moved on since the plan.
func (g goal) check(n stack.Node) error {
	desired, moving := n.DesiredLayout(), n.NextPool() != ""
	switch {
	case moving && n.NextPool() != g.pool:
		return fmt.Errorf("its agent would move it to pool %s, and its labels chose pool %s", words.Line(n.NextPool()), g.pool)
	case desired.String() != g.layout.String():
		return fmt.Errorf("the policy now names the layout %s, not %s", desired, g.layout)
	case !moving && !ascend.SameDriverVersion(n.Report.DriverDesired, g.version):
		return fmt.Errorf("the policy now names driver %s, not %s", cmp.Or(n.Report.DriverDesired, "none"), g.version)
	}
	return nil
}

// changes lists what the upgrade of a node changes, for the plan.
func (g goal) changes(n stack.Node) (changes []string) {
	if g.changesDriver(n) {
		changes = append(changes, n.Report.DriverInstalled+" -> "+g.version)
	}
	switch {
	case !g.changesLayout(n):
	case n.LayoutPending():
		changes = append(changes, fmt.Sprintf("layout %s -> %s", n.Layout(), g.layout))
	default:
		changes = append(changes, fmt.Sprintf("layout %s, which has failed", g.layout))
	}
	if n.NextPool() != "" {
		changes = append(changes, "moves to pool "+g.pool)
	}
	if g.oldPlugin != "" && !g.changesLayout(n) {
		changes = append(changes, "a new device plugin pod")
	}
	return changes
}

// describe says what a node has once it has reached the goal.
func (g goal) describe() string {
	var parts []string
	if g.version != "" {
		parts = append(parts, "driver "+g.version)
	}
	if g.hasSharing || g.version == "" {
		parts = append(parts, g.layout.Describe())
	}
	return strings.Join(parts, ", ")
}
