package stack

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/fn/node"
)

// AwaitsUpgrade says whether the workload is the device plugin of a pool with sharing. A sync replaces none of its pods.
func (w Workload) AwaitsUpgrade() bool {
	daemonSet, isDaemonSet := w.Object.(*appsv1.DaemonSet)
	onDelete := isDaemonSet && daemonSet.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType
	return onDelete && metav1.HasAnnotation(w.Template.ObjectMeta, node.AnnotationLayout)
}

// OutdatedPlugins returns, by node, the pods of those device plugins that are not of their DaemonSet's current template.
// It asks nothing of a cluster in which every such DaemonSet says that it is up to date.
func (s *Stack) OutdatedPlugins(ctx context.Context, client *kube.Client) (map[string]*corev1.Pod, error) {
	outdated := map[string]*corev1.Pod{}
	for _, workload := range s.Workloads {
		if !workload.AwaitsUpgrade() {
			continue
		}
		status := workload.Object.(*appsv1.DaemonSet).Status
		if status.ObservedGeneration < workload.GetGeneration() {
			return nil, fmt.Errorf("%s has just changed, and Kubernetes has not yet compared its pods with it; try again", workload)
		}
		if status.UpdatedNumberScheduled >= status.CurrentNumberScheduled {
			continue
		}
		current, err := currentRevision(ctx, client, workload)
		if err != nil {
			return nil, err
		}
		options := metav1.ListOptions{LabelSelector: workload.PodSelector()}
		err = kube.Each(ctx, client.CoreV1().Pods(workload.GetNamespace()).List, options, func(pod *corev1.Pod) {
			if workload.PodAmong([]*corev1.Pod{pod}) != nil && pod.Labels[appsv1.DefaultDaemonSetUniqueLabelKey] != current {
				outdated[pod.Spec.NodeName] = pod
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return outdated, nil
}

// currentRevision returns the hash that a DaemonSet's new pods get. The template's generation would not do: after a
// revert in Git, the pods from before are current again.
func currentRevision(ctx context.Context, client *kube.Client, daemonSet Workload) (hash string, err error) {
	var newest int64
	list := client.AppsV1().ControllerRevisions(daemonSet.GetNamespace()).List
	options := metav1.ListOptions{LabelSelector: daemonSet.PodSelector()}
	err = kube.Each(ctx, list, options, func(revision *appsv1.ControllerRevision) {
		if metav1.IsControlledBy(revision, daemonSet) && revision.Revision > newest {
			newest, hash = revision.Revision, revision.Labels[appsv1.DefaultDaemonSetUniqueLabelKey]
		}
	})
	return hash, err
}
