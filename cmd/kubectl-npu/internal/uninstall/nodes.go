package uninstall

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/upgrade"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

// sortedNodes names the nodes by what is left to do.
type sortedNodes struct {
	// hosts are to be cleaned, and down would be if they were Ready.
	hosts, down []string
	// marked have something of ours on their Node, and are not among down.
	marked []string
}

func (u *uninstaller) sortNodes(nodes []stack.Node) (sorted sortedNodes) {
	for _, n := range nodes {
		u.sortNode(n, &sorted)
	}
	return sorted
}

// readNodes sorts the nodes as they are now.
func (u *uninstaller) readNodes(ctx context.Context) (sorted sortedNodes, err error) {
	err = kube.Each(ctx, u.client.CoreV1().Nodes().List, metav1.ListOptions{}, func(n *corev1.Node) { u.sortNode(stack.NewNode(n), &sorted) })
	return sorted, err
}

func (u *uninstaller) sortNode(n stack.Node, into *sortedNodes) {
	_, reported := u.reports[n.Name]
	switch setUp := u.wasSetUp(n); {
	case setUp && !n.Up() && !reported:
		into.down = append(into.down, n.Name)
	case setUp:
		into.hosts, into.marked = append(into.hosts, n.Name), append(into.marked, n.Name)
	case u.isMarked(n):
		into.marked = append(into.marked, n.Name)
	}
}

// wasSetUp says whether a Node shows that the installers may have changed its host.
func (u *uninstaller) wasSetUp(n stack.Node) bool {
	// Without the agent, a pool label is the only sign. It is the administrator's then, and outlasts the stack.
	inPool := n.Pool() != "" && u.cleaner != nil
	return n.Reported || inPool || metav1.HasLabel(n.ObjectMeta, cleanerLabel)
}

func (u *uninstaller) isMarked(n stack.Node) bool {
	bare := &corev1.Node{ObjectMeta: *n.ObjectMeta.DeepCopy(), Spec: *n.Spec.DeepCopy()}
	u.unmark(bare)
	same := equality.Semantic.DeepEqual
	return n.Condition(node.ConditionReady) != nil || !same(bare.ObjectMeta, n.ObjectMeta) || !same(bare.Spec, n.Spec)
}

// unmark takes off what the agent and this program wrote. A label that was
// there before, or that someone has changed since, stays.
func (u *uninstaller) unmark(n *corev1.Node) {
	upgrade.Restore(n)
	owned, err := stack.Owned(n)
	if err != nil {
		// One node's list must not stop the removal. These keys are nobody else's.
		owned.Labels = map[string]string{}
		for _, key := range stack.AgentLabels() {
			owned.Labels[key] = n.Labels[key]
		}
	}
	for key, value := range owned.Labels {
		administrators := u.agent.NoPresenceLabels && slices.Contains(ascend.PresenceLabels(), key)
		if n.Labels[key] == value && !administrators {
			delete(n.Labels, key)
		}
	}
	delete(n.Labels, cleanerLabel)
	always := []string{node.AnnotationOwned, node.AnnotationReport, node.AnnotationPoolHash, node.AnnotationEndpointSource, stack.Adopting}
	for _, key := range slices.Concat(owned.Annotations, always) {
		delete(n.Annotations, key)
	}
	// A gate taint that the kubelet registered goes too: nobody would be left to remove it.
	n.Spec.Taints = slices.DeleteFunc(n.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Effect == corev1.TaintEffectNoSchedule && u.isGate(taint.Key)
	})
}

func (u *uninstaller) isGate(key string) bool {
	return key == node.DefaultGateTaint || slices.Contains(u.agent.GateTaints, key)
}

// findFalseClaims says where a node's list of what the agent owns is not followed.
func (u *uninstaller) findFalseClaims() {
	var claims []string
	for _, n := range u.live.Nodes {
		owned, err := stack.Owned(n.Node)
		names := stack.FalseClaims(n.Node)
		if owned.Taint != "" && !u.isGate(owned.Taint) {
			names = append(names, "taint "+owned.Taint)
		}
		if err != nil {
			names = append(names, "its presence labels, as the list cannot be read")
		}
		if len(names) > 0 {
			claims = append(claims, n.Name+": "+words.Some(names))
		}
	}
	const text = "These stay, whatever the annotation " + node.AnnotationOwned + " says, because nothing shows that the agent wrote them:"
	u.plan.Findings.AddList(text, claims)
}

// release unmarks a Node. One whose host is not clean yet gets the label by which the next run finds it.
// It still loses the gate taint, which would keep off the pods that replace those under our runtime.
func (u *uninstaller) release(n *corev1.Node) error {
	last, reported := u.reports[n.Name]
	// A Node that shows no set-up any more has been finished by another run.
	unfinished := u.wasSetUp(stack.NewNode(n)) && !last.finished()
	if unfinished && !reported {
		return nil
	}
	u.unmark(n)
	if unfinished {
		metav1.SetMetaDataLabel(&n.ObjectMeta, cleanerLabel, "unfinished")
	}
	return nil
}

func (u *uninstaller) addUnmark(planned []string) {
	u.need("get patch", "nodes", "")
	u.need("patch", "nodes/status", "")
	const text = "Remove our labels, annotations, condition and taint from the nodes."
	u.plan.Add(text, planned, func(ctx context.Context, _ *plan.Progress) error {
		nodes, err := u.readNodes(ctx)
		if err != nil {
			return err
		}
		return kube.ForEach(ctx, nodes.marked, kube.Writers, func(name string) error {
			patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":%q,"$patch":"delete"}]}}`, node.ConditionReady)
			_, err := u.client.CoreV1().Nodes().Patch(ctx, name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
			if err == nil {
				err = u.client.EditNode(ctx, name, u.release)
			}
			return kube.IgnoreNotFound(err)
		})
	})
}
