package status

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/internal/glossary"
	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
)

const isTrue, isFalse, notKnown = string(corev1.ConditionTrue), string(corev1.ConditionFalse), string(corev1.ConditionUnknown)

func (n *Node) setVerdict(ready string, reason Code, message string) {
	n.Ready, n.Reason, n.Message = ready, reason, message
}

// rebooted is true from the kubelet's first report after a boot until the agent's.
func rebooted(n stack.Node) bool {
	counted, now := n.Report.Seen.KubeletBoot, n.Status.NodeInfo.BootID
	return counted != "" && now != "" && counted != now
}

// agentCounts is true if the agent's counts are current.
func (in *inspection) agentCounts() bool {
	return in.n.Reported && in.n.AgentAlive(in.now) && !rebooted(in.n)
}

// judge gives the agent's verdict, unless the node has moved on since.
func (in *inspection) judge() {
	n, row := in.n, &in.row
	condition := n.Condition(node.ConditionReady)
	if condition != nil {
		row.Heartbeat = condition.LastHeartbeatTime.UTC()
	}
	capacity, allocatable := n.Capacity(), n.Allocatable()
	switch {
	case !n.Up():
		// An agent that went down with its node could not withdraw its last verdict.
		row.setVerdict(isFalse, Code(node.ReasonNodeNotReady), "the node is not Ready")
	case condition != nil && !n.AgentAlive(in.now):
		row.setVerdict(notKnown, codeAgentStale, fmt.Sprintf("the agent has not reported for over %.0f minutes", stack.StaleAfter.Minutes()))
	case condition != nil && rebooted(n):
		row.setVerdict(isFalse, codeRebooted, "has rebooted, and its agent has not counted the cards since")
	case condition != nil && condition.Status == corev1.ConditionTrue && allocatable == 0:
		row.setVerdict(isFalse, CodeNotOffered, "the kubelet has no NPU allocatable")
	case condition != nil:
		row.setVerdict(string(condition.Status), Code(condition.Reason), words.Line(condition.Message))
	case in.Config != nil:
		row.setVerdict(notKnown, codeNoReport, "the agent has never reported")
	case n.Plugin() == node.PluginDRA:
		row.setVerdict(notKnown, codeNoReport, "only the agent counts the cards in ResourceSlices, and none runs")
	default:
		// The agent is unmanaged, and the kubelet's counts stand in for its verdict.
		row.setVerdict(isTrue, codeOffered, fmt.Sprintf("%d of %d NPUs are allocatable; no agent runs", allocatable, capacity))
		if capacity == 0 || allocatable < capacity {
			row.Ready, row.Reason = isFalse, CodeNotOffered
		}
	}
}

// reportVerdict makes a problem of a verdict that is not good, with the advice that fits its cause.
func (in *inspection) reportVerdict() {
	row := &in.row
	// An older agent knows fewer of the scheduler's rules, and any agent can be a moment behind.
	for _, reason := range []Code{Code(node.ReasonDevicesUnhealthy), Code(node.ReasonNetworkNotReady)} {
		if cards := row.Devices.withCause(reason); row.Ready == isTrue && len(cards) > 0 {
			row.setVerdict(isFalse, reason, "the scheduler will not use "+cards.describe())
		}
	}
	if row.Ready == isTrue {
		if in.AgentBehind(in.n) {
			in.add(Error, codeAgentBehind, "the agent has not yet read the synced configuration")
		}
		return
	}
	f, pod := finding{severity: Error, code: row.Reason, message: row.Message}, ""
	step, blocks := blockingStep(in.n, node.Reason(row.Reason))
	switch recovery := interruptedStepAdvice(in.n); {
	case recovery != "":
		f.next = recovery
	case in.n.HeldByUpgrade() && in.lacksPluginForMaintenance():
		f.next = CodeUpgradeUnfinished.next()
	case in.lacksPluginForMaintenance():
		f.next = Code(node.ReasonMaintenance).next()
	case row.Reason == Code(node.ReasonLayoutNotReady) && awaitsApproval(in.n):
		f.next = "kubectl npu upgrade " + glossary.Node
	case blocks:
		f.next, pod = step.next(), in.setupPod(step)
	case len(row.Lost) > 0 && row.Reason == Code(node.ReasonDevicesMissing):
		f.meaning = "the PCI bus has lost " + words.Some(row.Lost)
	case row.Reason == Code(node.ReasonDevicesUnhealthy):
		f.meaning, f.next = row.Devices.withCause(row.Reason).advice()
	}
	in.found.addNode(f, in.n.Name, pod)
}

// lacksPluginForMaintenance also recognises the symptoms that an older agent reports in place of that cause.
func (in *inspection) lacksPluginForMaintenance() bool {
	reasons := []node.Reason{node.ReasonMaintenance, node.ReasonResourceNotRegistered, node.ReasonDevicesUnhealthy}
	return in.row.Maintenance && slices.Contains(reasons, node.Reason(in.row.Reason))
}

// advice explains the gravest known level among the cards. It is empty if they have none.
func (l cardList) advice() (meaning, next string) {
	for _, level := range slices.Backward(deviceinfo.Levels()) {
		if slices.ContainsFunc(l, func(c Card) bool { return c.Level == level }) {
			entry := glossary.Levels.Find(string(level))
			return entry.Name + ": " + entry.Meaning, entry.Next
		}
	}
	return "", ""
}

// describe names the first few cards, with their codes.
func (l cardList) describe() string {
	var names []string
	for _, card := range l {
		if card.Name != "" {
			names = append(names, strings.TrimSuffix(card.Name+" ("+card.Code+")", " ()"))
		}
	}
	if len(names) < len(l) {
		return words.Count(len(l), "card")
	}
	return words.Some(names)
}
