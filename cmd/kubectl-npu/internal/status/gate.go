package status

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/internal/glossary"
	"github.com/npu-render/npu-render/fn/node"
)

func (in *inspection) gated() bool {
	return slices.ContainsFunc(in.n.Spec.Taints, func(taint corev1.Taint) bool { return taint.MatchTaint(in.Gate()) })
}

// checkGate finds a node that would be ready, but takes no job yet. On any other the taint is only a symptom.
func (in *inspection) checkGate() {
	if in.row.Ready != isTrue || !in.gated() {
		return
	}
	f := finding{severity: Error, code: codeGated, message: "its NPUs work, but it still has the taint " + in.Gate().Key}
	if in.Config == nil || in.Config.Gate == node.GateNone {
		f.meaning = "no agent removes the taint: the policy has agent.gate: none, or no agent"
		f.next = "kubectl taint node " + glossary.Node + " " + in.Gate().ToString() + "-"
	}
	in.addFinding(f)
	in.row.setVerdict(isFalse, codeGated, f.message)
}
