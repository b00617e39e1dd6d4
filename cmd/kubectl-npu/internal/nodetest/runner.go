package nodetest

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
)

// runner follows one node's pod.
type runner struct {
	subject
	tester *Tester
	began  time.Time
	// sent is true once the pod may exist, and created once it is known to. vanished means that someone else has deleted it.
	sent, created, vanished bool
	at                      position
	// since is when the pod came to its stage, or began to fail there.
	since time.Time
	// log is the container's, as of logReadAt.
	log       string
	logReadAt time.Time
}

// look creates the pod or reads it, and gives up on one that is stuck.
func (r *runner) look(ctx context.Context) error {
	if r.at.ended() || r.vanished {
		return nil
	}
	now, err := r.locate(ctx)
	if err != nil {
		return err
	}
	if now.stage == StageContainer {
		now = now.withLog(r.recentLog(ctx, now.ended()))
	}
	if now.stage != r.at.stage || now.course != r.at.course {
		r.since = time.Now()
	}
	mayNotLast := now.course == retrying || now.stage.takesSeconds()
	switch {
	case now.ended():
	case time.Since(r.began) >= r.tester.Timeout:
		now = now.givenUp(r.tester.Timeout)
	case mayNotLast && time.Since(r.since) >= r.tester.patience():
		now = now.givenUp(r.tester.patience())
	}
	r.at = now
	return nil
}

func (p position) givenUp(after time.Duration) position {
	return position{p.stage, hasFailed, fmt.Sprintf("after %s: %s", after, p.text)}
}

func (r *runner) locate(ctx context.Context) (position, error) {
	if !r.created {
		return r.create(ctx)
	}
	pod, err := r.tester.client.CoreV1().Pods(r.pod.Namespace).Get(ctx, r.pod.Name, metav1.GetOptions{})
	if err == nil {
		r.pod = pod
	}
	r.vanished = apierrors.IsNotFound(err) || r.pod.DeletionTimestamp != nil
	if err != nil || r.vanished {
		return position{}, kube.IgnoreNotFound(err)
	}
	var events []*corev1.Event
	at := locate(pod, func() []*corev1.Event {
		events, err = r.tester.client.Events(ctx, pod.Namespace, "involvedObject.uid="+string(pod.UID))
		return events
	})
	return at, err
}

// create sees its request through an interruption, or the pod could appear after its deletion.
func (r *runner) create(ctx context.Context) (position, error) {
	ctx, done := outlasting(ctx)
	defer done()
	r.sent = true
	_, err := r.tester.client.CoreV1().Pods(r.pod.Namespace).Create(ctx, r.pod, metav1.CreateOptions{})
	switch {
	case err == nil, apierrors.IsAlreadyExists(err): // The answer to an earlier try was lost.
		r.created = true
		return position{StageCreate, underWay, "created pod " + r.pod.Namespace + "/" + r.pod.Name}, nil
	case isRefusal(err):
		return position{StageCreate, hasFailed, err.Error()}, nil
	case apierrors.IsInternalError(err): // A webhook that does not answer gives this.
		return position{StageCreate, retrying, err.Error()}, nil
	}
	return position{}, err
}

func isRefusal(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsNotFound(err) || apierrors.IsBadRequest(err)
}

// recentLog is also read while the container runs: an engine can take minutes to report its end, or never do so. If
// the kubelet does not answer, the stage stays as it was last seen.
func (r *runner) recentLog(ctx context.Context, ended bool) string {
	const intervals = 5
	client := r.tester.client
	if ended || time.Since(r.logReadAt) > intervals*client.Interval {
		if log, err := client.Log(ctx, r.pod, &corev1.PodLogOptions{LimitBytes: new(int64(1 << 20))}); err == nil {
			r.log = log
		}
		r.logReadAt = time.Now()
	}
	return r.log
}

// endedByItself is true if the pod will not pass, and its partner is not the cause.
func (r *runner) endedByItself() bool {
	failedByItself := r.at.course == hasFailed && !r.at.stage.needsPartner()
	return r.vanished || failedByItself
}

func (r *runner) failedWithPartner() bool {
	return r.at.course == hasFailed && r.at.stage.needsPartner()
}

func (r *runner) runs() bool {
	started := r.at.stage == StageContainer || r.at.stage.isInContainer()
	return r.at.course == underWay && started
}
