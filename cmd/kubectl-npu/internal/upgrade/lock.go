package upgrade

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
)

// lock says which run works on a node. It is part of the hold, so that each write to the Node checks
// it in the same request, and it needs no right beyond patching nodes.
//
// The time only decides how soon a run takes over from one that was killed. A run that was merely
// slow finds another's ID at its next step, so a wrong clock makes nothing unsafe.
type lock struct {
	ID string `json:"id"`
	// By is for people: where the run is.
	By string `json:"by"`
	// Until is when the lock ends unless it is renewed, in seconds since 1970.
	Until int64 `json:"until"`
}

func newLock() lock {
	host, _ := os.Hostname() // Without one, the process number is still of use.
	return lock{ID: rand.Text(), By: fmt.Sprintf("process %d on %s", os.Getpid(), host)}
}

func (l lock) left() time.Duration { return time.Until(time.Unix(l.Until, 0)) }

func (l lock) live() bool { return l.left() > 0 }

// lockTime is how long a lock lasts. It is renewed when a quarter of that has passed.
func (u *upgrader) lockTime() time.Duration { return max(time.Minute, 8*u.client.Interval) }

// renewed returns this run's lock, from now on.
func (u *upgrader) renewed() lock {
	l := u.lock
	l.Until = time.Now().Add(u.lockTime()).Unix()
	return l
}

// The ways in which a run loses a node. It then writes nothing more to that Node.
var (
	errGivenBack = errors.New("it has been given back by another run, or by hand")
	errOtherRun  = errors.New("another run is working on it")
	errNoLock    = fmt.Errorf("%w, or has done so since", errOtherRun)
)

func isLost(err error) bool { return errors.Is(err, errGivenBack) || errors.Is(err, errOtherRun) }

func (l lock) refusal() error {
	if l == (lock{}) {
		return errNoLock
	}
	return fmt.Errorf("%w (%s)", errOtherRun, l.By)
}

// ownHold returns the node's hold, if it has this run's lock.
func (u *upgrader) ownHold(n *corev1.Node) (*hold, error) {
	h, err := holdOn(n)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", errOtherRun, err)
	case h == nil:
		return nil, errGivenBack
	case h.Lock.ID != u.lock.ID:
		return nil, h.Lock.refusal()
	}
	return h, nil
}

// edit changes the Node and its hold, if this run still has the lock, and renews that.
func (a *attempt) edit(ctx context.Context, edit func(*corev1.Node, *hold)) error {
	return a.editNode(ctx, func(n *corev1.Node) error {
		h, err := a.ownHold(n)
		if err != nil {
			return err
		}
		h.Lock = a.renewed()
		edit(n, h)
		return h.writeTo(n)
	})
}

// editNode is EditNode, but returns an error of edit as it is.
func (a *attempt) editNode(ctx context.Context, edit func(*corev1.Node) error) error {
	var refusal error
	err := a.client.EditNode(ctx, a.name, func(n *corev1.Node) error {
		refusal = edit(n)
		return refusal
	})
	return cmp.Or(refusal, nodeError(err))
}

func (a *attempt) renew(ctx context.Context) error {
	if a.hold.Lock.left() > a.lockTime()*3/4 {
		return nil
	}
	return a.edit(ctx, func(*corev1.Node, *hold) {})
}

// awaitEndOfRun returns when the run that had a node's lock at the time of the plan has let go of it, or has let it
// run out. It fails as soon as that run shows that it is alive.
func (u *upgrader) awaitEndOfRun(ctx context.Context, t target, say func(string)) error {
	planned := t.held.Lock
	return u.client.Await(ctx, u.lockTime()+u.patience(), say, func(ctx context.Context) (string, error) {
		n, err := u.client.Node(ctx, t.Name)
		if err != nil {
			return "", kube.IgnoreNotFound(err)
		}
		h, _ := holdOn(n)
		// The other machine's clock may be ahead.
		unchangedTooLong := time.Since(u.plannedAt) > u.lockTime()
		switch {
		case h != nil && h.Lock != planned && h.Lock.live():
			return "", fmt.Errorf("%s: %w, so nothing was changed; wait for it, or stop it with --abort", t.Name, h.Lock.refusal())
		case h == nil || !h.Lock.live() || unchangedTooLong:
			return "", nil
		}
		return fmt.Sprintf("waiting up to %s for a sign of life from %s", u.lockTime(), planned.By), nil
	})
}
