package upgrade

import (
	"cmp"
	"fmt"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/internal/podflag"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/test/rig/interleave"
)

// This file adds a pool with sharing to the fleet in memory.

const (
	sharingPool, sharingLabel = "sliced", "example.com/sliced"
	whole, halves, quarters   = "none", "static=2xvir10_3c_32g", "static=4xvir05_1c_16g"
)

// cutter is a machine's layout, and the state of npu-setup's sharing step.
type cutter struct {
	// layout is "" on a host that has never had one. seenLayout is the approval in the pod's volume.
	layout, seenLayout string
	step               node.Step
	// brokenChip makes each change fail. tried is true while the approval has had its attempt.
	brokenChip, tried bool
	cutTicks, cuts    int
	// claim, if set, is reported in place of the truth.
	claim *node.SharingReport
}

// syncSharingPool gives the policy the pool, with this layout. Its plugin's revision is named for the layout and the image.
func (f *fleet) syncSharingPool(layout, image string) {
	f.policyLayout = layout
	config := node.Config{Kind: node.ConfigKind, Pools: []node.Pool{{Name: node.DefaultPool, DriverVersion: newDriver}, {
		Name: sharingPool, DriverVersion: newDriver, Settings: node.PoolSettings{Layout: layout},
		Requirements: []corev1.NodeSelectorRequirement{{Key: sharingLabel, Operator: corev1.NodeSelectorOpExists}},
	}}}
	interleave.Edit(f.Cluster, stackNamespace, node.ConfigMapName, func(configMap *corev1.ConfigMap) {
		configMap.Data = map[string]string{node.ConfigKey: encode(config), node.SettingsKey: encode(config.Settings())}
	})
	interleave.Edit(f.Cluster, stackNamespace, string(node.DevicePlugin), func(d *appsv1.DaemonSet) {
		d.Labels[node.LabelPool] = node.DefaultPool
	})
	if f.slicedPlugin() == nil {
		f.Put(slicedDaemonSet(catalog.Sharing))
		f.Put(slicedDaemonSet(node.DevicePlugin))
	}
	f.serial++
	revision := &appsv1.ControllerRevision{ObjectMeta: ours(node.DevicePlugin, fmt.Sprint("revision-", f.serial)), Revision: int64(f.serial)}
	revision.Labels[node.LabelPool], revision.Labels[appsv1.DefaultDaemonSetUniqueLabelKey] = sharingPool, layout+image
	revision.OwnerReferences = []metav1.OwnerReference{{UID: f.slicedPlugin().UID, Controller: new(true)}}
	f.Put(revision)
	interleave.Edit(f.Cluster, stackNamespace, f.slicedPlugin().Name, func(d *appsv1.DaemonSet) {
		d.Spec.UpdateStrategy.Type, d.Status.CurrentNumberScheduled = appsv1.OnDeleteDaemonSetStrategyType, 1
		d.Spec.Template.Labels, d.Spec.Template.Annotations = revision.Labels, map[string]string{node.AnnotationLayout: layout}
	})
}

func slicedDaemonSet(component node.Component) *appsv1.DaemonSet {
	daemonSet := &appsv1.DaemonSet{ObjectMeta: ours(component, string(component)+"-"+sharingPool)}
	daemonSet.Labels[node.LabelPool] = sharingPool
	daemonSet.Spec.Selector = &metav1.LabelSelector{MatchLabels: daemonSet.Labels}
	daemonSet.Spec.Template.Spec.Containers = make([]corev1.Container, 1)
	return daemonSet
}

func (f *fleet) slicedPlugin() *appsv1.DaemonSet {
	return interleave.Get[*appsv1.DaemonSet](f.Cluster, stackNamespace, string(node.DevicePlugin)+"-"+sharingPool)
}

// joinSharingPool makes the machine one that has been in the pool for long, with the layout that the policy now has.
func (m *machine) joinSharingPool() {
	m.layout, m.step = m.policyLayout, node.Step{State: node.StepReady, Version: m.policyLayout}
	m.edit(func(n *corev1.Node) { n.Labels[sharingLabel], n.Labels[node.LabelPool] = "", sharingPool })
	m.Remove(m.ownPod(node.DevicePlugin))
	m.keep(node.DevicePlugin)
}

// relabel makes the other pool select the machine.
func (m *machine) relabel() {
	m.edit(func(n *corev1.Node) {
		if m.selectedBy() == sharingPool {
			delete(n.Labels, sharingLabel)
		} else {
			n.Labels[sharingLabel] = ""
		}
	})
}

func (m *machine) fitToSharingPool(pod *corev1.Pod) {
	pod.Labels[node.LabelPool] = sharingPool
	pod.OwnerReferences[0].Name += "-" + sharingPool
	if template := m.slicedPlugin().Spec.Template; stack.ComponentOf(pod) == node.DevicePlugin {
		pod.Labels, pod.Annotations = template.Labels, template.Annotations
	} else {
		pod.Spec.Containers = []corev1.Container{{Args: []string{"--layout=" + m.policyLayout}}}
	}
}

func (m *machine) pool() string { return m.node().Labels[node.LabelPool] }

