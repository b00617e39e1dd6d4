package why

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/version"
	"github.com/npu-render/npu-render/internal/workload"
)

// isUnadmitted reports whether the job has a group that the scheduler has not let into its queue.
func (q *inquiry) isUnadmitted() bool { return q.group != nil && !q.group.Admitted() }

// whyNotPlaced says why the scheduler does not admit the job, or does not place its pods.
func (q *inquiry) whyNotPlaced() []Cause {
	if len(q.unplaced()) == 0 && !q.awaitsAdmission() {
		return nil
	}
	broken := q.broken(workload.StaysPending)
	if unseen := firstOf(q.gated, q.schedulerDown, q.noScheduler, q.queueMissing); len(unseen) > 0 {
		// Whatever a scheduler has said is old.
		return append(unseen, broken...)
	}
	for _, said := range q.schedulerSays() {
		q.answer.Scheduler = append(q.answer.Scheduler, said.message)
	}
	if len(broken) > 0 {
		return broken
	}
	return firstOf(q.terminating, q.jobInvalid, func() []Cause { return append(q.queueFull(), firstOf(q.noRoom, q.tooFewFree)...) })
}

// tooFewFree is the plugin's rule for admitting a group. It needs no pods and no templates, and heeds no selector or taint.
func (q *inquiry) tooFewFree() []Cause {
	if !q.isUnadmitted() || q.pluginUnlisted() || q.cluster == nil || q.cluster.report == nil {
		return nil
	}
	for _, resource := range ascend.WholeResources() {
		wanted := q.group.Spec.MinResources[corev1.ResourceName(resource)]
		if wanted.IsZero() {
			continue
		}
		if cause, short := q.shortOf(corev1.ResourceName(resource), int(wanted.Value())); short {
			return []Cause{cause}
		}
	}
	return nil
}

// countsNoShares is the span in which a node that shares its cards adds none to the cluster's free ones.
var countsNoShares = version.From("7.1.RC1").Before("26.0.0")

func (q *inquiry) shortOf(resource corev1.ResourceName, wanted int) (cause Cause, short bool) {
	free, someShared := 0, false
	for _, h := range q.hosts(resource) {
		switch {
		case h.pendingLayout:
		case h.shared && countsNoShares.Has(q.facts().Release):
			someShared = true
		case h.wholeCards:
			free += len(h.open)
		default:
			free += int(max(h.idle(resource), 0))
		}
	}
	cause = codeTooFewFree.because("its PodGroup needs %d of %s, and the whole cluster has %d free", wanted, resource, free)
	if someShared {
		cause.Message += ", as Volcano counts no shared card"
		cause = cause.next("for shared cards, use a Pod or a Deployment without schedulerName")
	}
	return cause, wanted > free
}

// unplaced lists the pods without a node. Of a Deployment's, those are the ones of one ReplicaSet.
func (q *inquiry) unplaced() []*corev1.Pod { return q.inGang(isUnplaced) }

// inGang lists the matching pods among those that have the same controller as the newest one without a node.
func (q *inquiry) inGang(matches func(*corev1.Pod) bool) []*corev1.Pod {
	first := q.inQuestion(isUnplaced)
	return q.podsThat(func(pod *corev1.Pod) bool {
		otherRevision := q.job.Kind == workload.Deployment && len(first) > 0 && stack.ControllerOf(pod) != stack.ControllerOf(first[0])
		return matches(pod) && !otherRevision
	})
}

// gangSize is how many of the job's pods start together or not at all.
func (q *inquiry) gangSize() int {
	size := 1
	if q.group != nil {
		size = max(size, q.group.Spec.MinMember)
	}
	if !q.fromPods && len(q.job.Roles) > 0 && q.usesVolcano(q.facts()) {
		size = max(size, q.job.GangSize(q.facts()))
	}
	if q.job.Kind == workload.Deployment && !q.lacksPods() {
		// In a rollout each ReplicaSet is a gang, and is smaller than the Deployment.
		size = min(size, len(q.inGang(isLive)))
	}
	return size
}

// mustStart is how many more pods need room before any of them gets a node.
func (q *inquiry) mustStart() int { return max(q.gangSize()-len(q.inGang(isPlaced)), 1) }

func (q *inquiry) gated() []Cause {
	for _, pod := range q.unplaced() {
		if gates := pod.Spec.SchedulingGates; len(gates) > 0 {
			return []Cause{codeSuspended.because("pod %s has the scheduling gate %s", pod.Name, gates[0].Name).
				next("ask whoever set the gate, such as a queueing controller, why it stays")}
		}
	}
	return nil
}

func (q *inquiry) schedulerDown() []Cause {
	pods := q.unplaced()
	if len(pods) > 0 && pods[0].Spec.SchedulerName != ascend.Volcano {
		return nil
	}
	causes := q.componentDown(node.VCScheduler, "places Volcano's jobs")
	if len(pods) > 0 && groupOf(pods[0]) == "" {
		causes = append(causes, q.componentDown(node.VCController, "gives each pod the PodGroup that the scheduler needs")...)
	}
	return causes
}

// noScheduler finds a pod that names a scheduler which has never answered it.
func (q *inquiry) noScheduler() []Cause {
	for _, pod := range q.unplaced() {
		name := pod.Spec.SchedulerName
		isKnown := name == ascend.Volcano || name == corev1.DefaultSchedulerName
		answered := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodScheduled })
		if !isKnown && !answered && q.group == nil {
			return []Cause{codeNoScheduler.because("pod %s names the scheduler %q, and none of that name has answered it", pod.Name, name)}
		}
	}
	return nil
}

// terminating follows the NPU plugin, which passes over a job while any of its pods is being deleted.
func (q *inquiry) terminating() []Cause {
	if q.group == nil || !q.pluginApplies() {
		return nil
	}
	var names []string
	for _, pod := range q.pods {
		if pod.DeletionTimestamp != nil && groupOf(pod) == q.group.Name {
			names = append(names, pod.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []Cause{codePodsTerminating.because("the scheduler waits for its earlier pods to end: %s", words.Some(names))}
}

// pluginApplies reports whether the scheduler's NPU plugin takes the job for one of its own.
func (q *inquiry) pluginApplies() bool {
	switch {
	case q.job.Resource() == "", q.asksForVNPU(), q.pluginUnlisted():
		return false
	case q.group != nil:
		return stack.CountNPUs(q.group.Spec.MinResources) > 0
	}
	return q.usesVolcano(q.facts())
}

func (q *inquiry) pluginUnlisted() bool {
	return q.cluster != nil && q.cluster.scheduler != nil && len(q.cluster.scheduler.NPUPlugins) == 0
}

func (q *inquiry) pluginNotConfigured() []Cause {
	needsNone := q.job.Resource() == "" || q.asksForVNPU() || q.facts().VNPUVolcano
	if !q.pluginUnlisted() || needsNone || !q.usesVolcano(q.facts()) {
		return nil
	}
	return []Cause{codeNPUPluginMissing.because("the scheduler's configuration does not list the NPU plugin, so Volcano picks no cards")}
}
