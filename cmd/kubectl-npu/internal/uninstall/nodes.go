package uninstall

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/upgrade"
	"github.com/npu-render/npu-render/fn/node"
)

func (u *uninstaller) isMarked(n stack.Node) bool {
	bare := n.DeepCopy()
	return n.Condition(node.ConditionReady) != nil || u.unmark(bare) != nil || !equality.Semantic.DeepEqual(bare, n.Node)
}

// unmark takes off what the agent and this program wrote. A label that was
// there before, or that someone has changed since, stays.
func (u *uninstaller) unmark(n *corev1.Node) error {
	if err := upgrade.Restore(n); err != nil {
		return err
	}
	owned, err := stack.Owned(n)
	if err != nil {
		return err
	}
	for key, value := range owned.Labels {
		if n.Labels[key] == value {
			delete(n.Labels, key)
		}
	}
	delete(n.Labels, cleanerLabel)
	for _, key := range slices.Concat(owned.Annotations, []string{node.AnnotationOwned, node.AnnotationReport, stack.Adopting}) {
		delete(n.Annotations, key)
	}
	// A gate taint that the kubelet registered goes too: nobody would be left to remove it.
	gates := []string{node.DefaultGateTaint, owned.Taint}
	if u.live.Config != nil {
		gates = append(gates, u.live.Config.GateTaint)
	}
	if u.Rendered != nil {
		gates = append(gates, u.Rendered.Agent.GateTaint)
	}
	n.Spec.Taints = slices.DeleteFunc(n.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Effect == corev1.TaintEffectNoSchedule && slices.Contains(gates, taint.Key)
	})
	return nil
}

// release unmarks a Node. One whose host is not clean yet gets the label by which the next run finds it.
// It still loses the gate taint, which would keep off the pods that replace those under our runtime.
func (u *uninstaller) release(n *corev1.Node) error {
	err := u.unmark(n)
	if slices.Contains(u.unfinished, n.Name) {
		metav1.SetMetaDataLabel(&n.ObjectMeta, cleanerLabel, "unfinished")
	}
	return err
}

func (u *uninstaller) addUnmark(names []string) {
	if len(names) == 0 {
		return
	}
	const text = "Remove our labels, annotations, condition and taint from the nodes."
	u.plan.Add(text, names, func(ctx context.Context, _ *plan.Progress) error {
		return kube.ForEach(ctx, names, kube.Writers, func(name string) error {
			patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":%q,"$patch":"delete"}]}}`, node.ConditionReady)
			_, err := u.client.CoreV1().Nodes().Patch(ctx, name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
			if err == nil {
				err = u.client.EditNode(ctx, name, u.release)
			}
			return kube.IgnoreNotFound(err)
		})
	})
}
