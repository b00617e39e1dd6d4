package upgrade

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
)

// take cordons and locks a node, once that keeps within --max-unavailable.
func (a *attempt) take(ctx context.Context, t target) error {
	return a.client.Await(ctx, atLeast(a.JobTimeout, a.patience()), a.say, func(ctx context.Context) (string, error) {
		a.taking <- struct{}{}
		defer func() { <-a.taking }()
		switch {
		case t.begun():
			return "", a.claim(ctx, t)
		case a.stopped():
			return "", errStopped
		}
		waiting, err := a.claimInTurn(ctx, t)
		if waiting != "" && a.hold != nil {
			err = a.stepBack(ctx)
		}
		return waiting, err
	})
}

// claimInTurn counts the held nodes again after its own write. Of two runs that take the last place at once, at least one sees the other.
func (a *attempt) claimInTurn(ctx context.Context, t target) (string, error) {
	if waiting, err := a.turn(ctx); waiting != "" || err != nil {
		return waiting, err
	}
	if err := a.claim(ctx, t); err != nil {
		return "", err
	}
	return a.turn(ctx)
}

// stepBack undoes a claim for which there was no place.
func (a *attempt) stepBack(ctx context.Context) error {
	if err := a.restore(ctx); err != nil && !isLost(err) {
		return err
	}
	a.hold = nil
	return nil
}

// turn says which held nodes leave no place for this one. It fails if no run is left that would free one.
func (a *attempt) turn(ctx context.Context) (string, error) {
	var held []string
	someoneWorks := false
	err := kube.Each(ctx, a.client.CoreV1().Nodes().List, metav1.ListOptions{LabelSelector: labelHeld}, func(n *corev1.Node) {
		if h, _ := holdOn(n); h != nil && n.Name != a.name {
			held = append(held, n.Name)
			someoneWorks = someoneWorks || h.Lock.live()
		}
	})
	switch {
	case err != nil || len(held) < a.limit:
		return "", err
	case !someoneWorks:
		return "", fmt.Errorf("--max-unavailable is used up by nodes that another run has left held: %s", words.Some(held))
	}
	return "waiting for its turn, since another run counts against --max-unavailable; held: " + words.Some(held), nil
}

// claim writes the cordon, the hold and the lock. The plan may be days old by now, so it judges the node anew.
func (a *attempt) claim(ctx context.Context, t target) error {
	pods, err := a.client.PodsOn(ctx, a.name)
	if err != nil {
		return err
	}
	return a.editNode(ctx, func(raw *corev1.Node) error {
		n := stack.NewNode(raw)
		h, err := holdOn(raw)
		switch {
		case err != nil:
			return skipped{reason: err.Error()}
		case h == nil:
			if err := a.checkStillWanted(t, n, pods); err != nil {
				return err
			}
			h = newHold(n, t.canary, a.readyDeviceUsers(a.OwnPods(pods)))
			a.touched = inOurMaintenance(raw)
		case h.Lock.ID == a.lock.ID: // The answer to an earlier try was lost.
		case !t.isAsPlanned(h):
			return h.Lock.refusal()
		default:
			a.touched = n.InMaintenance() || h.Failure != "" || !a.hasWork(n, pods)
			// Whoever has uncordoned the node since does not want it to stay cordoned.
			h.Cordoned = h.Cordoned && n.Spec.Unschedulable
		}
		a.hold = h
		h.Sharing = h.Sharing || a.hasSharing || a.changesLayout(n)
		if a.changesLayout(n) {
			h.Allocatable = 1 // The new layout counts in other units.
		}
		h.Lock, h.Test = a.renewed(), h.Test || a.tester != nil
		raw.Spec.Unschedulable = true
		return h.writeTo(raw)
	})
}

// isAsPlanned says whether the plan knew of a node's hold, and no run has locked it since.
func (t target) isAsPlanned(h *hold) bool {
	if t.held == nil {
		return false
	}
	return h.Lock == (lock{}) || h.Lock == t.held.Lock
}

// checkStillWanted judges a node that has no hold.
func (a *attempt) checkStillWanted(t target, n stack.Node, pods []*corev1.Pod) error {
	switch {
	case inOurMaintenance(n.Node):
		return nil
	case !a.hasWork(n, pods) && a.isReached(n):
		return skipped{reason: "it has " + a.describe() + " already", needsNothing: true}
	case t.begun():
		return errGivenBack
	}
	if reason := a.whyLeftOut(n, time.Now()); reason != "" {
		return skipped{reason: reason}
	}
	if err := a.check(n); err != nil {
		return skipped{reason: err.Error()}
	}
	return nil
}

// skipped is how a node says that it was passed over, which does not stop the run.
type skipped struct {
	reason string
	// needsNothing is false if the node still needs its upgrade.
	needsNothing bool
}

func (s skipped) Error() string { return s.reason }

var errDeleted = skipped{reason: "the node has been deleted", needsNothing: true}

// nodeError is for the result of a request about a Node.
func nodeError(err error) error {
	if apierrors.IsNotFound(err) {
		return errDeleted
	}
	return err
}
