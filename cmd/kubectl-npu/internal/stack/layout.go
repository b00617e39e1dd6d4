package stack

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/npu-render/npu-render/cmd/internal/nodepool"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
)

// Layout returns how the node's cards are cut and offered. A text that is no layout counts as none.
func (n Node) Layout() sharing.Layout {
	layout, _ := sharing.Parse(n.sharing().Applied)
	return layout
}

// DesiredLayout returns the layout that the node's agent has read in the policy.
func (n Node) DesiredLayout() sharing.Layout {
	layout, _ := sharing.Parse(n.sharing().Desired)
	return layout
}

func (n Node) sharing() *node.SharingReport { return cmp.Or(n.Report.Sharing, &node.SharingReport{}) }

// SharingStep is npu-setup's last word on the layout. It is the zero value if there is none.
func (n Node) SharingStep() node.Step { return ptr.Deref(n.sharing().Step, node.Step{}) }

// NextPool names the pool that selects the node, while the node waits for an upgrade to move it there.
func (n Node) NextPool() string { return n.sharing().NextPool }

// LayoutPending says whether the policy names another layout than the node has.
func (n Node) LayoutPending() bool { return n.Report.Sharing.Pending() }

// LayoutFailed says whether some of the node's chips are not cut or shared as its layout says.
func (n Node) LayoutFailed() bool {
	return n.Reason() == node.ReasonLayoutFailed || n.SharingStep().State == node.StepFailed
}

// Reason is that of the agent's verdict, or "".
func (n Node) Reason() node.Reason {
	return node.Reason(ptr.Deref(n.Condition(node.ConditionReady), corev1.NodeCondition{}).Reason)
}

// HasStaleSoftLabel says whether the agent's label for soft shares is still on a node that no longer has any.
func (n Node) HasStaleSoftLabel() bool {
	owned, _ := Owned(n.Node) // A list that cannot be read claims nothing.
	value, labelled := n.Labels[sharing.SoftLabel]
	return labelled && owned.Labels[sharing.SoftLabel] == value && n.Reported && n.Layout().Mode != sharing.Soft
}

// HasSharing says whether a pool, which may be nil, has the section sharing, and so a pod that can change its hosts' layouts.
func HasSharing(pool *node.Pool) bool { return pool != nil && pool.Settings.Layout != "" }

// Destination returns the pool that a node is in or, if it is on its way to another, that one. It may be nil.
// The node's own report does not choose it: the pools' requirements do.
func (s *Stack) Destination(n Node) *node.Pool {
	onItsWay := n.NextPool() != "" || n.Pool() == ""
	if onItsWay && s.Config != nil {
		if names := nodepool.Matching(s.Config.Pools, n.Labels, n.Report.Chip); len(names) == 1 {
			return s.Pool(names[0])
		}
	}
	return s.Pool(n.Pool())
}

// AgentIgnoresSharing says whether a node's agent is from before the section sharing, and its pool has one.
func (s *Stack) AgentIgnoresSharing(n Node) bool {
	return n.Reported && n.Report.Version == 0 && HasSharing(s.Pool(n.Pool()))
}

// agentBehindOnLayout says whether a node's report still names another layout than its pool does.
func (s *Stack) agentBehindOnLayout(n Node) bool {
	pool := s.Destination(n)
	return pool != nil && n.Report.Version > 0 && n.DesiredLayout().String() != pool.Layout()
}

// Cards is how many cards the node should have. The node writes that number, so it is bounded.
func (n Node) Cards() int {
	const most = 64
	return min(max(n.Report.Expected, 0), most)
}

// Offered returns the capacity of the node's NPU resources, without those of an earlier layout.
// The kubelet keeps such a resource's capacity for five minutes, with nothing allocatable, and then its name.
func (n Node) Offered() corev1.ResourceList {
	offered, ofLayout := corev1.ResourceList{}, n.Layout().Resources(n.Report.Chip, n.Cards())
	offersOthers := CountNPUs(n.Status.Allocatable) > 0
	for name, capacity := range n.Status.Capacity {
		allocatable := n.Status.Allocatable[name]
		// A node that has left a pool with sharing reports no layout any more.
		isPart := name == ascend.CoreResource || ascend.SliceOf(string(name)) != ""
		isOfEarlierPool := n.Reported && isPart && offersOthers
		mayBeOld := n.Report.Sharing != nil || isOfEarlierPool
		isLeftOver := mayBeOld && allocatable.IsZero() && !slices.Contains(ofLayout, string(name))
		if countsNPUs(name) && !capacity.IsZero() && !isLeftOver {
			offered[name] = capacity
		}
	}
	return offered
}

// OfferedLayout is Layout, but also finds what a device plugin's raw flags have brought about. It knows no slices that were cut by hand.
func (n Node) OfferedLayout() sharing.Layout {
	offered, chip := n.Offered(), n.Report.Chip
	whole, cores := offered[corev1.ResourceName(chip.Resource())], offered[ascend.CoreResource]
	perCard := int(whole.Value()) / max(n.Report.Present, n.Report.Seen.Offered, n.Report.Expected, 1)
	switch {
	case !n.Layout().IsNone():
		return n.Layout()
	case !cores.IsZero():
		return sharing.Layout{Mode: sharing.Dynamic}
	case perCard < 2:
		return sharing.Layout{Mode: sharing.None}
	case chip.SharesPlainly():
		return sharing.Layout{Mode: sharing.Shared, Count: perCard}
	}
	return sharing.Layout{Mode: sharing.Soft}
}