func (m *machine) selectedBy() string {
	if metav1.HasLabel(m.node().ObjectMeta, sharingLabel) {
		return sharingPool
	}
	return node.DefaultPool
}

func (m *machine) applied() string { return cmp.Or(m.layout, whole) }

func (m *machine) desiredLayout() string {
	if m.selectedBy() == sharingPool {
		return m.policyLayout
	}
	return whole
}

// heldInPool follows the agent's rule for a node that another pool selects.
func (m *machine) heldInPool() bool {
	n := stack.Node{Node: m.node()}
	movesFirst := m.selectedBy() == sharingPool && n.InMaintenance() && metav1.HasLabel(n.ObjectMeta, node.LabelUpgrade)
	return m.pool() != "" && m.pool() != m.selectedBy() && m.applied() != m.desiredLayout() && !movesFirst
}

// changePool leaves the node in no pool until the old one's pods are gone.
func (m *machine) changePool() {
	switch {
	case m.pool() == m.selectedBy(), m.heldInPool():
	case m.pool() != "":
		m.edit(func(n *corev1.Node) { delete(n.Labels, node.LabelPool) })
	case m.ownPod(catalog.Sharing) == nil:
		if plugin := m.ownPod(node.DevicePlugin); plugin != nil {
			m.Remove(plugin)
		}
		m.edit(func(n *corev1.Node) { n.Labels[node.LabelPool] = m.selectedBy() })
	}
}

func (m *machine) approvedLayout() string {
	if pod := m.ownPod(catalog.Sharing); pod != nil {
		return pod.Annotations[node.AnnotationApprovedLayout]
	}
	return ""
}

// runSharing follows npu-setup's sharing step.
func (m *machine) runSharing() {
	pod := m.ownPod(catalog.Sharing)
	if pod == nil {
		return
	}
	own := podflag.Value(&pod.Spec, "layout")
	if own != m.policyLayout {
		m.Remove(pod) // Its DaemonSet rolls.
		return
	}
	approved := m.seenLayout == own || m.seenLayout == whole
	m.tried, m.step.Version = m.tried && approved, own
	hasWork := m.applied() != m.seenLayout || m.step.State == node.StepFailed
	switch {
	case m.cutTicks > 0:
		if m.cutTicks--; m.cutTicks == 0 {
			m.endCut()
		}
	case approved && hasWork && !m.tried && m.busy():
		m.step.State = node.StepWaiting
	case approved && hasWork && !m.tried:
		m.Notef("%s begins to be cut", m.name)
		m.step.State, m.step.Message, m.cutTicks, m.tried = node.StepInProgress, m.seenLayout, 1+m.Rand.IntN(5), true
		m.cuts, m.proven = m.cuts+1, false
	case m.step.State == node.StepFailed && m.applied() == own:
	case m.applied() != own:
		m.step.State = node.StepUpgradePending
	default:
		m.step.State = node.StepReady
	}
}

func (m *machine) endCut() {
	m.layout, m.step.State, m.step.Message = m.step.Message, node.StepReady, ""
	if m.brokenChip {
		m.step.State, m.step.Message = node.StepFailed, "chip 3: npu-smi failed"
	}
}

func (m *machine) sharingReport() *node.SharingReport {
	report := &node.SharingReport{Applied: m.applied(), Desired: m.desiredLayout()}
	if m.step != (node.Step{}) {
		report.Step = new(m.step)
	}
	if m.heldInPool() {
		report.NextPool = m.selectedBy()
	}
	if m.selectedBy() != sharingPool && !report.Pending() {
		return m.claim
	}
	return cmp.Or(m.claim, report)
}

// offersCards is false while the plugin waits for its layout.
func (m *machine) offersCards() bool {
	plugin := m.ownPod(m.plugin.Component())
	return plugin != nil && cmp.Or(plugin.Annotations[node.AnnotationLayout], m.applied()) == m.applied()
}

func (m *machine) resources(cards int) corev1.ResourceList {
	layout, _ := sharing.Parse(m.layout)
	list := corev1.ResourceList{cardResource: resource.Quantity{}}
	for name, amount := range layout.Capacity(node.Chip910B, cards) {
		list[corev1.ResourceName(name)] = *resource.NewQuantity(int64(amount), resource.DecimalSI)
	}
	return list
}

// checkLayouts fails unless each node is in the pool that selects it, and offers that pool's layout through a current plugin.
func (f *fleet) checkLayouts() {
	f.t.Helper()
	f.Do(func() {
		for _, m := range f.machines {
			if m.node() == nil {
				continue
			}
			if m.pool() != m.selectedBy() || m.applied() != m.desiredLayout() || !m.offersCards() {
				f.Failf("%s is in pool %q with the layout %s, and offers cards: %t", m.name, m.pool(), m.applied(), m.offersCards())
			} else if m.pool() == sharingPool && !maps.Equal(m.ownPod(node.DevicePlugin).Labels, f.slicedPlugin().Spec.Template.Labels) {
				f.Failf("%s still has an old device plugin", m.name)
			}
		}
	})
}
