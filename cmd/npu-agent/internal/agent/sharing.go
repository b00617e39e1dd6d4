package agent

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/npu-agent/internal/labels"
	"github.com/npu-render/npu-render/cmd/npu-agent/internal/readiness"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
)

// holdForLayout keeps a node in its pool while the pool that now selects it has another layout, since
// the move would replace its device plugin. next is that other pool, or nil if the node is not held.
func holdForLayout(config node.Config, n *corev1.Node, choice labels.Choice, applied string) (held labels.Choice, next *node.Pool) {
	i := slices.IndexFunc(config.Pools, func(pool node.Pool) bool { return pool.Name == n.Labels[node.LabelPool] })
	if i < 0 || config.Pools[i].Settings.Disabled || choice.Label == "" || choice.Label == config.Pools[i].Name {
		return choice, nil
	}
	current, wanted := config.Pools[i], choice.Pool
	sameLayout := wanted.Layout() == applied
	hasNoJobs := !offersCards(n) || isEmptiedByUpgrade(n)
	// Only a sharing pod can change the host. If the new pool has none, the old pool's must first undo the layout.
	movesFirst := wanted.Settings.Layout != "" && hasNoJobs
	neitherCanChangeHost := current.Settings.Layout == "" && wanted.Settings.Layout == ""
	if sameLayout || movesFirst || neitherCanChangeHost {
		return choice, nil
	}
	return labels.Choice{Pool: current, Label: current.Name}, &wanted
}

// offersCards also holds for a node that has done so: its plugin may only be restarting.
func offersCards(n *corev1.Node) bool {
	for name, amount := range n.Status.Capacity {
		if ascend.IsNPUResource(string(name)) && !amount.IsZero() {
			return true
		}
	}
	return readiness.Initialized(n)
}

func isEmptiedByUpgrade(n *corev1.Node) bool {
	_, held := n.Labels[node.LabelUpgrade]
	return held && readiness.InMaintenance(n)
}

// labelSharing tells the scheduler that the node has soft shares. The label follows the host, not the policy.
// Where no pool has that mode the admission policy does not allow this, and `kubectl npu upgrade` removes the label.
func (p *pass) labelSharing(e *edit) {
	if !p.config.UsesSoftSharing() {
		return
	}
	_, owned := e.owned.Labels[sharing.SoftLabel]
	switch report := p.verdict.Report.Sharing; {
	case report != nil && report.Applied == string(sharing.Soft):
		e.label(sharing.SoftLabel, sharing.SoftLabelValue)
	case owned:
		e.unlabel(sharing.SoftLabel)
	}
}
