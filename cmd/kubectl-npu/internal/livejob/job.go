package livejob

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/internal/workload"
)

// Phase says whether a job's controller still wants its pods.
type Phase int

// The phases.
const (
	Active Phase = iota
	Suspended
	Completed
	Failed
)

// Job is a workload, with what its controller says of it.
type Job struct {
	workload.Workload
	Phase Phase
	// Failure is the controller's reason for the phase Failed.
	Failure string
	// Refusal is why the API server does not admit its pods. Only a Deployment or a ReplicaSet records that.
	Refusal string
	// Wanted is how many pods should exist now.
	Wanted int
}

// progress holds the fields in which the kinds say how far they are.
type progress struct {
	Spec struct {
		Suspend     bool
		Completions *int
		RunPolicy   struct{ Suspend bool }
	}
	Status struct {
		Succeeded, Active int
		// FailedIndexes is a list such as "1,3-5".
		FailedIndexes string
		Conditions    []struct{ Type, Status, Reason, Message string }
		// State is a Volcano Job's.
		State struct{ Phase, Reason, Message string }
	}
}

// Decode reads an object that makes pods.
func Decode(object *kube.Object) (Job, error) {
	manifest := workload.NewManifest(object.GetAPIVersion(), object.GetKind())
	if manifest == nil {
		return Job{}, fmt.Errorf("a %s makes no pods", object.GetKind())
	}
	var p progress
	text, err := object.MarshalJSON()
	if err = cmp.Or(err, json.Unmarshal(text, manifest), json.Unmarshal(text, &p)); err != nil {
		return Job{}, fmt.Errorf("reading %s %s/%s: %w", object.GetKind(), object.GetNamespace(), object.GetName(), err)
	}
	job := Job{Workload: manifest.Workload()}
	job.Wanted, _ = job.Pods()
	job.readPhase(p)
	if job.Kind == workload.Job {
		job.readWorkLeft(p)
	}
	return job, nil
}

// readWorkLeft takes off the pods that a batch Job will not make again.
func (j *Job) readWorkLeft(p progress) {
	switch {
	case p.Spec.Completions != nil:
		j.Wanted = min(j.Wanted, *p.Spec.Completions-p.Status.Succeeded-countIndexes(p.Status.FailedIndexes))
	case p.Status.Succeeded > 0:
		// Without completions, the first success ends the making of pods.
		j.Wanted = min(j.Wanted, p.Status.Active)
	}
}

func countIndexes(list string) (count int) {
	for span := range strings.SplitSeq(list, ",") {
		var first, last int
		switch numbers, _ := fmt.Sscanf(span, "%d-%d", &first, &last); numbers {
		case 1:
			count++
		case 2:
			count += last - first + 1
		}
	}
	return count
}

func (j *Job) readPhase(p progress) {
	if p.Spec.Suspend || p.Spec.RunPolicy.Suspend {
		j.Phase = Suspended
	}
	switch state := p.Status.State; state.Phase {
	case "Aborting", "Aborted":
		j.Phase = Suspended
	case "Completing", "Completed":
		j.Phase = Completed
	case "Terminating", "Terminated", "Failed":
		j.Phase, j.Failure = Failed, cmp.Or(state.Message, state.Reason, "its phase is "+state.Phase)
	}
	for _, condition := range p.Status.Conditions {
		if condition.Status != string(corev1.ConditionTrue) {
			continue
		}
		switch said := cmp.Or(condition.Message, condition.Reason); condition.Type {
		// A batch Job gets its last condition only once its pods have ended.
		case "Complete", "SuccessCriteriaMet", "Succeeded":
			j.Phase = Completed
		case "Failed", "FailureTarget":
			j.Phase, j.Failure = Failed, said
		case "ReplicaFailure":
			j.Refusal = said
		}
	}
}
