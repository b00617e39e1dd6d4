package status

import (
	"github.com/npu-render/npu-render/cmd/internal/glossary"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
)

func (in *inspection) gated() bool { return stack.HasTaint(in.n.Spec.Taints, in.Gate()) }

// checkGate finds a node that would be ready, but takes no job yet. On any other the taint is only a symptom.
func (in *inspection) checkGate() {
	if in.row.Ready != isTrue || !in.gated() {
		return
	}
	f := finding{severity: Error, code: CodeGated, message: "its NPUs work, but it still has the taint " + in.Gate().Key}
	if in.Config == nil || in.Config.Gate == node.GateNone {
		f.meaning = "no agent removes the taint: the policy has agent.gate: none, or no agent"
		f.next = "kubectl taint node " + glossary.Node + " " + in.Gate().ToString() + "-"
	}
	in.addFinding(f)
	in.row.setVerdict(isFalse, CodeGated, f.message)
}
