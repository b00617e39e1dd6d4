package upgrade

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/livejob"
	"github.com/npu-render/npu-render/internal/ascend"
)

// gangLabels mark the pods of a job that fails, or starts again, as a whole.
var gangLabels = []string{
	"training.kubeflow.org/job-name", // An AscendJob's pods have it too.
	"jobset.sigs.k8s.io/jobset-name",
	"leaderworkerset.sigs.k8s.io/name",
	"ray.io/cluster",
	"kueue.x-k8s.io/pod-group-name",
	"scheduling.x-k8s.io/pod-group",
}

type gangSizes map[types.NamespacedName]int64

// gangSizer returns a PodGroup's minMember, or 0 if there is no such group.
type gangSizer func(group types.NamespacedName) (int64, error)

// inGang says whether a pod's end would take other pods' work with it. In doubt it says so.
func inGang(pod *corev1.Pod, sizeOf gangSizer) (bool, error) {
	labelled := slices.ContainsFunc(gangLabels, func(key string) bool { return metav1.HasLabel(pod.ObjectMeta, key) })
	if labelled || pod.Spec.SchedulingGroup != nil || slices.ContainsFunc(pod.Spec.Volumes, isRankTable) {
		return true, nil
	}
	group := pod.Annotations[ascend.PodGroupAnnotation]
	if group == "" || !serves(pod) {
		return group != "", nil
	}
	// Volcano gives every pod a group. That of a plain Deployment or StatefulSet has a minMember of 1.
	size, err := sizeOf(types.NamespacedName{Namespace: pod.Namespace, Name: group})
	return size != 1, err
}

// isRankTable finds a Deployment or StatefulSet whose pods compute together.
func isRankTable(volume corev1.Volume) bool {
	fromConfigMap := volume.ConfigMap != nil && strings.HasPrefix(volume.ConfigMap.Name, ascend.RankTableConfigMapPrefix)
	return fromConfigMap || volume.Name == ascend.RankTableVolume
}

// readGangSizes lists PodGroups. A cluster without Volcano has none.
func (u *upgrader) readGangSizes(ctx context.Context, namespace string, options metav1.ListOptions) (gangSizes, error) {
	sizes := gangSizes{}
	err := livejob.PodGroups.Each(ctx, u.client, namespace, options, func(group *kube.Object) {
		size, _, _ := unstructured.NestedInt64(group.Object, "spec", "minMember")
		sizes[types.NamespacedName{Namespace: group.GetNamespace(), Name: group.GetName()}] = max(size, 1)
	})
	return sizes, err
}

// sizeNow asks the server each time.
func (u *upgrader) sizeNow(ctx context.Context) gangSizer {
	return func(group types.NamespacedName) (int64, error) {
		sizes, err := u.readGangSizes(ctx, group.Namespace, kube.Named(group.Name))
		return sizes[group], err
	}
}
