package agent

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/npu-agent/internal/readiness"
	"github.com/npu-render/npu-render/fn/node"
)

// gateTaint is only ever NoSchedule, which evicts nothing. The same key with
// another effect is someone else's taint.
func gateTaint(key string) corev1.Taint {
	return corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule}
}

func isGate(key string) func(corev1.Taint) bool {
	return func(taint corev1.Taint) bool { return taint.MatchTaint(new(gateTaint(key))) }
}

func hasGate(n *corev1.Node, key string) bool { return slices.ContainsFunc(n.Spec.Taints, isGate(key)) }

// gate removes the taint from a node that has stayed ready. With GateContinuous it also adds
// it to one that is not ready.
func (p *pass) gate(ctx context.Context) error {
	condition, key := p.writtenCondition(), p.config.GateTaint
	if condition == nil {
		return nil
	}
	usable, tainted := p.verdict.Usable(), hasGate(p.node, key)
	if p.verdict.Settled && tainted {
		return p.removeGate(ctx, key)
	}
	if usable || tainted || p.config.Gate != node.GateContinuous {
		return nil
	}
	// Installing the stack can restart the device plugin of a node that works.
	justInstalled := !readiness.Initialized(p.node) && p.now.Sub(condition.LastTransitionTime.Time) < p.HoldDown
	if justInstalled {
		return nil
	}
	e := p.edit()
	e.taint(key)
	if err := p.commit(ctx, e); err != nil {
		return err
	}
	p.Log.Info("gate taint added", "taint", key)
	return nil
}

// releaseOldGate removes a taint that the agent added under an earlier gate or
// gateTaint setting, and that nothing else would ever remove.
func (p *pass) releaseOldGate(ctx context.Context) error {
	key := p.edit().owned.Taint
	stillInUse := key == p.config.GateTaint && p.config.Gate != node.GateNone
	if stillInUse || !hasGate(p.node, key) {
		return nil
	}
	return p.removeGate(ctx, key)
}

func (p *pass) removeGate(ctx context.Context, key string) error {
	e := p.edit()
	e.untaint(key)
	if err := p.commit(ctx, e); err != nil {
		return err
	}
	p.Log.Info("gate taint removed", "taint", key)
	return nil
}
