package nodetest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
)

// Stage is one of the things that must work, for a job to run on a node.
type Stage string

// The stages before the container runs, in order.
const (
	// StageNode: the node is up, and has a card that the scheduler would use.
	StageNode Stage = "node"
	// StageCreate: the API server accepts the pod.
	StageCreate   Stage = "create"
	StageSchedule Stage = "schedule"
	// StageAdmit: the kubelet accepts the pod, and the device plugin allocates its cards.
	StageAdmit      Stage = "admit"
	StagePodNetwork Stage = "pod-network"
	StageImage      Stage = "image"
	// StageRuntime: the engine and its handler start the container.
	StageRuntime Stage = "runtime"
	// StageContainer stands for the later ones, where the log does not say which.
	StageContainer Stage = "container"
)

// The stages in the container, in order. check.sh and check.py print their names.
const (
	StageDevices    Stage = "devices"
	StageSMI        Stage = "npu-smi"
	StageTorch      Stage = "torch"
	StageCompute    Stage = "compute"
	StageRendezvous Stage = "rendezvous"
	StageAllReduce  Stage = "all-reduce"
)

func (s Stage) isInContainer() bool {
	return slices.Contains([]Stage{StageDevices, StageSMI, StageTorch, StageCompute}, s) || s.needsPartner()
}

// needsPartner says whether a failure may be that of the other node of a pair.
func (s Stage) needsPartner() bool { return s == StageRendezvous || s == StageAllReduce }

// takesSeconds says whether a pod that stays at the stage is stuck. Pulling an image or computing may take long.
func (s Stage) takesSeconds() bool { return s == StageSchedule || s == StageAdmit }

// course is how a stage is going.
type course int

const (
	underWay course = iota
	// retrying: the stage has failed, and the kubelet tries it again.
	retrying
	hasFailed
	hasPassed
)

// position is how far a pod has come.
type position struct {
	stage  Stage
	course course
	text   string
}

func (p position) ended() bool { return p.course == hasFailed || p.course == hasPassed }

// locate reads a pod's status. It asks for the pod's events only while the status is silent.
func locate(pod *corev1.Pod, events func() []*corev1.Event) position {
	var state corev1.ContainerState
	if len(pod.Status.ContainerStatuses) > 0 {
		state = pod.Status.ContainerStatuses[0].State
	}
	switch {
	case pod.Spec.NodeName == "":
		return position{StageSchedule, underWay, whyUnplaced(pod)}
	case pod.Status.Phase == corev1.PodSucceeded:
		return position{course: hasPassed}
	case pod.Status.Phase == corev1.PodFailed:
		return locateFailure(pod.Status, state.Terminated)
	case state.Running != nil, state.Terminated != nil:
		return position{StageContainer, underWay, "running"}
	case state.Waiting == nil:
		return position{StageAdmit, underWay, "waiting for the kubelet"}
	}
	switch trouble := stack.TroubleOf(pod); {
	case trouble == nil:
		return locateStart(events())
	case trouble.Cause == stack.ImagePull:
		return position{StageImage, retrying, trouble.Message + ": " + cmp.Or(state.Waiting.Message, state.Waiting.Reason)}
	default:
		return position{StageRuntime, retrying, trouble.Message}
	}
}

func whyUnplaced(pod *corev1.Pod) string {
	text := "waiting for the scheduler " + pod.Spec.SchedulerName
	if trouble := stack.TroubleOf(pod); trouble != nil {
		text += ": " + trouble.Message
	}
	return text
}

func locateFailure(status corev1.PodStatus, ended *corev1.ContainerStateTerminated) position {
	switch {
	case status.Reason == "DeadlineExceeded", status.Reason == "Evicted":
		return position{StageContainer, hasFailed, status.Reason + ": " + status.Message}
	case status.Reason != "":
		return position{StageAdmit, hasFailed, status.Reason + ": " + status.Message}
	case ended == nil:
		return position{StageContainer, hasFailed, "the pod has failed, and the kubelet gives no cause"}
	// containerd and cri-dockerd give these for a container that never ran.
	case ended.Reason == "StartError", ended.Reason == "ContainerCannotRun":
		return position{StageRuntime, hasFailed, ended.Message}
	}
	text := fmt.Sprintf("the container ended with code %d", ended.ExitCode)
	if ended.Reason != "" && ended.Reason != "Error" {
		text += " (" + ended.Reason + ")"
	}
	// The message is the end of the log.
	return position{StageContainer, hasFailed, text}.withLog(ended.Message)
}

// locateStart is for a pod in ContainerCreating. The kubelet turns to the image only once the sandbox stands.
func locateStart(events []*corev1.Event) position {
	with := func(reason string) *corev1.Event {
		for _, event := range slices.Backward(events) {
			if event.Reason == reason {
				return event
			}
		}
		return nil
	}
	switch sandbox, network := with("FailedCreatePodSandBox"), with("NetworkNotReady"); {
	case with("Pulled") != nil:
	case with("Pulling") != nil:
		return position{StageImage, underWay, "pulling the image"}
	case sandbox != nil:
		return locateSandbox(sandbox.Message)
	case network != nil:
		return position{StagePodNetwork, retrying, network.Message}
	}
	return position{StageRuntime, underWay, "waiting for the container to start"}
}

// locateSandbox knows the words of containerd and CRI-O.
func locateSandbox(message string) position {
	has := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
	}
	switch {
	case has("no runtime for", "failed to find runtime handler"):
		return position{StageRuntime, hasFailed, "the engine lacks the handler: " + message}
	case has("failed to setup network", "failed to create pod network"):
		return position{StagePodNetwork, retrying, message}
	case has("failed to get sandbox image"):
		return position{StageImage, retrying, message}
	}
	return position{StageRuntime, retrying, message}
}

// withLog narrows a position in the container down to the stage and the cause that its log names.
func (p position) withLog(log string) position {
	for line := range strings.Lines(log) {
		line = strings.TrimSpace(line)
		if name, begins := strings.CutPrefix(line, "npu-test: stage "); begins && Stage(name).isInContainer() {
			p.stage = Stage(name)
		}
		failure, fails := strings.CutPrefix(line, "npu-test: failed at ")
		if name, cause, _ := strings.Cut(failure, ": "); fails && Stage(name).isInContainer() {
			return position{Stage(name), hasFailed, cause}
		}
	}
	return p
}
