package status

import (
	"cmp"
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
)

// progress is what a workload's own status says.
type progress struct {
	// For a Job, ready counts the pods that have completed.
	desired, ready, updated int
	settled                 bool
	// stale is true while a DaemonSet's status describes an earlier spec.
	stale bool
	// awaitsDeletion is true if all that is left is old pods, which the strategy OnDelete does not replace.
	awaitsDeletion bool
	// outdated counts the pods that only kubectl npu upgrade replaces. They count as updated.
	outdated int
	// lacksPods is set where only an event can say why a pod was not created.
	lacksPods bool
	// refusal says why a pod was not admitted, and failure why a Job has given up.
	refusal, failure string
}

func progressOf(workload stack.Workload) progress {
	switch typed := workload.Object.(type) {
	case *appsv1.DaemonSet:
		return daemonSetProgress(typed, workload.AwaitsUpgrade())
	case *batchv1.Job:
		return jobProgress(typed)
	}
	return replicaProgress(workload)
}

func (p progress) complete() bool { return p.ready >= p.desired && p.updated >= p.desired }

// current is the most pods that can be both ready and up to date.
func (p progress) current() int {
	if p.stale {
		return 0
	}
	return min(p.ready, p.updated)
}

func daemonSetProgress(d *appsv1.DaemonSet, awaitsUpgrade bool) progress {
	s := d.Status
	p := progress{desired: int(s.DesiredNumberScheduled), ready: int(s.NumberAvailable), updated: int(s.UpdatedNumberScheduled)}
	current := s.ObservedGeneration >= d.Generation
	if awaitsUpgrade && current {
		p.outdated, p.updated = int(s.CurrentNumberScheduled)-p.updated, int(s.CurrentNumberScheduled)
	}
	p.settled, p.stale = current && p.complete(), !current
	p.awaitsDeletion = current && p.ready >= p.desired && d.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType
	p.lacksPods = !current || s.CurrentNumberScheduled < s.DesiredNumberScheduled
	return p
}

func jobProgress(job *batchv1.Job) progress {
	p := progress{desired: 1, ready: int(job.Status.Succeeded)}
	if job.Spec.Completions != nil {
		p.desired = int(*job.Spec.Completions)
	}
	for _, condition := range job.Status.Conditions {
		switch {
		case condition.Status != corev1.ConditionTrue:
		case condition.Type == batchv1.JobComplete:
			p.settled = true
		case condition.Type == batchv1.JobFailed:
			p.failure = words.Line(cmp.Or(condition.Message, condition.Reason, "the Job has failed"))
		}
	}
	p.lacksPods = !p.settled && p.failure == "" && job.Status.Active == 0
	return p
}

// replicaProgress reads a Deployment, or another kind that counts replicas in the same fields, as a StatefulSet does.
func replicaProgress(workload stack.Workload) progress {
	var d struct {
		Spec   struct{ Replicas int }
		Status appsv1.DeploymentStatus
	}
	// The object came from the API server, so it can be encoded. A field that it lacks stays zero.
	text, _ := json.Marshal(workload.Object)
	_ = json.Unmarshal(text, &d)

	s := d.Status
	p := progress{desired: d.Spec.Replicas, ready: int(s.AvailableReplicas), updated: int(s.UpdatedReplicas)}
	// While an old pod is left, the available one may be that.
	current := s.ObservedGeneration >= workload.GetGeneration() && s.Replicas <= s.UpdatedReplicas
	p.settled = current && p.complete()
	for _, condition := range s.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue {
			p.refusal = words.Line(condition.Message)
		}
	}
	return p
}
