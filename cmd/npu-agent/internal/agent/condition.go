package agent

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/npu-agent/internal/kube"
	"github.com/npu-render/npu-render/cmd/npu-agent/internal/readiness"
	"github.com/npu-render/npu-render/fn/node"
)

// nextCondition returns the condition to write, or nil if the last one will do.
func nextCondition(last *corev1.NodeCondition, verdict readiness.Verdict, now time.Time) *corev1.NodeCondition {
	next := &corev1.NodeCondition{
		Type: node.ConditionReady, Status: corev1.ConditionFalse, Reason: string(verdict.Reason), Message: verdict.Message,
		LastHeartbeatTime: metav1.NewTime(now), LastTransitionTime: metav1.NewTime(now),
	}
	if verdict.Ready() {
		next.Status = corev1.ConditionTrue
	}
	if last == nil || last.Status != next.Status {
		return next
	}
	next.LastTransitionTime = last.LastTransitionTime
	// The stored time has lost its fraction of a second, and a clock can be set back.
	fresh := now.Sub(last.LastHeartbeatTime.Time).Abs() < node.Heartbeat+time.Second
	if fresh && last.Reason == next.Reason && last.Message == next.Message {
		return nil
	}
	return next
}

func (p *pass) writeCondition(ctx context.Context) error {
	last := readiness.Condition(p.node, node.ConditionReady)
	next := nextCondition(last, p.verdict, p.now)
	if next == nil {
		return nil
	}
	if err := p.patchNode(ctx, kube.Patch{Status: &kube.PatchStatus{Conditions: []corev1.NodeCondition{*next}}}); err != nil {
		return err
	}
	switch {
	case last != nil && last.Reason == next.Reason:
	case p.verdict.Ready():
		p.recordReason(corev1.EventTypeNormal, "NPU"+next.Reason, next.Message)
		if last != nil {
			p.metrics.TimeToReady.Observe(max(p.now.Sub(last.LastTransitionTime.Time).Seconds(), 0))
		}
	default:
		p.recordReason(corev1.EventTypeWarning, "NPU"+next.Reason, next.Message)
	}
	return nil
}

// writtenCondition returns the Node's condition once it shows this pass's verdict, and nil
// before that or during a hold-down.
func (p *pass) writtenCondition() *corev1.NodeCondition {
	condition := readiness.Condition(p.node, node.ConditionReady)
	if condition == nil || condition.Reason != string(p.verdict.Reason) || p.verdict.Held {
		return nil
	}
	return condition
}

// initialize marks the first time that the node was ready, and stayed so.
func (p *pass) initialize(ctx context.Context) error {
	if p.writtenCondition() == nil || !p.verdict.Settled {
		return nil
	}
	first, hash := !readiness.Initialized(p.node), p.node.Annotations[node.AnnotationPoolHash]
	if first || hash == "" {
		hash = p.choice.Pool.Hash
	}
	e := p.edit()
	e.label(node.LabelInitialized, "true")
	e.annotate(node.AnnotationPoolHash, hash)
	if err := p.commit(ctx, e); err != nil || !first {
		return err
	}
	p.metrics.Initializations.Inc()
	p.record(corev1.EventTypeNormal, "NPUInitialized", "initialized in pool "+p.choice.Pool.Name)
	return nil
}
