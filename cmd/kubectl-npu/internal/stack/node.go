package stack

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

// What this program keeps on a Node while it works on it, so that a second run can carry on.
const (
	// AnnotationUpgrade holds what a node was like before its upgrade.
	AnnotationUpgrade = node.LabelUpgrade
	// Adopting marks what an adoption has begun and not finished: as a label,
	// an old pod; as an annotation, a node or an object.
	Adopting = "npu.openfuyao.com/adopting"
)

// HoldAccount is a service account that does not exist. An adoption puts it in
// a DaemonSet's template for a moment, to keep it from making pods.
const HoldAccount = "npu-adopt-hold"

// StaleAfter is the age at which an agent's report no longer counts: two missed
// heartbeats, and a minute for clocks that differ.
const StaleAfter = 2*node.Heartbeat + time.Minute

// Node is a Node with the agent's report decoded.
type Node struct {
	*corev1.Node
	// Report is the zero value unless Reported.
	Report   node.Report
	Reported bool
}

// NewNode decodes n's report. One that cannot be read counts as none.
func NewNode(n *corev1.Node) Node {
	var report node.Report
	if json.Unmarshal([]byte(n.Annotations[node.AnnotationReport]), &report) != nil {
		return Node{Node: n}
	}
	return Node{Node: n, Report: report, Reported: true}
}

func (n Node) String() string { return n.Name }

// Pool is the value of the pool label.
func (n Node) Pool() string { return n.Labels[node.LabelPool] }

// Condition returns the condition of that type, or nil.
func (n Node) Condition(kind corev1.NodeConditionType) *corev1.NodeCondition {
	for i := range n.Status.Conditions {
		if n.Status.Conditions[i].Type == kind {
			return &n.Status.Conditions[i]
		}
	}
	return nil
}

// Up says whether the kubelet reports the node as ready.
func (n Node) Up() bool {
	ready := n.Condition(corev1.NodeReady)
	return ready != nil && ready.Status == corev1.ConditionTrue
}

// InMaintenance says whether the node has the label that keeps the device users off it.
func (n Node) InMaintenance() bool { return metav1.HasLabel(n.ObjectMeta, node.LabelMaintenance) }

// HeldByUpgrade says whether an upgrade has taken the node out of service.
func (n Node) HeldByUpgrade() bool { return metav1.HasAnnotation(n.ObjectMeta, AnnotationUpgrade) }

// AgentAlive says whether the agent has written its condition lately.
func (n Node) AgentAlive(now time.Time) bool {
	condition := n.Condition(node.ConditionReady)
	return condition != nil && now.Sub(condition.LastHeartbeatTime.Time) <= StaleAfter
}

// HasNPUs says whether anything on the Node shows that it has, or has had, NPUs.
func (n Node) HasNPUs() bool {
	_, present := n.Labels[node.LabelPresent]
	return present || n.Reported || n.Pool() != "" || n.Condition(node.ConditionReady) != nil ||
		strings.HasPrefix(n.Labels[ascend.LabelAccelerator], ascend.AcceleratorPrefix) || CountNPUs(n.Status.Capacity) > 0
}

// CountNPUs adds up the NPU resources in a list, whole and virtual.
func CountNPUs(resources corev1.ResourceList) int {
	total := 0
	for name, quantity := range resources {
		if countsNPUs(name) {
			total += int(quantity.Value())
		}
	}
	return total
}

// countsNPUs is false for the two resources that only size a vNPU.
func countsNPUs(name corev1.ResourceName) bool {
	return ascend.IsNPUResource(string(name)) && name != ascend.VNPUCores && name != ascend.VNPUMemory
}

// Plugin returns the one that has the node's cards: by the agent's word, or else by the label.
func (n Node) Plugin() node.Plugin {
	if n.Reported {
		return n.Report.Plugin
	}
	return node.Plugin(n.Labels[node.LabelPlugin])
}

// Capacity counts the NPUs that the node's plugin offers, whole and virtual.
func (n Node) Capacity() int { return n.offered(n.Offered(), n.Report.Present) }

// Allocatable counts those of them that a pod can get.
func (n Node) Allocatable() int { return n.offered(n.Status.Allocatable, n.Report.Healthy) }

// offered takes the agent's count of ResourceSlices, which the Node's status does not show.
func (n Node) offered(resources corev1.ResourceList, inSlices int) int {
	switch n.Plugin() {
	case node.PluginDRA:
		return inSlices
	case node.PluginVNPU:
		return int(resources.Name(ascend.VNPUNumber, resource.DecimalSI).Value())
	}
	return CountNPUs(resources)
}

// UpgradePending says whether the node has a driver, and the policy names another.
func (n Node) UpgradePending() bool {
	installed, desired := n.Report.DriverInstalled, n.Report.DriverDesired
	return installed != "" && desired != "" && !ascend.SameDriverVersion(installed, desired)
}

// HasTaint says whether one of the taints has the key and the effect of another.
func HasTaint(taints []corev1.Taint, wanted *corev1.Taint) bool {
	return slices.ContainsFunc(taints, func(taint corev1.Taint) bool { return taint.MatchTaint(wanted) })
}

// IsConditionTaint says whether Kubernetes sets a taint by itself, for a condition of the node.
func IsConditionTaint(taint *corev1.Taint) bool {
	return strings.HasPrefix(taint.Key, "node.kubernetes.io/")
}
