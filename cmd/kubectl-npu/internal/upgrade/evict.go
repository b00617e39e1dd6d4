package upgrade

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// evicted is what an attempt remembers of its evictions.
type evicted struct {
	pods []types.UID
	// siblings holds, for each controller that has lost a pod, the pods that it had on the node at that time.
	siblings map[kinds.ID][]types.UID
}

func (e *evicted) note(pod *corev1.Pod, among []stack.Job) {
	e.pods = append(e.pods, pod.UID)
	owner := stack.ControllerOf(pod)
	if owner.Kind == "" || e.siblings[owner] != nil {
		return
	}
	if e.siblings == nil {
		e.siblings = map[kinds.ID][]types.UID{}
	}
	for _, job := range among {
		if stack.ControllerOf(job.Pod) == owner {
			e.siblings[owner] = append(e.siblings[owner], job.Pod.UID)
		}
	}
}

// replaces says whether a pod has come in place of an evicted one, in spite of the cordon. To evict it too would never end.
func (e *evicted) replaces(pod *corev1.Pod) bool {
	siblings, lostOne := e.siblings[stack.ControllerOf(pod)]
	return lostOne && !slices.Contains(siblings, pod.UID)
}

// remove evicts those of the pods that may be evicted, and says which pods are waited for.
func (a *attempt) remove(ctx context.Context, jobs []stack.Job) (string, error) {
	var left []string
	for _, job := range jobs {
		if err := a.removeOne(ctx, &job, jobs); err != nil {
			return "", err
		}
		left = append(left, job.String())
	}
	if len(left) == 0 {
		return "", nil
	}
	return "waiting for " + words.Some(left), nil
}

// removeOne adds to the job why its pod is still there.
func (a *attempt) removeOne(ctx context.Context, job *stack.Job, among []stack.Job) error {
	pod := job.Pod
	if pod.DeletionTimestamp != nil {
		job.Why += "; ending"
		return nil
	}
	if a.evicted.replaces(pod) {
		job.Why += "; its controller has put it back on the cordoned node"
		return nil
	}
	if allowed, err := a.mayEvict(job, a.sizeNow(ctx)); !allowed {
		return err
	}
	err := a.evict(ctx, pod)
	refusal, isRefusal := errors.AsType[*apierrors.StatusError](err)
	switch {
	case err == nil:
		a.say(fmt.Sprintf("evicted %s/%s", pod.Namespace, pod.Name))
		a.evicted.note(pod, among)
		job.Why += "; ending"
	case apierrors.IsNotFound(err), apierrors.IsConflict(err):
		job.Why += "; ending"
	case isRefusal:
		job.Why += "; not evicted yet: " + reasonOf(refusal)
	default:
		return err
	}
	return nil
}

// evict asks once. The typed client would sit out a budget's Retry-After, and then evict on a view that has grown old.
func (a *attempt) evict(ctx context.Context, pod *corev1.Pod) error {
	eviction := &policyv1.Eviction{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		// A StatefulSet's next pod has the same name, and may be on another node.
		DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID)),
	}
	return a.client.PolicyV1().RESTClient().Post().AbsPath("/api/v1").Namespace(pod.Namespace).Resource("pods").Name(pod.Name).
		SubResource("eviction").Body(eviction).MaxRetries(0).Do(ctx).Error()
}

// reasonOf prefers the cause that names the budget.
func reasonOf(refusal *apierrors.StatusError) string {
	if cause, found := apierrors.StatusCause(refusal, policyv1.DisruptionBudgetCause); found {
		return words.Line(cause.Message)
	}
	return words.Line(refusal.Error())
}
