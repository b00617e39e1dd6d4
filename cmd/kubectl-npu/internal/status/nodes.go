package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

// Reasons that the agent cannot give, since they are about its absence.
const (
	reasonAgentStale = "AgentStale"
	reasonNoReport   = "NoReport"
	reasonOffered    = "Offered"
	reasonNotOffered = "NotOffered"
)

const isTrue, notKnown = string(corev1.ConditionTrue), string(corev1.ConditionUnknown)

// Commands for next steps. The first node that has the problem replaces the placeholder.
const (
	nodePlaceholder = "<node>"
	explainNode     = "kubectl npu status " + nodePlaceholder
	describeNode    = "kubectl describe node " + nodePlaceholder
	findAgentPod    = "kubectl get pods -A -l " + node.LabelComponent + "=agent --field-selector spec.nodeName=" + nodePlaceholder
)

var nextSteps = map[node.Reason]string{
	node.ReasonNodeNotReady:              "repair the node first: " + describeNode,
	node.ReasonPoolConflict:              "change the node's labels, or the pools' selectors, so that one pool matches",
	node.ReasonStartupTaintsExist:        "see why the taint's owner has not removed it: " + describeNode,
	node.ReasonKnownEphemeralTaintsExist: "wait for the node controller or the cloud provider to remove the taint",
	node.ReasonDriverNotReady:            "read the log of the node's driver pod; " + explainNode + " names it",
	node.ReasonRuntimeNotReady:           "read the log of the node's runtime pod; " + explainNode + " names it",
	node.ReasonResourceNotRegistered:     "read the log of the node's device plugin; " + explainNode + " names it",
	node.ReasonDevicesMissing:            "run npu-smi info on the node; if the count is right, set the pool's devices",
	node.ReasonDevicesUnhealthy:          "run npu-smi info -t health on the node, and look up the fault code",
	reasonAgentStale:                     "check the node and its agent: " + findAgentPod,
	reasonNoReport:                       "check the node's agent: " + findAgentPod,
	reasonNotOffered:                     "read the log of the node's device plugin; " + explainNode + " names it",
}

func (o *observed) node(n stack.Node, found *problems) Node {
	report := n.Report
	row := Node{
		Name: n.Name, Pool: n.Pool(), Chip: report.Chip,
		Cards: Cards{report.Expected, report.Present, report.Healthy}, Faults: report.Faults, Warnings: report.Warnings,
		DriverInstalled: report.DriverInstalled, DriverDesired: report.DriverDesired, Driver: report.Driver, Runtime: report.Runtime,
		Endpoint: n.Annotations[node.AnnotationEndpoint], EndpointSource: n.Annotations[node.AnnotationEndpointSource],
		AcceleratorType: n.Labels[ascend.LabelAcceleratorType],
		Cordoned:        n.Spec.Unschedulable, Maintenance: n.InMaintenance(), upgradePending: n.UpgradePending(),
	}
	pool := o.Pool(row.Pool)
	if hash := n.Annotations[node.AnnotationPoolHash]; pool != nil && hash != "" {
		row.Drifted = hash != pool.Hash
	}
	o.judge(n, &row)
	if row.Ready != isTrue {
		found.addNode(Error, row.Reason, n.Name, row.Message, cmp.Or(nextSteps[node.Reason(row.Reason)], explainNode))
	}
	if row.Ready == isTrue && o.AgentBehind(n) {
		found.addNode(Error, "AgentBehind", n.Name, "the agent has not yet read the synced configuration",
			"wait two minutes; if it lasts, "+findAgentPod)
	}
	if plugins := o.plugins[n.Name]; len(plugins) > 1 {
		found.addNode(Error, "TwoDevicePlugins", n.Name, "runs more than one device plugin: "+strings.Join(plugins, ", "),
			"remove the DaemonSet that was not rendered; kubectl npu adopt replaces a MindCluster one node by node")
	}
	warn(n, row, pool, found)
	return row
}

// judge gives the agent's verdict, unless that is too old to trust.
func (o *observed) judge(n stack.Node, row *Node) {
	condition := n.Condition(node.ConditionReady)
	if condition != nil {
		row.Heartbeat = condition.LastHeartbeatTime.UTC()
	}
	readyOnDownNode := condition != nil && condition.Status == corev1.ConditionTrue && !n.Up()
	switch {
	case n.AgentAlive(o.now) && !readyOnDownNode:
		row.Ready, row.Reason, row.Message = string(condition.Status), condition.Reason, words.Line(condition.Message)
	case condition != nil && !n.AgentAlive(o.now):
		row.Ready, row.Reason = notKnown, reasonAgentStale
		row.Message = fmt.Sprintf("the agent has not reported for over %.0f minutes", stack.StaleAfter.Minutes())
	case !n.Up():
		// An agent that went down with its node could not withdraw its last verdict.
		row.Ready, row.Reason, row.Message = string(corev1.ConditionFalse), string(node.ReasonNodeNotReady), "the node is not Ready"
	case o.Config != nil:
		row.Ready, row.Reason, row.Message = notKnown, reasonNoReport, "the agent has never reported"
	default:
		// The agent is unmanaged, and the kubelet's counts are all there is.
		present, healthy := stack.CountNPUs(n.Status.Capacity), stack.CountNPUs(n.Status.Allocatable)
		row.Cards = Cards{present, present, healthy}
		row.Ready, row.Reason = isTrue, reasonOffered
		row.Message = fmt.Sprintf("%d of %d NPUs are allocatable; no agent runs", healthy, present)
		if present == 0 || healthy < present {
			row.Ready, row.Reason = string(corev1.ConditionFalse), reasonNotOffered
		}
	}
}

