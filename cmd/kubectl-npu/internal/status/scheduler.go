package status

import (
	"cmp"
	"strings"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/clusterinfo"
)

// checkScheduler adds the verdicts that reach the scheduler past the kubelet and the agent.
func (in *inspection) checkScheduler() {
	name, viaClusterD := in.n.Name, in.scheduling.viaClusterD
	// ClusterD changes the verdicts that it passes on: it keeps a PreSeparate node in service until its cards are idle.
	server, switches := in.reports.server, in.reports.switches
	if viaClusterD {
		server, switches = in.clusterD.Servers[name], in.clusterD.Switches[name]
	}
	if in.n.Annotations[clusterinfo.MarkAnnotation] == string(clusterinfo.Unhealthy) {
		server.Health = clusterinfo.Unhealthy
	}
	// Up to 26.0.1 Volcano acts on an unhealthy server only where this label is on.
	heedsNodeD := !in.pool.LegacyLabels || in.n.Labels[ascend.LabelNodeDEnable] == ascend.NodeDEnableValue
	unhealthy := server.Health == clusterinfo.Unhealthy && heedsNodeD
	in.checkHealth(codeServerFault, "the server", in.reports.server, server, unhealthy || server.Health == clusterinfo.PreSeparate)
	in.checkHealth(codeSwitchFault, "a switch chip", in.reports.switches, switches, switches.Health == clusterinfo.Unhealthy)
	if !viaClusterD {
		return
	}
	// A node that offers nothing has a cause of its own for being absent.
	omitted := in.clusterD.Omits(name) && !in.forbidden
	if omitted && in.row.Devices.count(Card.usable) > 0 {
		in.refuse(codeNotInClusterD, "ClusterD has not told the scheduler of its cards")
		in.avoid(codeNotInClusterD)
	}
	if cards := in.row.Devices.withCause(codeCardsIsolated); len(cards) > 0 {
		in.refuse(codeCardsIsolated, "ClusterD has isolated "+cards.describe()+" after repeated faults")
	}
	if cards := in.row.Devices.withCause(codeCardsWithheld); len(cards) > 0 {
		in.refuse(codeCardsWithheld, "ClusterD tells the scheduler to avoid "+cards.describe())
	}
}

// checkHealth reports a verdict on a whole node. own is the node's word, and seen is what the scheduler reads.
func (in *inspection) checkHealth(code Code, part string, own, seen clusterinfo.Verdict, volcanoAvoidsNode bool) {
	verdict := own
	if seen.Health.OutOfService() || own.Health == "" {
		verdict = seen
	}
	message := strings.TrimSuffix(part+" is reported as "+string(verdict.Health)+": "+strings.Join(verdict.Faults, ", "), ": ")
	switch {
	case in.scheduling.volcano && volcanoAvoidsNode:
		in.refuse(code, message)
		in.avoid(code)
	case verdict.Health.OutOfService():
		in.refuse(code, message+"; the scheduler still places jobs there")
	case cmp.Or(own.Health, seen.Health) == clusterinfo.SubHealthy:
		in.add(Warning, code, message)
	}
}

// avoid notes that the scheduler passes over the whole node.
func (in *inspection) avoid(cause Code) {
	in.avoided = true
	in.row.Devices.holdBack(cause, Free)
}

// refuse adds an error, which is the node's verdict unless it has a bad one already.
func (in *inspection) refuse(code Code, message string) {
	in.refuseWith(finding{severity: Error, code: code, message: message})
}

func (in *inspection) refuseWith(f finding) {
	in.addFinding(f)
	if in.row.Ready == isTrue {
		in.row.setVerdict(isFalse, f.code, f.message)
	}
}
