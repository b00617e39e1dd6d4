package simulation

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PodFate is what the kubelet reports of a pod.
type PodFate int

// The fates. Under all but PodHeld, a terminating pod is deleted at once.
const (
	// PodReady makes the pod Running and Ready.
	PodReady PodFate = iota
	// PodHeld leaves the pod as it is: pending, terminating, or with a status
	// that the test wrote.
	PodHeld
	// PodNotReady makes the pod Running, with a failing readiness probe.
	PodNotReady
	// PodCrashing makes the pod Running, with its containers in CrashLoopBackOff.
	PodCrashing
)

// report writes the status that follows from a fate. A pod that has succeeded or failed keeps its own.
func (s *Simulation) report(ctx context.Context, pod *corev1.Pod, fate PodFate) error {
	pods := s.cluster.Client.CoreV1().Pods(pod.Namespace)
	switch {
	case fate == PodHeld:
		return nil
	case pod.DeletionTimestamp != nil:
		return pods.Delete(ctx, pod.Name, metav1.DeleteOptions{
			GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID)),
		})
	case pod.Status.Phase == corev1.PodSucceeded, pod.Status.Phase == corev1.PodFailed, fateOf(pod) == fate:
		return nil
	}
	setStatus(pod, fate)
	_, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

// fateOf returns the fate that a live pod's status shows.
func fateOf(pod *corev1.Pod) PodFate {
	switch containers := pod.Status.ContainerStatuses; {
	case pod.Status.Phase != corev1.PodRunning || len(containers) == 0:
		return PodHeld
	case containers[0].Ready:
		return PodReady
	case containers[0].State.Waiting != nil:
		return PodCrashing
	default:
		return PodNotReady
	}
}

func setStatus(pod *corev1.Pod, fate PodFate) {
	now := metav1.Now()
	status := &pod.Status
	status.Phase = corev1.PodRunning
	if status.StartTime == nil {
		status.StartTime = &now
	}
	state := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}}
	ready := corev1.ConditionFalse
	switch fate {
	case PodReady:
		ready = corev1.ConditionTrue
	case PodCrashing:
		state = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
	}

	status.InitContainerStatuses = containerStatuses(pod.Spec.InitContainers, true,
		corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Completed", FinishedAt: now}})
	status.ContainerStatuses = containerStatuses(pod.Spec.Containers, fate == PodReady, state)
	for _, condition := range []corev1.PodCondition{
		{Type: corev1.PodInitialized, Status: corev1.ConditionTrue, LastTransitionTime: now},
		{Type: corev1.ContainersReady, Status: ready, LastTransitionTime: now},
		{Type: corev1.PodReady, Status: ready, LastTransitionTime: now},
	} {
		others := slices.DeleteFunc(status.Conditions, func(old corev1.PodCondition) bool { return old.Type == condition.Type })
		status.Conditions = append(others, condition)
	}
}

func containerStatuses(containers []corev1.Container, ready bool, state corev1.ContainerState) []corev1.ContainerStatus {
	var statuses []corev1.ContainerStatus
	for _, container := range containers {
		statuses = append(statuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, Ready: ready, Started: new(state.Running != nil), State: state,
		})
	}
	return statuses
}
