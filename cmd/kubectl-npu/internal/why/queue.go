package why

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/livejob"
	"github.com/npu-render/npu-render/internal/ascend"
)

func (q *inquiry) queueName() string {
	switch {
	case q.group != nil:
		return cmp.Or(q.group.Spec.Queue, ascend.DefaultQueue)
	case len(q.job.Roles) == 0 && !q.job.Kind.HasOwnGroup():
		return ascend.DefaultQueue
	}
	return q.job.QueueName(q.facts())
}

// queue returns nil if the job's queue does not exist, or could not be read.
func (q *inquiry) queue() *livejob.Queue {
	name := q.queueName()
	if i := slices.IndexFunc(q.queues, func(queue *livejob.Queue) bool { return queue.Name == name }); i >= 0 {
		return q.queues[i]
	}
	return nil
}

func (q *inquiry) queueMissing() []Cause {
	if !q.usesVolcano(q.facts()) {
		return nil
	}
	complaint := q.newestEvent(q.job.UID, isAboutQueue)
	trainerIsStuck := complaint != nil && q.group == nil && len(q.pods) == 0
	switch name := q.queueName(); {
	case name == "", trainerIsStuck && q.job.Queue == nil:
		return []Cause{codeQueueMissing.because("it names no queue").next("write `queue: %s`, and create the job again", ascend.DefaultQueue)}
	case q.queues == nil && trainerIsStuck:
		return []Cause{codeQueueMissing.because("the trainer cannot find its queue %q: %s", name, complaint.Message)}
	case q.queues == nil, q.queue() != nil:
		return nil
	case name == ascend.DefaultQueue:
		return []Cause{codeQueueMissing.because("there is no queue %q", name).next("start or restart Volcano's scheduler, which creates it")}
	}
	var names []string
	for _, queue := range q.queues {
		names = append(names, queue.Name)
	}
	return []Cause{codeQueueMissing.because("there is no queue %q; the cluster has %s", q.queueName(), cmp.Or(words.Some(names), "none"))}
}

// queueFull compares the queue's capability with what the pods that must start together ask for.
func (q *inquiry) queueFull() []Cause {
	queue := q.queue()
	if queue == nil || !q.enforcesCapability() {
		return nil
	}
	needed, left := amounts{}, q.mustStart()
	for _, s := range q.podSets() {
		pods := min(s.pods, left)
		for name, amount := range s.amounts {
			needed[name] += int64(pods) * amount
		}
		left -= pods
	}
	for _, name := range slices.Sorted(maps.Keys(queue.Spec.Capability)) {
		limit, taken := queue.Spec.Capability[name], queue.Status.Allocated[name]
		isUnset := limit.IsZero() && slices.Contains([]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}, name)
		unlimited := name == corev1.ResourcePods || isUnset
		if amount := needed[name]; !unlimited && amount > 0 && amountOf(name, taken)+amount > amountOf(name, limit) {
			return []Cause{codeQueueFull.because("the queue %s allows %s of %s and %s are taken, and it needs %s",
				queue.Name, &limit, name, &taken, quantityOf(name, amount))}
		}
	}
	return nil
}

func (q *inquiry) enforcesCapability() bool {
	if q.cluster == nil || q.cluster.scheduler == nil {
		return true
	}
	return q.cluster.scheduler.Has("proportion") || q.cluster.scheduler.Has("capacity")
}
