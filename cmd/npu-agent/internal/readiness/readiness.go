// Package readiness decides whether a node's NPUs are ready, as a pure function
// of what was observed and the time.
package readiness

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/npu-agent/internal/devices"
	"github.com/npu-render/npu-render/cmd/npu-agent/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-agent/internal/kube"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/pci"
)

// Observation is everything that the verdict depends on.
type Observation struct {
	Node *corev1.Node
	// Pods are the stack's pods on the node.
	Pods      []*corev1.Pod
	NPUs      pci.NPUs
	Software  host.Software
	Published devices.Published
	// Slices are the node's, in a pool with DRA.
	Slices   []*kube.ResourceSlice
	Handover Handover

	// Pool holds the settings that apply. Conflict names the pools that match, if
	// there are several.
	Pool     node.Pool
	Conflict []string
	// NextPool is the pool that selects the node, while the node is held in Pool for a change of its layout.
	NextPool *node.Pool
	// GateTaint never counts as a startup taint.
	GateTaint string
	// HoldDown is how long resources may be gone before that counts.
	HoldDown time.Duration
	// Settle is how long a node must have been ready for that to have lasted.
	Settle time.Duration

	// Last is the report on the Node, and Since is that of the last Verdict.
	Last  node.Report
	Since Since
}

// Since holds the times at which two states began. Each is zero outside its state.
type Since struct {
	// Gone is when the node was first seen with nothing allocatable.
	Gone time.Time
	// Ready is when it began to pass every check.
	Ready time.Time
}

// Verdict is the outcome of one evaluation.
type Verdict struct {
	Reason  node.Reason
	Message string
	Report  node.Report
	Since   Since
	// Held is true while the verdict only repeats the Node's condition.
	Held bool
	// Settled is true once the node has been usable for Settle. What cannot be undone waits
	// for it: a kubelet that restarts shows every card as allocatable for a moment.
	Settled bool
}

// Ready reports whether the condition's status is true.
func (v Verdict) Ready() bool { return v.Reason == node.ReasonReady }

// Usable reports whether the gate may open. A chip that could not be cut takes no other out of use.
func (v Verdict) Usable() bool { return v.Ready() || v.Reason == node.ReasonLayoutFailed }

// Evaluate returns the reason of the first check that fails.
func Evaluate(o Observation, now time.Time) Verdict {
	f := gather(o, now)
	verdict := f.firstFailure()
	if verdict.Usable() {
		verdict.Since.Ready = cmp.Or(o.Since.Ready, now)
		verdict.Settled = now.Sub(verdict.Since.Ready) >= o.Settle
	}
	if !f.offer.Allocatable() {
		verdict.Since.Gone = cmp.Or(o.Since.Gone, now)
	}
	last := Condition(o.Node, node.ConditionReady)
	if last == nil {
		return verdict
	}
	lastReason := node.Reason(last.Reason)
	brieflyGone := !f.offer.Allocatable() && now.Sub(verdict.Since.Gone) < o.HoldDown
	justBack := verdict.Usable() && !verdict.Settled && !o.Since.Gone.IsZero()
	switch {
	case brieflyGone && f.likeRestart() && lastReason != node.ReasonMaintenance:
	case justBack && o.Last.Plugin == o.plugin() && lastReason == node.ReasonDevicesUnhealthy:
		// A restart mends no card. The gap counts as open until the verdict has lasted.
		verdict.Since.Gone = o.Since.Gone
	default:
		return verdict
	}
	return Verdict{Reason: lastReason, Message: last.Message, Report: o.Last, Since: verdict.Since, Held: true}
}

func (f facts) firstFailure() Verdict {
	for _, check := range checks {
		if message := check.failure(f); message != "" {
			return Verdict{Reason: check.reason, Message: message, Report: f.report}
		}
	}
	return Verdict{Reason: node.ReasonReady, Message: f.readyMessage(), Report: f.report}
}

// likeRestart reports whether a restart of the kubelet or of the device plugin is
// all that it takes to explain that nothing is allocatable. The kubelet zeroes
// extended resources until the plugin registers again, and may be briefly not ready.
func (f facts) likeRestart() bool {
	last, seen := f.Last, f.report.Seen
	sameBoot := !f.outdated && seen.HostBoot == last.Seen.HostBoot && seen.KubeletBoot == last.Seen.KubeletBoot
	hadWorkingCards := last.Healthy > 0 || len(last.Withheld) > 0
	sameCards := hadWorkingCards && f.stillOnBus() >= min(last.Present, seen.Offered) && len(f.report.Faults) <= len(last.Faults)
	otherCause := cmp.Or(f.maintenance(), f.poolConflict(), f.noPool(), f.chipMismatch(), f.startupTaints(), f.pluginChanging())
	return sameBoot && sameCards && last.Plugin == f.plugin() && otherCause == ""
}
