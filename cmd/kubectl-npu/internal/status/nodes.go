package status

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog"
)

// inspection is the work on one node's row and problems.
type inspection struct {
	*observed
	n stack.Node
	// pool is the zero value if the node has none, or the agent is unmanaged.
	pool       node.Pool
	scheduling scheduling
	reports    nodeReports
	// offered is the layout in which the node really offers its cards. avoided is true if the scheduler passes over the whole node.
	offered sharing.Layout
	avoided bool
	row     Node
	found   *problems
}

func (o *observed) node(n stack.Node, found *problems) Node {
	report := n.Report
	in := &inspection{observed: o, n: n, scheduling: o.schedulingOf(n.Pool()), reports: o.byNode[n.Name], found: found}
	if pool := o.Pool(n.Pool()); pool != nil {
		in.pool = *pool
	}
	in.offered = n.OfferedLayout()
	if n.Layout().Mode == sharing.Shared {
		in.scheduling = scheduling{} // The kubelet picks shares, also while the policy has moved on.
	}
	hash := n.Annotations[node.AnnotationPoolHash]
	in.row = Node{
		Name: n.Name, Pool: n.Pool(), Chip: report.Chip, Faults: report.Faults, Warnings: report.Warnings, Lost: report.Lost,
		DriverInstalled: report.DriverInstalled, DriverDesired: report.DriverDesired, Driver: report.Driver, Runtime: report.Runtime,
		Endpoint: n.Annotations[node.AnnotationEndpoint], EndpointSource: n.Annotations[node.AnnotationEndpointSource],
		AcceleratorType: n.Labels[ascend.LabelAcceleratorType],
		Drifted:         in.pool.Name != "" && hash != "" && hash != in.pool.Hash,
		Cordoned:        n.Spec.Unschedulable, Maintenance: n.InMaintenance(), upgradePending: n.UpgradePending() || awaitsApproval(n),
		Layout: layoutOf(n),
	}
	in.row.podNotReady = slices.ContainsFunc(o.unreadyOn[n.Name], func(pod *corev1.Pod) bool { return stack.RoleOf(pod) != catalog.Service })
	in.judge()
	in.mapCards()
	in.reportVerdict()
	in.checkScheduler()
	in.checkCores()
	in.checkGate()
	in.occupyCards()
	in.checkPlugins()
	in.checkLabels()
	in.checkStalePluginLabel()
	in.checkSoftLabel()
	in.checkAddresses()
	in.warn()
	return in.row
}

func (in *inspection) add(severity Severity, code Code, message string) {
	in.addFinding(finding{severity: severity, code: code, message: message})
}

func (in *inspection) addFinding(f finding) { in.found.addNode(f, in.n.Name, "") }

// mapCards works out each card's state from the node's own reports, ClusterD's, and the counts.
func (in *inspection) mapCards() {
	cards, rule := &in.row.Devices, in.scheduling.linkRule
	cards.addBase(in.base[in.n.Name].cards, in.row.Chip)
	cards.addListed(in.n.Report.Cards)
	if own := in.reports.devices; own != nil && !own.Stale(in.now) && in.n.Plugin() == node.PluginDefault {
		cards.addPluginLists(*own, rule)
	} else {
		cards.addAgentReport(in.n.Report)
	}
	counts, allocatable := in.counts(), in.n.Allocatable()
	if in.scheduling.viaClusterD {
		counts.Healthy -= cards.addClusterD(in.clusterD.Devices[in.n.Name], in.clusterD.Isolated[in.n.Name], rule)
	}
	outOfService := !in.n.Up() || allocatable == 0
	if outOfService {
		// The counts say nothing about single cards now.
		counts.Healthy = maxCards
	}
	if outOfService && in.row.Reason != Code(node.ReasonDevicesMissing) {
		counts.Present = max(counts.Present, counts.Expected-len(in.row.Lost))
	}
	cards.fitTo(counts, in.row.Lost)
	if outOfService {
		cards.holdBack(in.row.Reason, Free)
	}
}

// counts sets the row's expected and present cards, and returns them with the most that can be healthy.
func (in *inspection) counts() Cards {
	report, allocatable := in.n.Report, in.n.Allocatable()
	counts := Cards{Expected: report.Expected, Present: report.Present, Healthy: min(report.Healthy, allocatable)}
	if !in.n.Reported || in.Config == nil {
		// The kubelet counts each share and vNPU, so the plugin's list of cards is the better count.
		counts.Present = in.n.Capacity()
		if listed := len(in.base[in.n.Name].cards); listed > 0 {
			counts.Present = min(counts.Present, listed)
		}
		counts.Expected = counts.Present
	}
	if !in.agentCounts() {
		counts.Healthy = allocatable
	}
	in.row.Cards = counts
	return counts
}

// occupyCards finishes the map, once every verdict is in.
func (in *inspection) occupyCards() {
	row := &in.row
	cards := row.Devices
	row.holdings = in.occupy()
	row.Cards.Healthy = cards.count(Card.usable)
	in.checkCounts()
	in.countResources()
	row.Usable = cards.usableNames()
	if cause := in.closedBy(); cause != "" {
		cards.holdBack(cause, Free)
		row.Usable = []string{}
	}
	row.Cards.Used = cards.count(func(c Card) bool { return c.held })
	row.Cards.Free = cards.count(func(c Card) bool { return c.State == Free })
}

// closedBy says what keeps new pods off the node although its cards may be healthy, or "".
func (in *inspection) closedBy() Code {
	if in.row.Cordoned {
		return CodeCordoned
	}
	if in.gated() {
		return CodeGated
	}
	return ""
}

// baseCards is a node's annotation deviceinfo.BaseAnnotation, or why that is no evidence.
type baseCards struct {
	cards []deviceinfo.BaseCard
	err   error
}
