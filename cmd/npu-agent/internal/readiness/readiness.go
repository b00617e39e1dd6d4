// Package readiness decides whether a node's NPUs are ready, as a pure function
// of what was observed and the time.
package readiness

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/npu-agent/internal/devices"
	"github.com/npu-render/npu-render/cmd/npu-agent/internal/host"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/pci"
)

// Observation is everything that the verdict depends on.
type Observation struct {
	Node *corev1.Node
	// Pods are the stack's pods on the node.
	Pods     []*corev1.Pod
	NPUs     pci.NPUs
	Software host.Software
	Faults   devices.Faults

	// Pool holds the settings that apply. Conflict names the pools that match, if
	// there are several.
	Pool     node.Pool
	Conflict []string
	// GateTaint never counts as a startup taint.
	GateTaint string
	// HoldDown is how long resources may be gone before that counts.
	HoldDown time.Duration

	// Last is the report on the Node, and GoneSince is that of the last Verdict.
	Last      node.Report
	GoneSince time.Time
}

// Verdict is the outcome of one evaluation.
type Verdict struct {
	Reason  node.Reason
	Message string
	Report  node.Report
	// GoneSince is when the node was first seen with nothing allocatable, or zero.
	GoneSince time.Time
	// Held is true while the verdict only repeats the Node's condition.
	Held bool
}

// Ready reports whether the condition's status is true.
func (v Verdict) Ready() bool { return v.Reason == node.ReasonReady }

// facts is an Observation with what follows from it.
type facts struct {
	Observation
	chips  []node.Chip
	offer  devices.Offer
	report node.Report
	// outdated is true while the Node's status is from before the last boot.
	outdated bool
}

// Evaluate returns the reason of the first check that fails.
func Evaluate(o Observation, now time.Time) Verdict {
	f := gather(o, now)
	verdict := Verdict{Reason: node.ReasonReady, Message: f.readyMessage(), Report: f.report}
	for _, check := range checks {
		if message := check.failure(f); message != "" {
			verdict.Reason, verdict.Message = check.reason, message
			break
		}
	}
	if f.offer.Allocatable() {
		return verdict
	}
	verdict.GoneSince = cmp.Or(o.GoneSince, now)
	holdingDown := f.likeRestart() && now.Sub(verdict.GoneSince) < o.HoldDown
	if last := Condition(o.Node, node.ConditionReady); last != nil && holdingDown {
		verdict.Reason, verdict.Message, verdict.Report, verdict.Held = node.Reason(last.Reason), last.Message, o.Last, true
	}
	return verdict
}

// likeRestart reports whether a restart of the kubelet or of the device plugin is
// all that it takes to explain that nothing is allocatable. The kubelet zeroes
// extended resources until the plugin registers again, and may be briefly not ready.
func (f facts) likeRestart() bool {
	last, seen := f.Last, f.report.Seen
	sameBoot := !f.outdated && seen.HostBoot == last.Seen.HostBoot && seen.KubeletBoot == last.Seen.KubeletBoot
	sameCards := last.Healthy > 0 && f.stillOnBus() >= min(last.Present, seen.Offered) && len(f.report.Faults) <= len(last.Faults)
	otherCause := f.inMaintenance() || f.poolConflict() != "" || f.startupTaints() != ""
	return sameBoot && sameCards && !otherCause
}

// Remember brings what is known of the hardware up to date. When cards vanish,
// the chip and the server model stay as they were.
func Remember(last node.Report, npus pci.NPUs) (node.Chip, node.Seen) {
	chip, seen := npus.Chip(), last.Seen
	if len(npus) == 0 {
		return last.Chip, seen
	}
	anotherFamily := chip != last.Chip && chip != "" && last.Chip != ""
	if anotherFamily {
		seen.Offered, seen.Functions = 0, 0
	}
	if len(npus) >= seen.Functions {
		model := npus.Model()
		seen.Functions, seen.AcceleratorType, seen.Inference = len(npus), model.AcceleratorType, model.Inference
	}
	return chip, seen
}

func gather(o Observation, now time.Time) facts {
	f := facts{Observation: o}
	chip, seen := Remember(o.Last, o.NPUs)
	switch {
	case o.Pool.Chip != "" || chip != "":
		f.chips = []node.Chip{cmp.Or(o.Pool.Chip, chip)}
	case len(o.NPUs) > 0:
		f.chips = o.NPUs.Chips()
	default:
		f.chips = node.Chips()
	}

	hostBoot, kubeletBoot := cmp.Or(o.Software.BootID, seen.HostBoot), o.Node.Status.NodeInfo.BootID
	rebooted := seen.HostBoot != "" && hostBoot != seen.HostBoot
	kubeletShowsOldBoot := kubeletBoot != "" && kubeletBoot == seen.KubeletBoot && kubeletBoot != hostBoot
	f.outdated = rebooted && kubeletShowsOldBoot
	if !f.outdated {
		seen.HostBoot, seen.KubeletBoot = hostBoot, kubeletBoot
		f.offer = devices.Count(o.Node, f.chips, o.Pool.ShareCount, o.NPUs.Processors())
	}
	// A plugin that still shares cards under an older setting offers more than the bus
	// holds. That must not become the expected count.
	seen.Offered = max(seen.Offered, min(f.offer.Present, o.NPUs.Processors()))

	faults := o.Faults.At(now)
	f.report = node.Report{
		Chip:            chip,
		Expected:        cmp.Or(o.Pool.Devices, seen.Offered),
		Present:         f.offer.Present,
		Faults:          faults.Faulty,
		Warnings:        faults.Warned,
		DriverInstalled: o.Software.DriverVersion,
		DriverDesired:   o.Pool.DriverVersion,
		Driver:          o.Software.Driver,
		Runtime:         o.Software.Runtime,
		Seen:            seen,
	}
	if len(o.NPUs) == 0 || len(o.NPUs) < seen.Functions {
		// The plugin can go on offering a card that has left the bus.
		f.report.Present = min(f.report.Present, f.stillOnBus())
	}
	f.report.Healthy = max(0, min(f.report.Present, f.offer.Healthy, f.offer.Present-len(faults.Faulty)))
	return f
}

// stillOnBus scales the most cards ever offered by the share of PCI functions that are left.
func (f facts) stillOnBus() int {
	seen := f.report.Seen
	if seen.Functions == 0 {
		return 0
	}
	return (seen.Offered*len(f.NPUs) + seen.Functions - 1) / seen.Functions
}

// Condition returns a Node's condition of this type, or nil.
func Condition(n *corev1.Node, conditionType corev1.NodeConditionType) *corev1.NodeCondition {
	i := slices.IndexFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == conditionType })
	if i < 0 {
		return nil
	}
	return &n.Status.Conditions[i]
}
