// Package why says why a pod or job does not run, and what would make it run.
//
// Up to MindCluster 7.3 the scheduler records few of its reasons, so this package works out its view from the
// same objects: the static rules are package workload's, and the state of each card is package status's.
package why

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/livejob"
)

// Ask answers for the object that target names, as in "vcjob/train" or "train". Its requests are all lists.
// It needs the right to list that object and the namespace's pods. Whatever else it may not read, it names in the answer.
func Ask(ctx context.Context, client *kube.Client, namespace string, target Target) (*Answer, error) {
	q := &inquiry{client: client, namespace: namespace, now: time.Now()}
	if err := q.readJob(ctx, target); err != nil {
		return nil, err
	}
	if err := q.readSurroundings(ctx); err != nil {
		return nil, err
	}
	q.diagnose()
	q.answer.finish()
	return &q.answer, nil
}

// inquiry is what has been read about one job, and the answer so far.
type inquiry struct {
	client    *kube.Client
	namespace string
	now       time.Time

	// job is the object that was asked about or, for a pod or a PodGroup, its owner.
	job livejob.Job
	// fromPods is true if job was put together from its pods, as it has no owner that can be read.
	fromPods bool
	// layoutUnknown is true if what names the job's layout may be in an object that could not be read.
	layoutUnknown bool
	// pods are the job's, the newest first. asked is the one that was asked about, if any.
	pods  []*corev1.Pod
	asked *corev1.Pod
	// group is nil if there is none, or if groupsUnread.
	group        *livejob.Group
	groupsUnread bool

	// events are those of the job, its group and its pods, the newest first.
	events []*corev1.Event
	quotas []*corev1.ResourceQuota
	// namesake is the kind of another workload that has an AscendJob's name, or "".
	namesake string
	// queues is nil if they could not be read.
	queues []*livejob.Queue
	// cluster is nil if it could not be read, or has no stack.
	cluster *cluster

	// mutex guards answer.Unread while reads run side by side.
	mutex  sync.Mutex
	answer Answer
}

// allowRefusal notes a 403 for a resource in the answer, and returns any other error.
func (q *inquiry) allowRefusal(resource string, err error) error {
	if !apierrors.IsForbidden(err) {
		return err
	}
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.answer.Unread = append(q.answer.Unread, resource)
	return nil
}
