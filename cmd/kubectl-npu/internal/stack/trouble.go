package stack

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
)

// Cause is why a workload's pods do not run.
type Cause string

// The causes.
const (
	ImagePull      Cause = "ImagePull"
	CrashLoop      Cause = "CrashLoop"
	ContainerError Cause = "ContainerError"
	Unschedulable  Cause = "Unschedulable"
	// PodRefused: the API server does not admit the workload's pods.
	PodRefused Cause = "PodRefused"
)

// Trouble is what keeps one pod from running, and what to do about it.
type Trouble struct {
	Cause         Cause
	Message, Next string
}

// TroubleOf returns nil for a pod that runs or is merely starting.
func TroubleOf(pod *corev1.Pod) *Trouble {
	if pod.DeletionTimestamp != nil {
		return nil
	}
	describe := fmt.Sprintf("kubectl -n %s describe pod %s", pod.Namespace, pod.Name)
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting := container.State.Waiting
		if waiting == nil {
			continue
		}
		switch waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName":
			return &Trouble{ImagePull, "cannot pull " + container.Image,
				"check that the registry has the image and that images.pullSecrets opens it: " + describe}
		case "CrashLoopBackOff":
			message := fmt.Sprintf("container %s keeps ending", container.Name)
			if last := container.LastTerminationState.Terminated; last != nil {
				message += fmt.Sprintf(" (%s, exit code %d)", last.Reason, last.ExitCode)
			}
			logs := fmt.Sprintf("kubectl -n %s logs %s -c %s --previous", pod.Namespace, pod.Name, container.Name)
			return &Trouble{CrashLoop, message, logs}
		case "CreateContainerConfigError", "CreateContainerError", "RunContainerError":
			return &Trouble{ContainerError, fmt.Sprintf("container %s cannot start: %s", container.Name, words.Line(waiting.Message)), describe}
		}
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable {
			return &Trouble{Unschedulable, words.Line(condition.Message),
				"free a node, or change the section's resources or tolerations: " + describe}
		}
	}
	return nil
}

// PodState says in a few words where a pod stands.
func PodState(pod *corev1.Pod) string {
	switch trouble := TroubleOf(pod); {
	case trouble != nil:
		return trouble.Message
	case pod.DeletionTimestamp != nil:
		return "terminating"
	case Completed(pod):
		return "completed"
	case PodReady(pod):
		return "ready"
	}
	for _, container := range pod.Status.InitContainerStatuses {
		if container.State.Running != nil {
			return "in init container " + container.Name
		}
	}
	return "not ready"
}
