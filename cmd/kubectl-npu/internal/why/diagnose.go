package why

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/livejob"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/workload"
)

// diagnose goes by how far the pods have come, since a job's own status can say Running while they are all Pending.
func (q *inquiry) diagnose() {
	switch pod := q.asked; {
	case pod != nil && pod.Status.Phase == corev1.PodSucceeded, pod == nil && q.job.Phase == livejob.Completed:
		q.conclude(Completed)
		return
	case pod != nil && pod.Status.Phase == corev1.PodFailed:
		q.conclude(Failing, q.failureOf(pod)...)
	case q.beingDeleted():
		q.conclude(Stopped, codeSuspended.because("it is being deleted").next("if that lasts, look at its finalizers, and at its pods' nodes"))
		return
	case pod == nil && q.job.Phase == livejob.Suspended:
		q.conclude(Stopped, codeSuspended.because("it is suspended"))
	case pod == nil && q.job.Phase == livejob.Failed:
		q.conclude(Failing, q.whyFailed()...)
	case pod == nil && q.job.Wanted <= 0 && !q.waits():
		q.conclude(Stopped, codeSuspended.because("it asks for no pods").next("raise its number of replicas"))
	case q.waits():
		q.diagnoseWait()
	default:
		q.diagnosePlaced()
	}
	// These would be next, once the rest is mended.
	later := slices.Concat(q.broken(workload.FailsAtKubelet), q.pluginNotConfigured(), q.broken(workload.NoDevices))
	if q.answer.Works() {
		later = q.broken(workload.NoDevices)
	}
	for _, cause := range later {
		cause.Later = q.answer.State == Waiting || q.answer.State == Stopped
		q.answer.Causes = append(q.answer.Causes, cause)
	}
}

func (q *inquiry) conclude(state State, causes ...Cause) {
	q.answer.State, q.answer.Causes = state, causes
}

func (q *inquiry) beingDeleted() bool {
	if q.asked != nil {
		return q.asked.DeletionTimestamp != nil
	}
	return q.job.DeletionTimestamp != nil
}

// firstOf returns the causes of the first check that finds any.
func firstOf(checks ...func() []Cause) []Cause {
	for _, check := range checks {
		if causes := check(); len(causes) > 0 {
			return causes
		}
	}
	return nil
}

func (q *inquiry) whyFailed() []Cause {
	gaveUp := Code(stack.JobFailed).because("its controller has given up: %s", q.job.Failure).next("mend that, and create the job again")
	causes := firstOf(q.podFailures, q.rejected, q.queueMissing)
	return append(causes, gaveUp)
}

// diagnoseWait follows a pod's way: it is made, and then it is placed.
func (q *inquiry) diagnoseWait() {
	if causes := firstOf(q.whyNotMade, q.whyNotPlaced); len(causes) > 0 {
		q.conclude(Waiting, causes...)
		return
	}
	// A controller replaces a pod that fails, so at any moment the newest one may be missing or unplaced.
	if causes := firstOf(q.podFailures, q.podTroubles, q.vanishing); len(causes) > 0 {
		q.conclude(Failing, causes...)
		return
	}
	q.conclude(Waiting, firstOf(q.schedulersCause, func() []Cause { return append(q.suspects(), q.unknownCause()...) })...)
}

// vanishing explains a StatefulSet whose pods the nodes must refuse. Its controller deletes a failed pod at once, so none is left to see.
func (q *inquiry) vanishing() []Cause {
	if q.job.Kind != workload.StatefulSet {
		return nil
	}
	return firstOf(func() []Cause { return q.broken(workload.FailsAtKubelet) }, q.pluginNotConfigured)
}

func (q *inquiry) diagnosePlaced() {
	pods := q.inQuestion(isPlaced)
	starting := slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning })
	troubles := q.podTroubles()
	if len(troubles) == 0 && len(starting) > 0 {
		troubles = firstOf(q.podFailures, q.vanishing)
	}
	switch {
	case len(troubles) > 0:
		q.conclude(Failing, troubles...)
	case len(starting) > 0:
		q.conclude(Starting, q.whyStarting(starting[0]))
	case len(pods) == 0:
		// All have succeeded, and the controller has yet to say so.
		q.conclude(Completed)
	default:
		q.conclude(Running)
		q.answer.Summary = describeRunning(pods)
	}
}

func describeRunning(pods []*corev1.Pod) string {
	if unready := len(slices.DeleteFunc(slices.Clone(pods), stack.PodReady)); unready > 0 {
		return fmt.Sprintf("%s, %d not ready", stack.DescribePods(pods), unready)
	}
	return stack.DescribePods(pods)
}
