package upgrade

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// endedByReboot is the Job.Why of a pod that uses no card.
const endedByReboot = "a reboot would end it"

// obstacle says whether a pod has to leave before a reboot. Those that kubectl drain passes over do not.
func (u *upgrader) obstacle(pod *corev1.Pod) (stack.Job, bool) {
	if jobs := u.jobsThatStay(u.JobsAmong([]*corev1.Pod{pod}, stack.UsesNPUs)); len(jobs) > 0 {
		return jobs[0], true
	}
	return stack.Job{Pod: pod, Why: endedByReboot}, !stack.Finished(pod) && !belongsToNode(pod)
}

// belongsToNode is true for a DaemonSet's pod and a static one, which an eviction does not remove.
func belongsToNode(pod *corev1.Pod) bool {
	_, static := pod.Annotations[corev1.MirrorPodAnnotationKey]
	return static || stack.ControllerOf(pod).GroupKind() == kinds.DaemonSet
}

// serves is true for a pod that never ends by itself, and that its controller starts again elsewhere.
func serves(pod *corev1.Pod) bool {
	owner := stack.ControllerOf(pod)
	return slices.Contains([]string{"apps/ReplicaSet", "apps/StatefulSet", "/ReplicationController"}, owner.Group+"/"+owner.Kind)
}

// mayEvict says whether the flags allow a pod's eviction. If not, it may add the reason to the job.
func (u *upgrader) mayEvict(job *stack.Job, sizeOf gangSizer) (bool, error) {
	pod, holdsCards := job.Pod, job.Why != endedByReboot
	drainIsOff := holdsCards && !u.Drain
	switch {
	case drainIsOff || belongsToNode(pod):
		return false, nil
	case u.OwnsPod(pod), u.Evict != nil && u.Evict.Matches(labels.Set(pod.Labels)):
		return true, nil
	}
	gang, err := inGang(pod, sizeOf)
	switch {
	case err != nil:
		return false, err
	case gang:
		job.Why += "; a member of a gang"
	case stack.ControllerOf(pod).Kind == "":
		job.Why += "; no controller would replace it"
	case holdsCards && !serves(pod):
		job.Why += "; the work of its " + stack.ControllerOf(pod).Kind + " would be lost"
	case hasLocalData(pod) && !u.DeleteEmptyDirData:
		job.Why += "; its emptyDir would be lost, which needs --delete-emptydir-data"
	default:
		return true, nil
	}
	return false, nil
}

// hasLocalData passes over an emptyDir in memory, which most serving pods have as their /dev/shm.
func hasLocalData(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool {
		return volume.EmptyDir != nil && volume.EmptyDir.Medium == corev1.StorageMediumDefault
	})
}
