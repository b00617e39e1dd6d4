package why

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/forjobs"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/livejob"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/status"
	"github.com/npu-render/npu-render/internal/workload"
)

// cluster is the stack and its nodes.
type cluster struct {
	*stack.Stack
	// policy has the pools as they are synced, and facts the kinds of node that they really have.
	policy, facts workload.Stack
	// scheduler is the configuration of the stack's own scheduler, or nil.
	scheduler *settings.Scheduler
	// report and taken are nil unless the job waits, and every pod could be read. taken is keyed by node.
	report *status.Report
	taken  map[string]*demand
}

// readSurroundings reads what may hold the job up. Each read fills fields of its own.
func (q *inquiry) readSurroundings(ctx context.Context) error {
	if q.asked == nil && q.job.Phase == livejob.Completed {
		return nil
	}
	var group errgroup.Group
	group.Go(func() error { return q.allowRefusal("events", q.readEvents(ctx)) })
	group.Go(func() error { return q.allowRefusal("the cluster's nodes and the stack", q.readCluster(ctx)) })
	if q.lacksPods() {
		group.Go(func() (err error) {
			q.quotas, err = kube.All[*corev1.ResourceQuota](ctx, q.client.CoreV1().ResourceQuotas(q.namespace).List, metav1.ListOptions{})
			return q.allowRefusal("resourcequotas", err)
		})
	}
	if q.job.Kind == workload.AscendJob && q.lacksPods() {
		group.Go(func() error { return q.readNamesake(ctx) })
	}
	if q.waits() && q.usesVolcano(assumedStack) {
		group.Go(func() (err error) {
			q.queues, err = livejob.Queues(ctx, q.client)
			return q.allowRefusal(livejob.QueueResource.GroupResource().String(), kube.IgnoreNotFound(err))
		})
	}
	return group.Wait()
}

// readNamesake looks among the kinds for which the trainer writes rank tables. It takes an AscendJob of that name for one of them.
func (q *inquiry) readNamesake(ctx context.Context) error {
	for _, kind := range []livejob.Type{livejob.Deployments, livejob.VolcanoJobs, livejob.StatefulSets} {
		object, err := q.named(ctx, kind, q.job.Name)
		if object != nil {
			q.namesake = kind.Title
		}
		if err := q.allowRefusal(kind.String(), err); err != nil {
			return err
		}
	}
	return nil
}

func (q *inquiry) readEvents(ctx context.Context) error {
	ours := map[types.UID]bool{q.job.UID: true}
	if q.group != nil {
		ours[q.group.UID] = true
	}
	for _, pod := range q.pods {
		ours[pod.UID] = true
	}
	delete(ours, "")
	err := kube.Each(ctx, q.client.CoreV1().Events(q.namespace).List, metav1.ListOptions{}, func(event *corev1.Event) {
		if ours[event.InvolvedObject.UID] {
			q.events = append(q.events, event)
		}
	})
	// The list is in the order of names, which end in the time. That settles the order within a second.
	slices.Reverse(q.events)
	slices.SortStableFunc(q.events, func(a, b *corev1.Event) int { return kube.LastSeen(b).Compare(kube.LastSeen(a)) })
	return err
}

// newestEvent returns an object's newest event among those that match, or nil.
func (q *inquiry) newestEvent(about types.UID, matches func(*corev1.Event) bool) *corev1.Event {
	if i := slices.IndexFunc(q.events, func(e *corev1.Event) bool { return e.InvolvedObject.UID == about && matches(e) }); i >= 0 {
		return q.events[i]
	}
	return nil
}

func (q *inquiry) readCluster(ctx context.Context) error {
	live, err := stack.Read(ctx, q.client)
	if err != nil {
		return err
	}
	if !live.Installed() {
		q.answer.NotInstalled = true
		return nil
	}
	scheduler, err := forjobs.ReadScheduler(ctx, q.client, live)
	if err != nil {
		return err
	}
	policy := forjobs.Of(live, scheduler)
	q.cluster = &cluster{Stack: live, policy: policy, facts: policy, scheduler: scheduler}
	// This needs the job's layout, which it first takes from the policy's pools.
	q.cluster.facts = q.withRealNodes(policy, live)
	if !q.waits() {
		return nil
	}
	taken := map[string]*demand{}
	report, err := status.CollectFor(ctx, q.client, live, func(pod *corev1.Pod) {
		if taken[pod.Spec.NodeName] == nil {
			taken[pod.Spec.NodeName] = &demand{amounts: amounts{}}
		}
		taken[pod.Spec.NodeName].add(demandOf(pod))
	})
	if err == nil {
		q.cluster.report, q.cluster.taken = report, taken
	}
	return q.allowRefusal("the pods of all namespaces", err)
}
