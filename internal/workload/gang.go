package workload

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/version"
	"github.com/npu-render/npu-render/internal/ascend/wiring"
)

// This file works out how the controllers and the scheduler see a workload.

// readsReplicaSetAnnotations is the span in which the scheduler takes a ReplicaSet's annotations in place of
// its pods', unless those set the gang size. A Deployment hands its own to its ReplicaSets.
var readsReplicaSetAnnotations = version.From("7.1.RC1").Before("26.0.0")

// Scheduler returns the name of the scheduler that a role's pods get.
func (w Workload) Scheduler(role Role, s Stack) string {
	named := role.Template.Spec.SchedulerName
	someRoleNamesOne := slices.ContainsFunc(w.Roles, func(r Role) bool { return r.Template.Spec.SchedulerName != "" })
	switch {
	case w.getsDefaults(s):
		named = cmp.Or(named, w.SchedulerName, ascend.Volcano)
	case w.Kind == VolcanoJob:
		named = cmp.Or(named, w.SchedulerName)
	case w.Kind == AscendJob && s.Volcano && !someRoleNamesOne:
		named = cmp.Or(w.SchedulerName, ascend.Volcano)
	}
	return cmp.Or(named, corev1.DefaultSchedulerName)
}

// QueueName returns the queue that the workload's PodGroup names, once the CRDs and the webhook have filled it in.
func (w Workload) QueueName(s Stack) string {
	switch {
	case !w.Kind.HasOwnGroup():
		return cmp.Or(w.Roles[0].Template.Annotations[ascend.QueueAnnotation], ascend.DefaultQueue)
	case w.getsDefaults(s):
		return cmp.Or(ptr.Deref(w.Queue, ""), ascend.DefaultQueue)
	case w.Kind == VolcanoJob && !s.DefaultsQueue:
		return ptr.Deref(w.Queue, "")
	}
	return ptr.Deref(w.Queue, ascend.DefaultQueue)
}

// GangSize returns how many pods Volcano starts together or not at all.
func (w Workload) GangSize(s Stack) int {
	all, _ := w.Pods()
	given := int(ptr.Deref(w.MinAvailable, 0))
	switch {
	case w.Kind == AscendJob && w.MinAvailable == nil:
		return all
	case given == 0 && w.getsDefaults(s):
		return w.Volcano.defaultGangSize()
	case w.Kind.HasOwnGroup():
		return given
	}
	if size, err := strconv.Atoi(w.Roles[0].Template.Annotations[ascend.GangSizeAnnotation]); err == nil && wiring.Policies.Has(s.Release) {
		return size
	}
	if w.hasReplicaSet() {
		return all
	}
	return 1
}

func (w Workload) hasReplicaSet() bool { return w.Kind == Deployment || w.Kind == ReplicaSet }

// Total returns how much of the NPU resource the scheduler takes the job to need: what the pods of its gang ask for.
func (w Workload) Total(s Stack) int {
	total, left := 0, w.GangSize(s)
	for _, role := range w.Roles {
		pods := max(min(role.Replicas, left), 0)
		total, left = total+pods*role.Count(), left-pods
	}
	return total
}

// AsScheduled returns what the scheduler reads to choose the workload's layout.
func (w Workload) AsScheduled(s Stack) wiring.Job {
	job := wiring.Job{Resource: w.Resource(), Labels: map[string]string{}, Annotations: map[string]string{}, Selector: map[string]string{}}
	for _, role := range slices.Backward(w.Roles) {
		maps.Copy(job.Annotations, role.Template.Annotations)
	}
	if w.ignoresPodAnnotations(s) {
		clear(job.Annotations)
	}
	if w.Kind.HasOwnGroup() || w.ignoresPodAnnotations(s) {
		maps.Copy(job.Annotations, w.Annotations)
	}
	if w.Kind.HasOwnGroup() {
		maps.Copy(job.Labels, w.Labels)
	}
	for _, role := range w.Roles {
		join(job.Labels, role.Template.Labels)
		join(job.Selector, role.Template.Spec.NodeSelector)
	}
	return job
}

func (w Workload) ignoresPodAnnotations(s Stack) bool {
	if !w.hasReplicaSet() || !readsReplicaSetAnnotations.Has(s.Release) {
		return false
	}
	_, setsGangSize := w.Roles[0].Template.Annotations[ascend.GangSizeAnnotation]
	return !setsGangSize || !wiring.Policies.Has(s.Release)
}

// disagreement stands between the values that a job's pods give one key. The result matches nothing.
const disagreement = "|"

func join(merged, more map[string]string) {
	for key, value := range more {
		earlier, set := merged[key]
		switch {
		case !set:
			merged[key] = value
		case !slices.Contains(strings.Split(earlier, disagreement), value):
			merged[key] = earlier + disagreement + value
		}
	}
}
