package stack

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Finished says whether all of a pod's containers have ended for good.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// PodReady says whether a pod is ready and not being deleted.
func PodReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// ControllerOf identifies the object that controls a pod. It is the zero ID if none does.
func ControllerOf(pod *corev1.Pod) kinds.ID {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return kinds.ID{}
	}
	return kinds.NewID(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind(), pod.Namespace, owner.Name)
}

// RunsOnce says whether a pod is meant to end, as a Job's is.
func RunsOnce(pod *corev1.Pod) bool {
	return pod.Spec.RestartPolicy == corev1.RestartPolicyNever || pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure
}

// Completed says whether a pod that is meant to end has done its work.
func Completed(pod *corev1.Pod) bool { return RunsOnce(pod) && pod.Status.Phase == corev1.PodSucceeded }

// PodOf returns the current pod of a component that has one on each node, or nil.
func PodOf(pods []*corev1.Pod, component node.Component) *corev1.Pod {
	return currentPod(pods, func(pod *corev1.Pod) bool { return ComponentOf(pod) == component && !RunsOnce(pod) })
}

// currentPod returns the first matching pod that has not ended and is not being deleted.
func currentPod(pods []*corev1.Pod, matches func(*corev1.Pod) bool) *corev1.Pod {
	for _, pod := range pods {
		if matches(pod) && pod.DeletionTimestamp == nil && !Finished(pod) {
			return pod
		}
	}
	return nil
}

// DescribePods counts pods, and names the first few of their nodes.
func DescribePods(pods []*corev1.Pod) string {
	var nodes []string
	for _, pod := range pods {
		if pod.Spec.NodeName != "" {
			nodes = append(nodes, pod.Spec.NodeName)
		}
	}
	slices.Sort(nodes)
	return strings.TrimSuffix(words.Count(len(pods), "pod")+" on "+words.Some(slices.Compact(nodes)), " on ")
}
