package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/forjobs"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/status"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/version"
)

// This file holds what goes wrong once a pod has its node.

// podFailures explains the newest pod that has failed, unless a newer one runs or was made from another template.
func (q *inquiry) podFailures() []Cause {
	if q.asked != nil {
		return nil
	}
	for _, pod := range q.pods {
		superseded := func(other *corev1.Pod) bool {
			tookOver := other.Status.Phase == corev1.PodRunning || stack.ControllerOf(other) != stack.ControllerOf(pod)
			return tookOver && other.CreationTimestamp.After(pod.CreationTimestamp.Time)
		}
		if pod.Status.Phase != corev1.PodFailed {
			continue
		}
		if slices.ContainsFunc(q.pods, superseded) {
			return nil
		}
		return q.failureOf(pod)
	}
	return nil
}

// noValidPod is the device plugin's answer for a pod on which Volcano has written no cards.
const noValidPod = "not get valid pod"

func (q *inquiry) failureOf(pod *corev1.Pod) []Cause {
	reason, message := pod.Status.Reason, pod.Status.Message
	refused := reason == "UnexpectedAdmissionError" || strings.HasPrefix(reason, "OutOf") || strings.HasPrefix(message, "Pod was rejected")
	switch {
	case refused && strings.Contains(message, noValidPod):
		return q.whyNoCards(pod)
	case refused:
		return []Cause{q.refusedByKubelet(pod)}
	case reason != "":
		return []Cause{codePodFailed.because("pod %s has failed (%s): %s", pod.Name, reason, message).next("%s", describe(pod))}
	}
	if cause, ended := containerFailure(pod); ended {
		return []Cause{cause}
	}
	return []Cause{codePodFailed.because("pod %s has failed", pod.Name).next("%s", describe(pod))}
}

func (q *inquiry) refusedByKubelet(pod *corev1.Pod) Cause {
	return codeRefusedByKubelet.because("%s refused pod %s (%s): %s", pod.Spec.NodeName, pod.Name, pod.Status.Reason, pod.Status.Message).
		next("kubectl npu status %s, and then create the pod again", pod.Spec.NodeName)
}

// whyNoCards says why Volcano chose no cards for a pod that the device plugin then refused.
func (q *inquiry) whyNoCards(pod *corev1.Pod) []Cause {
	q.answer.Summary = fmt.Sprintf("the device plugin of %s refused pod %s", pod.Spec.NodeName, pod.Name)
	if causes := firstOf(q.unpicked, q.pluginNotConfigured); len(causes) > 0 {
		return causes
	}
	hasCards := pod.Annotations[q.job.Resource()] != "" || pod.Annotations["predicate-time"] != ""
	if hasCards || pod.Spec.SchedulerName != ascend.Volcano || q.layoutUnknown {
		return []Cause{q.refusedByKubelet(pod)}
	}
	if q.group != nil && stack.CountNPUs(q.group.Spec.MinResources) == 0 {
		return []Cause{codeRefusedByKubelet.because("its PodGroup lists no NPU under minResources, so Volcano picked no cards").
			next("have the PodGroup's minResources name %s", q.job.Resource())}
	}
	const unpicked = "Volcano placed the pod and picked no cards for it"
	if mismatch := q.pluginMismatch(); mismatch != "" {
		return []Cause{codeNPUPluginMissing.because("%s: %s", unpicked, mismatch)}
	}
	return []Cause{codeNPUPluginMissing.because("%s, as it does when its NPU plugin is not loaded", unpicked)}
}

// pluginMismatch says why the stack's scheduler would not find the plugin that its configuration names, or "".
func (q *inquiry) pluginMismatch() string {
	if q.cluster == nil || q.cluster.scheduler == nil {
		return ""
	}
	program, names := forjobs.Program(q.cluster.Stack, node.VCScheduler, ""), q.cluster.scheduler.NPUPlugins
	if program == nil || len(names) == 0 {
		return ""
	}
	inImage, _ := version.InTag(program.Tag())
	isOfImage := func(name string) bool {
		named, _ := version.InTag(name)
		return named != nil && *named == *inImage
	}
	switch {
	case inImage == nil:
		return fmt.Sprintf("the tag of its image %s names no MindCluster release, so it may lack the NPU plugin %s", program.Main.Image, names[0])
	case !slices.ContainsFunc(names, isOfImage):
		return fmt.Sprintf("its configuration names the NPU plugin %s, and its image is of %s", names[0], inImage)
	}
	return ""
}

// podTroubles explains the first placed pod that does not run, and will not by itself.
func (q *inquiry) podTroubles() []Cause {
	down := map[string]bool{}
	if q.cluster != nil {
		for _, n := range q.cluster.Nodes {
			down[n.Name] = !n.Up()
		}
	}
	for _, pod := range q.inQuestion(isPlaced) {
		if on := pod.Spec.NodeName; down[on] {
			code := status.Code(node.ReasonNodeNotReady)
			return []Cause{Code(code).because("pod %s is on %s, which is not Ready", pod.Name, on).next("%s", code.NextOn(on))}
		}
		if trouble := stack.TroubleOf(pod); trouble != nil {
			cause := Code(trouble.Cause).because("pod %s: %s", pod.Name, trouble.Message).next("%s", trouble.Next)
			if trouble.Cause == stack.ImagePull {
				// The usual advice is for the stack's own images.
				cause = cause.next("check the image's name and the pod's imagePullSecrets: %s", describe(pod))
			}
			return []Cause{cause}
		}
		if cause, ended := containerFailure(pod); ended {
			return []Cause{cause}
		}
	}
	return nil
}

func containerFailure(pod *corev1.Pod) (Cause, bool) {
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		// The node writes the name, which goes into a command for the user to paste.
		if end := container.State.Terminated; end != nil && end.ExitCode != 0 && len(validation.IsDNS1123Label(container.Name)) == 0 {
			how := strings.TrimSuffix(cmp.Or(end.Reason, "Error")+": "+end.Message, ": ")
			return codePodFailed.because("container %s of pod %s ended with exit code %d (%s)", container.Name, pod.Name, end.ExitCode, how).
				next("read its log: kubectl -n %s logs %s -c %s", pod.Namespace, pod.Name, container.Name), true
		}
	}
	return Cause{}, false
}

// whyStarting gives the kubelet's last word on a pod, if that is a warning.
func (q *inquiry) whyStarting(pod *corev1.Pod) Cause {
	last := q.newestEvent(pod.UID, func(e *corev1.Event) bool { return e.Reason != "Scheduled" && e.Reason != "FailedScheduling" })
	if last != nil && last.Type == corev1.EventTypeWarning {
		return Code(stack.ContainerError).because("%s cannot start pod %s (%s): %s", pod.Spec.NodeName, pod.Name, last.Reason, last.Message).
			next("mend what the message names; for a runtime handler or a device, see kubectl npu status %s", pod.Spec.NodeName)
	}
	return codePodStarting.because("pod %s is on %s, and its containers have not started yet", pod.Name, pod.Spec.NodeName).
		next("wait; if it lasts, %s", describe(pod))
}

func describe(pod *corev1.Pod) string {
	return fmt.Sprintf("kubectl -n %s describe pod %s", pod.Namespace, pod.Name)
}
