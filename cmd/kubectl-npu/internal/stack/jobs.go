package stack

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/internal/nodepool"
	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Job is a pod, not one of ours, that uses or may use a node's NPUs.
type Job struct {
	Pod *corev1.Pod
	// Why says how it reaches them.
	Why string
}

func (j Job) String() string {
	text := fmt.Sprintf("%s/%s on %s (%s", j.Pod.Namespace, j.Pod.Name, j.Pod.Spec.NodeName, j.Why)
	if owner := ControllerOf(j.Pod); owner.Kind == kinds.DaemonSet.Kind {
		text += "; DaemonSet " + owner.Name + " keeps it there"
	}
	return text + ")"
}

// Jobs goes through every pod of the cluster and returns, by node, those for which why has
// an answer. Of each it keeps only the metadata, the node, the scheduler and the phase.
func (t Territory) Jobs(ctx context.Context, client *kube.Client, why func(*corev1.Pod) string) (map[string][]Job, error) {
	jobs := map[string][]Job{}
	err := client.EachRunningPod(ctx, func(pod *corev1.Pod) {
		for _, job := range t.JobsAmong([]*corev1.Pod{pod}, why) {
			pod.ManagedFields = nil
			pod.Spec = corev1.PodSpec{NodeName: pod.Spec.NodeName, SchedulerName: pod.Spec.SchedulerName}
			pod.Status = corev1.PodStatus{Phase: pod.Status.Phase}
			jobs[pod.Spec.NodeName] = append(jobs[pod.Spec.NodeName], job)
		}
	})
	return jobs, err
}

// JobsAmong returns the unfinished pods, other than the stack's, for which why has an answer.
func (t Territory) JobsAmong(pods []*corev1.Pod, why func(*corev1.Pod) string) []Job {
	var jobs []Job
	for _, pod := range pods {
		if Finished(pod) || t.OwnsPod(pod) {
			continue
		}
		if reason := why(pod); reason != "" {
			jobs = append(jobs, Job{pod, reason})
		}
	}
	return jobs
}

// HasClaim is what UsesNPUs says of a pod with a resource claim, which may be for other devices.
const HasClaim = "has a resource claim"

// UsesNPUs says how a pod reaches the NPUs, or "" if its spec shows no way.
func UsesNPUs(pod *corev1.Pod) string {
	containers := slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers)
	for _, container := range containers {
		for _, name := range slices.Sorted(maps.Keys(container.Resources.Limits)) {
			if quantity := container.Resources.Limits[name]; countsNPUs(name) && !quantity.IsZero() {
				return fmt.Sprintf("requests %s %s", quantity.String(), name)
			}
		}
	}
	if nodepool.HasClaim(pod) {
		return HasClaim
	}
	for _, container := range containers {
		if slices.ContainsFunc(container.Env, asksForDevices) {
			return "sets " + ascend.VisibleDevicesVariable + " without requesting a card"
		}
	}
	return mountsNPUs(pod.Spec.Volumes, containers)
}

func asksForDevices(env corev1.EnvVar) bool {
	if env.Name != ascend.VisibleDevicesVariable {
		return false
	}
	namesSome := env.Value != "" && env.Value != "void"
	return namesSome || env.ValueFrom != nil
}

func mountsNPUs(volumes []corev1.Volume, containers []corev1.Container) string {
	// All of /dev is open to storage and network plugins too, so it counts only together with the driver's library.
	allDevices := slices.ContainsFunc(containers, func(c corev1.Container) bool {
		return c.SecurityContext != nil && c.SecurityContext.Privileged != nil && *c.SecurityContext.Privileged
	})
	driver := ""
	for _, volume := range volumes {
		if volume.HostPath == nil {
			continue
		}
		switch mounted := path.Clean(volume.HostPath.Path); {
		case strings.HasPrefix(mounted, ascend.CardDevicePrefix), mounted == ascend.MemoryDevice, mounted == ascend.ChannelDevice:
			return "mounts " + mounted + " without requesting a card"
		case mounted == "/dev":
			allDevices = true
		case strings.HasSuffix(mounted, "/Ascend"), strings.Contains(mounted, "/Ascend/driver"), mounted == ascend.DCMIDir:
			driver = mounted
		}
	}
	if allDevices && driver != "" {
		return "mounts " + driver + " and can open every device, without requesting a card"
	}
	return ""
}

// DescribeJobs has a line for each job, by node.
func DescribeJobs(jobs map[string][]Job) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(jobs)) {
		lines = append(lines, words.Each(jobs[name])...)
	}
	return lines
}
