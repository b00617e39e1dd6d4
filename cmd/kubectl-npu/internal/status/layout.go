package status

import (
	"fmt"

	"github.com/npu-render/npu-render/cmd/internal/glossary"
	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
)

// This file says where a node's layout, or its device plugin, is not yet the policy's.

// Layout is how a node's cards are cut and offered, in the text form of package sharing.
type Layout struct {
	// Applied is what the node has, and Desired what the policy names.
	Applied string `json:"applied"`
	Desired string `json:"desired"`
	// NextPool is the pool that an upgrade will move the node to.
	NextPool string     `json:"nextPool,omitempty"`
	Step     *node.Step `json:"step,omitempty"`
}

// layoutOf returns nil for a node that neither has nor awaits a layout.
func layoutOf(n stack.Node) *Layout {
	if n.Report.Sharing == nil {
		return nil
	}
	return &Layout{n.Layout().String(), n.DesiredLayout().String(), n.NextPool(), n.Report.Sharing.Step}
}

func (l *Layout) String() string {
	switch {
	case l == nil:
		return ""
	case l.Applied != l.Desired:
		return l.Applied + " -> " + l.Desired
	}
	return l.Applied
}

// awaitsApproval says whether the node keeps its layout until an upgrade. A new node changes by itself.
func awaitsApproval(n stack.Node) bool {
	isUnderWay := n.Reason() == node.ReasonLayoutNotReady && n.SharingStep().State != node.StepUpgradePending
	changesByItself := isUnderWay && n.NextPool() == ""
	return n.LayoutPending() && !changesByItself
}

func (in *inspection) warnOfLayout() {
	n := in.n
	if !awaitsApproval(n) || in.row.Reason == Code(node.ReasonLayoutNotReady) {
		return
	}
	f := finding{severity: Warning, code: CodeLayoutPending}
	f.message = fmt.Sprintf("has %s, and the policy names %s", n.Layout().Describe(), n.DesiredLayout().Describe())
	switch {
	case n.NextPool() != "":
		f.message += ", in pool " + n.NextPool()
	case !stack.HasSharing(&in.pool):
		f.meaning = "only a pool with the section sharing can change its nodes' layout"
		f.next = "give pool " + in.row.Pool + " the section sharing: {mode: none}, sync, and run kubectl npu upgrade"
	}
	in.addFinding(f)
}

// checkCores finds a node that still has dynamic slices when no pool has that mode. The scheduler's setting changes with the sync.
func (in *inspection) checkCores() {
	if in.offered.Mode != sharing.Dynamic || in.scheduler == nil || in.scheduler.CutsDynamicSlices() {
		return
	}
	f := finding{severity: Error, code: codeCoresRefused, message: "offers only cores, and the scheduler refuses every job that asks for them"}
	if awaitsApproval(in.n) {
		f.next = "kubectl npu upgrade " + glossary.Node
	}
	in.refuseWith(f)
	in.avoid(codeCoresRefused)
}

// checkSoftLabel finds a label that the agent may no longer remove, as no pool has soft shares.
func (in *inspection) checkSoftLabel() {
	if in.Config == nil || in.Config.UsesSoftSharing() || !in.n.HasStaleSoftLabel() || in.n.HeldByUpgrade() {
		return
	}
	in.addFinding(finding{
		severity: Warning, code: CodeLabelConflict, message: "still has the label " + sharing.SoftLabel + ", and no soft shares",
		next: fmt.Sprintf("kubectl label node %s %s-", glossary.Node, sharing.SoftLabel),
	})
}

// warnOfOldPlugins counts the outdated pods of a pool's device plugin, unless its nodes' pending layouts account for them.
func (o *observed) warnOfOldPlugins(pool string, found *problems) {
	for _, workload := range o.Workloads {
		if workload.Pool() != pool || !workload.AwaitsUpgrade() {
			continue
		}
		pending := 0
		for _, n := range o.npuNodes {
			if n.Pool() == pool && n.LayoutPending() && !n.InMaintenance() {
				pending++
			}
		}
		if outdated := progressOf(workload).outdated; outdated > pending {
			message := fmt.Sprintf("its device plugin has changed, and still runs as it was on %s", words.Count(outdated, "node"))
			found.add(Warning, codePluginOutdated, "pool "+pool, message)
		}
	}
}
