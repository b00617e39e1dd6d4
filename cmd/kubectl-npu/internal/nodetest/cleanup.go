package nodetest

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/fn/node"
)

// interruptedGrace is how long an interrupted run tries to delete its pods.
const interruptedGrace = 10 * time.Second

// outlasting returns a context that ends interruptedGrace after ctx.
func outlasting(ctx context.Context) (_ context.Context, done func()) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(interruptedGrace, cancel) })
	return longer, func() { stop(); cancel() }
}

// Owns says whether a pod is a test's, of this run or another. One in another namespace is somebody's job.
func (t *Tester) Owns(pod *corev1.Pod) bool {
	return pod.Namespace == t.Namespace && metav1.HasLabel(pod.ObjectMeta, node.LabelTest) && nodeOf(pod) != ""
}

func nodeOf(pod *corev1.Pod) string { return pod.Annotations[annotationNode] }

// isOverdue says whether any run that made a pod has given up on it by now.
func isOverdue(pod *corev1.Pod) bool {
	return time.Since(pod.CreationTimestamp.Time) > time.Duration(ptr.Deref(pod.Spec.ActiveDeadlineSeconds, 0))*time.Second
}

func (t *Tester) listPods(ctx context.Context, wanted func(*corev1.Pod) bool) ([]*corev1.Pod, error) {
	pods, err := t.client.Pods(ctx, t.Namespace, node.LabelTest)
	return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !t.Owns(pod) || !wanted(pod) }), err
}

// Sweep deletes the pods of a node's earlier tests, and gives them time to let go of its cards. If one
// does not, whatever needs the cards next will say so.
func (t *Tester) Sweep(ctx context.Context, await Awaiter, name string) error {
	err := await(ctx, t.patience(), func(ctx context.Context) (waiting string, _ error) {
		pods, err := t.listPods(ctx, func(pod *corev1.Pod) bool { return nodeOf(pod) == name })
		for _, pod := range pods {
			waiting = "waiting for the pod of an earlier test to end"
			if err == nil && pod.DeletionTimestamp == nil {
				err = t.client.DeletePod(ctx, pod)
			}
		}
		return waiting, err
	})
	if _, timedOut := errors.AsType[*kube.TimeoutError](err); timedOut {
		return nil
	}
	return err
}

// cleanUp does not use the trial's Awaiter, which may refuse to go on.
func (t *trial) cleanUp(ctx context.Context) {
	ctx, done := outlasting(ctx)
	defer done()
	for _, r := range t.runners {
		if !r.sent {
			continue
		}
		deletePod := func(ctx context.Context) (string, error) { return "", t.client.DeletePod(ctx, r.pod) }
		if err := t.client.Await(ctx, interruptedGrace, t.say, deletePod); err != nil {
			t.say("pod " + r.pod.Namespace + "/" + r.pod.Name + " is left for the next test to delete: " + err.Error())
		}
	}
}
