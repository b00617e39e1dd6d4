package stack

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/npu-render/npu-render/cmd/internal/glossary"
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

// The causes that are not one pod's. Package glossary explains each.
const (
	NoNodes         Cause = "NoNodes"
	ScaledDown      Cause = "ScaledDown"
	WorkloadMissing Cause = "WorkloadMissing"
	Rollout         Cause = "Rollout"
	JobFailed       Cause = "JobFailed"
	SetupFailed     Cause = "SetupFailed"
	SetupBlocked    Cause = "SetupBlocked"
	NodeBlocked     Cause = "NodeBlocked"
)

// trouble gives the cause's usual advice, followed by the command that shows more.
func (c Cause) trouble(message, command string) *Trouble {
	return &Trouble{c, message, glossary.Causes.Find(string(c)).Next + ": " + command}
}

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
		// The node writes the status, and the name goes into a command for the user to paste.
		if waiting == nil || len(validation.IsDNS1123Label(container.Name)) > 0 {
			continue
		}
		switch waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName":
			return ImagePull.trouble("cannot pull "+container.Image, describe)
		case "CrashLoopBackOff":
			message := fmt.Sprintf("container %s keeps ending", container.Name)
			if last := container.LastTerminationState.Terminated; last != nil {
				message += fmt.Sprintf(" (%s, exit code %d)", last.Reason, last.ExitCode)
			}
			logs := fmt.Sprintf("kubectl -n %s logs %s -c %s --previous", pod.Namespace, pod.Name, container.Name)
			return CrashLoop.trouble(message, logs)
		case "CreateContainerConfigError", "CreateContainerError", "RunContainerError":
			return ContainerError.trouble(fmt.Sprintf("container %s cannot start: %s", container.Name, words.Line(waiting.Message)), describe)
		}
	}
	for _, condition := range pod.Status.Conditions {
		// The reason can stay on a pod that has since been given its node.
		if pod.Spec.NodeName == "" && condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable {
			return Unschedulable.trouble(words.Line(condition.Message), describe)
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
