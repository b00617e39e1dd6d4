package status

import (
	"cmp"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/podflag"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/forjobs"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/clusterinfo"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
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
		in.refuse(CodeNotInClusterD, "ClusterD has not told the scheduler of its cards")
		in.avoid(CodeNotInClusterD)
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

// scheduling is how a pool's cards are given to jobs.
type scheduling struct {
	// volcano is true if Volcano picks the cards, and not the kubelet. Only Volcano heeds ClusterD and NodeD.
	volcano bool
	// viaClusterD is true if Volcano reads ClusterD's ConfigMaps in place of the nodes' own.
	viaClusterD bool
	// keepsOwnList is true if Volcano passes over a node on which it finds more free cards than Kubernetes does.
	keepsOwnList bool
	linkRule     ascend.LinkRule
}

// schedulingOf goes by the workloads where the agent's configuration is absent, or was rendered before it held the rule.
func (o *observed) schedulingOf(poolName string) scheduling {
	if known, cached := o.scheduling[poolName]; cached {
		return known
	}
	volcano, hasClusterD, clusterDRelease := false, false, ""
	for _, workload := range o.Workloads {
		switch {
		case workload.Component() == node.DevicePlugin && workload.Pool() == poolName:
			volcano = volcano || podflag.Bool(&workload.Template.Spec, sharing.VolcanoFlag, false)
		case workload.Component() == node.ClusterD && workload.Is(kinds.Deployment):
			hasClusterD, clusterDRelease = true, settings.NewSide(workload).Tag()
		}
	}
	// A policy may set this against clusterd.managed, for a ClusterD of the user's own.
	if reads := o.scheduler.Argument("useClusterInfoManager"); reads != "" {
		hasClusterD = reads == "true"
	}
	if !hasClusterD {
		clusterDRelease = ""
	}
	s := scheduling{linkRule: ascend.LinkRuleOf(volcano, clusterDRelease)}
	if pool := o.Pool(poolName); pool != nil && pool.Settings.LinkRule != ascend.LinkIgnored {
		s.linkRule = pool.Settings.LinkRule
	}
	s.volcano = s.linkRule != ascend.LinkIgnored
	s.viaClusterD = s.volcano && hasClusterD
	s.keepsOwnList = s.volcano && forjobs.KeepsOwnList(o.Stack, o.scheduler)
	o.scheduling[poolName] = s
	return s
}
