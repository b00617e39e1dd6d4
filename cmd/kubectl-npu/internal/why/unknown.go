package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/wiring"
)

// settlingTime is how long a controller and the scheduler may take over a job that has nothing wrong with it.
const settlingTime = 15 * time.Second

// unknownCause says how far the job has come, and what was left out of account.
func (q *inquiry) unknownCause() []Cause {
	cause := codeCauseUnknown.because("not known: %s", strings.Join(append([]string{q.lastSign()}, q.doubts()...), "; "))
	created := q.job.CreationTimestamp
	if len(q.pods) > 0 {
		created = q.pods[0].CreationTimestamp
	}
	switch {
	case q.now.Sub(created.Time) < settlingTime:
		cause = cause.next("ask again in a few seconds, as it is new")
	case len(q.answer.Unread) > 0:
		cause = cause.next("ask someone who may read the rest to run the same command")
	case q.group != nil && q.cluster != nil && q.cluster.scheduler != nil:
		cause = cause.next("search the scheduler's log for %s: kubectl -n %s logs deployment/volcano-scheduler",
			q.group.Name, ascend.VolcanoNamespace)
	}
	return []Cause{cause}
}

func (q *inquiry) lastSign() string {
	placing := len(q.unplaced()) > 0 || q.awaitsAdmission()
	usually := func(causes string) string {
		if q.queues != nil {
			return ""
		}
		return fmt.Sprintf(", as happens when its queue %q does not exist, or %s", q.queueName(), causes)
	}
	switch {
	case q.job.Kind.HasOwnGroup() && q.group == nil && !q.groupsUnread && len(q.pods) == 0:
		return "its controller has made no PodGroup and no pods" + usually("the controller is down")
	case !placing:
		return fmt.Sprintf("it has %d of its %d pods, and its controller gives no reason", q.present(), q.job.Wanted)
	case q.group != nil && q.group.Status.Phase == "":
		return "the scheduler has not looked at its PodGroup" + usually("the scheduler is down")
	case q.canPlace():
		return "the nodes seem to have room for it, and the scheduler gives no reason"
	case q.isUnadmitted():
		return "the scheduler has not admitted it and gives no reason, as happens when the cluster has too few free cards, or its queue is full"
	}
	return "the scheduler has not placed it, and gives no reason"
}

// doubts lists what bears on this job, and is not worked out.
func (q *inquiry) doubts() []string {
	var doubts []string
	add := func(holds bool, doubt string) {
		if holds && !slices.Contains(doubts, doubt) {
			doubts = append(doubts, doubt)
		}
	}
	for _, role := range q.job.Roles {
		pod := role.Template.Spec
		affinity := cmp.Or(pod.Affinity, &corev1.Affinity{})
		hasPodAffinity := affinity.PodAffinity != nil || affinity.PodAntiAffinity != nil
		add(len(pod.ResourceClaims) > 0, "its resource claims were not looked at")
		add(hasPodAffinity || len(pod.TopologySpreadConstraints) > 0, "its affinity to other pods was not worked out")
		add(slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil }),
			"its volumes were not looked at")
	}
	resource, chosen := q.job.Resource(), cmp.Or(q.layout(), &wiring.Scheme{})
	add(q.asksForVNPU(), "where its vNPUs would fit was not worked out")
	add(resource == ascend.CoreResource, "the AI CPUs that its slice needs were not counted")
	add(q.asksForPercent(), "the memory and the policies of the cards' soft shares were not compared")
	add(chosen.SuperPod || chosen.NeedsWholeNode(), "super pods and network levels were not worked out")
	add(len(q.queues) > 1, "the queues' shares of the cluster were not worked out")
	if queue := q.queue(); queue != nil {
		add(queue.Status.State != "" && queue.Status.State != "Open", "its queue is "+queue.Status.State)
	}
	return doubts
}
