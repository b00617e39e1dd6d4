package why

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/status"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/workload"
)

// whyNotMade says why the job's controller has not made all its pods.
func (q *inquiry) whyNotMade() []Cause {
	// A pod's missing siblings hold it up only in a gang.
	concernsAsked := q.asked == nil || q.gangSize() > q.present()
	if !q.lacksPods() || !concernsAsked {
		return nil
	}
	return firstOf(q.rejected, q.nameTaken, q.queueMissing, q.controllerDown, q.overQuota, q.refusal)
}

func (q *inquiry) rejected() []Cause { return q.broken(workload.NoPods) }

func (q *inquiry) nameTaken() []Cause {
	if q.namesake == "" {
		return nil
	}
	return []Cause{codeNameTaken.because("the trainer passes over it, since a %s in the namespace has the same name", q.namesake)}
}

// awaitsAdmission reports whether the job may lack its pods only because the scheduler has not admitted its group.
func (q *inquiry) awaitsAdmission() bool {
	if q.group != nil {
		return !q.group.Admitted()
	}
	return q.groupsUnread && q.job.Kind.HasOwnGroup() && len(q.pods) == 0
}

func (q *inquiry) controllerDown() []Cause {
	switch q.job.Kind {
	case workload.VolcanoJob:
		return q.componentDown(node.VCController, "makes the pods of Volcano Jobs")
	case workload.AscendJob:
		return q.componentDown(node.Trainer, "makes the pods of AscendJobs")
	}
	return nil
}

// componentDown finds a component of the stack that has no ready pod.
func (q *inquiry) componentDown(name node.Component, duty string) []Cause {
	if q.cluster == nil || q.cluster.report == nil {
		return nil
	}
	for _, c := range q.cluster.report.Components {
		if c.Name == name && c.State != status.Unmanaged && c.Ready == 0 {
			return []Cause{codeComponentDown.because("%s, which %s, is not running: %s", name, duty, c.Message)}
		}
	}
	return nil
}

// overQuota works out a quota on the NPUs, because the events that tell of one expire.
func (q *inquiry) overQuota() []Cause {
	resource, needed := q.job.Resource(), q.unmadeNPUs()
	key := corev1.ResourceName(corev1.DefaultResourceRequestsPrefix + resource)
	for _, quota := range q.quotas {
		hard, limited := quota.Status.Hard[key]
		used := quota.Status.Used[key]
		holdsForAll := len(quota.Spec.Scopes) == 0 && quota.Spec.ScopeSelector == nil
		if limited && holdsForAll && needed > 0 && used.Value()+int64(needed) > hard.Value() {
			return []Cause{codeQuotaExceeded.because("the quota %s allows %s of %s and %s are taken, and its missing pods need %d",
				quota.Name, &hard, resource, &used, needed)}
		}
	}
	return nil
}

// unmadeNPUs is how much of the NPU resource the job's missing pods ask for.
func (q *inquiry) unmadeNPUs() int {
	total, largest := 0, 0
	for _, role := range q.job.Roles {
		total, largest = total+role.Replicas*role.Count(), max(largest, role.Count())
	}
	for _, pod := range q.podsThat(isLive) {
		total -= workload.OfPod(pod).Roles[0].Count()
	}
	return min(total, (q.job.Wanted-q.present())*largest)
}

// refusal gives the controller's last complaint, unless it has made a pod since.
func (q *inquiry) refusal() []Cause {
	said := q.job.Refusal
	event := q.newestEvent(q.job.UID, func(e *corev1.Event) bool {
		outdated := len(q.pods) > 0 && kube.LastSeen(e).Before(q.pods[0].CreationTimestamp.Time)
		// Volcano's controller repeats the scheduler's conditions as events, and that of StatefulSets tells of each pod that fails.
		isNoRefusal := e.Reason == "PodGroupPending" || e.Reason == "RecreatingFailedPod" || isAboutQueue(e)
		return e.Type == corev1.EventTypeWarning && !isNoRefusal && !outdated
	})
	if said == "" && event != nil && !q.isUnadmitted() {
		said = event.Message
	}
	switch said = strings.TrimPrefix(said, "Error creating: "); {
	case said == "":
		return nil
	case strings.Contains(said, "exceeded quota"), strings.Contains(said, "failed quota"):
		return []Cause{codeQuotaExceeded.because("%s", said)}
	}
	return []Cause{Code(stack.PodRefused).because("its controller cannot make a pod: %s", said).next("correct what the message names")}
}

// isAboutQueue recognises the trainer's complaints, up to 7.3 and since.
func isAboutQueue(event *corev1.Event) bool {
	return slices.Contains([]string{"QueueGetFailed", "InvalidQueue"}, event.Reason)
}