// warn calls out what needs attention although the node may work.
func warn(n stack.Node, row Node, pool *node.Pool, found *problems) {
	add := func(code, message, next string) { found.addNode(Warning, code, n.Name, message, next) }
	if n.HeldByUpgrade() {
		add("UpgradeUnfinished", "is held by a driver upgrade",
			"if none is running, carry on with kubectl npu upgrade --apply, or add --abort")
	} else {
		if row.upgradePending {
			add("UpgradePending", fmt.Sprintf("has driver %s, and the policy names %s", row.DriverInstalled, row.DriverDesired),
				"kubectl npu upgrade")
		}
		if row.Maintenance {
			add("Maintenance", "is labelled for maintenance, so it runs no device plugin",
				"when done, kubectl label node "+nodePlaceholder+" "+node.LabelMaintenance+"-")
		}
	}
	for _, setup := range []struct {
		name string
		step *node.Step
	}{{"Driver", row.Driver}, {"Runtime", row.Runtime}} {
		step := setup.step
		if step == nil || step.State == node.StepReady || step.State == node.StepUpgradePending || row.Reason == setup.name+"NotReady" {
			continue
		}
		next := explainNode
		if step.State == node.StepRebootRequired {
			next = "reboot the node when it is idle"
		}
		message := words.Line(cmp.Or(step.Message, string(step.State)))
		add(setup.name+string(step.State), strings.ToLower(setup.name)+" set-up: "+message, next)
	}
	if len(row.Warnings) > 0 {
		add("CardWarning", "has working cards with a notice: "+describeFaults(row.Warnings), "look up the code before the card fails")
	}
	// Volcano's plugin reads the label on the 910 family only, and no longer needs it from MindCluster 26.1.0.
	is910 := row.Chip.Resource() == node.Chip910.Resource()
	labelIsRead := pool == nil || pool.LegacyLabels || pool.AcceleratorType != ""
	if row.AcceleratorType == "" && is910 && labelIsRead {
		add("AcceleratorTypeMissing", "has no accelerator-type label, so jobs that select a topology cannot run there",
			fmt.Sprintf("set acceleratorType on pool %s", cmp.Or(row.Pool, node.DefaultPool)))
	}
	if row.Drifted {
		add("PoolDrift", fmt.Sprintf("was initialised under other settings of pool %s", row.Pool),
			"replace the node; or, if it needs nothing, kubectl annotate node "+nodePlaceholder+" --overwrite "+
				node.AnnotationPoolHash+"="+pool.Hash)
	}
}

func (o *observed) pools(only string, nodes []Node, found *problems) []Pool {
	members := map[string][]Node{}
	for _, n := range nodes {
		members[n.Pool] = append(members[n.Pool], n)
	}
	var pools []Pool
	for _, name := range o.PoolNames() {
		if !shown(name, only) {
			continue
		}
		pool := Pool{Name: name}
		if configured := o.Pool(name); configured != nil {
			pool.DriverDesired = configured.DriverVersion
		}
		for _, n := range members[name] {
			pool.count(n)
		}
		// The default pool is rightly empty when named ones take every node.
		mayBeEmpty := name == node.DefaultPool && only == ""
		if pool.Nodes == 0 && !mayBeEmpty {
			severity := Warning
			if only != "" {
				severity = Error
			}
			found.add(severity, "PoolEmpty", "pool "+name, "has no node",
				"compare the pool's selector and chip with kubectl get nodes --show-labels")
		}
		pools = append(pools, pool)
	}
	if len(nodes) == 0 && only == "" {
		found.add(Error, "NoNPUNodes", "cluster", "no node has shown an NPU",
			"check that the agent runs on the nodes, and that lspci -d 19e5: lists their cards")
	}
	return pools
}

func (p *Pool) count(n Node) {
	p.Nodes++
	p.Cards.Expected += n.Cards.Expected
	// What a silent agent last said is shown for its node, but adds no working cards.
	if n.Ready != notKnown {
		p.Cards.Present += n.Cards.Present
		p.Cards.Healthy += n.Cards.Healthy
	}
	if n.Ready == isTrue {
		p.ReadyNodes++
	}
	if n.upgradePending {
		p.UpgradesPending++
	}
	if n.Drifted {
		p.Drifted++
	}
	if n.Chip != "" && !slices.Contains(p.Chips, n.Chip) {
		p.Chips = append(p.Chips, n.Chip)
	}
}
