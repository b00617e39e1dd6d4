package upgrade

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
)

// interruptedGrace is how long an interrupted run tries to let go of a node.
const interruptedGrace = 5 * time.Second

// end leaves a node as the result of its stages demands, and returns where it then stands.
// Whatever it prints, it prints after the write that makes it true.
func (a *attempt) end(ctx context.Context, result error) (standing, error) {
	skip, isSkipped := errors.AsType[skipped](result)
	switch {
	case isSkipped && a.touched:
		// The upgrade may be the cause, so the run must stop.
		return isPassedOver, errors.New(skip.reason + " in the middle of its upgrade")
	case isSkipped:
		a.say("passed over: " + skip.reason)
		return isPassedOver, result
	case a.hold == nil, isLost(result):
		return isWaiting, result
	case ctx.Err() != nil:
		a.letGo(ctx)
		return isHeld, context.Cause(ctx)
	case result == nil:
		return a.finish(ctx)
	case a.touched:
		return isHeld, a.fail(ctx, result)
	}
	if _, err := a.giveBack(ctx); err != nil {
		// Only the text is kept: this is a failure, even if the result was none.
		return isHeld, fmt.Errorf("%s; %w", result.Error(), err)
	}
	if len(a.evicted.pods) > 0 {
		a.say(fmt.Sprintf("given back unchanged, after the eviction of %s", words.Count(len(a.evicted.pods), "pod")))
	} else {
		a.say("given back untouched")
	}
	return isWaiting, result
}

func (a *attempt) finish(ctx context.Context) (standing, error) {
	cordoned, err := a.giveBack(ctx)
	switch {
	case err != nil:
		return isHeld, err
	case cordoned:
		a.say("done; it stays cordoned, as it was")
	default:
		a.say("done; back in service")
	}
	return isDone, nil
}

// giveBack withdraws the approval and then restores the node. It returns whether the node is still cordoned.
func (a *attempt) giveBack(ctx context.Context) (cordoned bool, err error) {
	err = a.client.Await(ctx, a.patience(), a.say, func(ctx context.Context) (string, error) {
		v, err := a.look(ctx)
		if errors.Is(err, errGivenBack) { // Perhaps by an earlier try, whose answer was lost.
			cordoned = v.Spec.Unschedulable
			return "", nil
		}
		if err == nil {
			err = a.withdraw(ctx, v)
		}
		if err != nil {
			return "", err
		}
		cordoned = v.Spec.Unschedulable && a.hold.Cordoned
		return "", a.restore(ctx)
	})
	switch {
	case err == nil || isLost(err) || errors.Is(err, errDeleted):
		return cordoned, err
	case ctx.Err() != nil:
		a.letGo(ctx)
	}
	return false, fmt.Errorf("it could not be given back, and may still be cordoned: %w; run the command again, or with --abort", err)
}

func (a *attempt) restore(ctx context.Context) error {
	return a.editNode(ctx, func(n *corev1.Node) error {
		if _, err := a.ownHold(n); err != nil {
			return err
		}
		Restore(n)
		return nil
	})
}

// fail leaves the node held, with the cause on it. npu-setup tries a failed install again only when its approval is given anew.
func (a *attempt) fail(ctx context.Context, cause error) error {
	state := "stays cordoned"
	err := a.unlock(ctx, a.patience(), func(n *corev1.Node, h *hold) {
		h.Failure, h.RebootFrom = cause.Error(), ""
		if !n.Spec.Unschedulable {
			state = "stays held, though not cordoned"
		}
	})
	if err != nil {
		if ctx.Err() != nil {
			a.letGo(ctx)
		}
		return fmt.Errorf("%w; that could not be noted on the node: %s; run the command again, or with --abort", cause, err.Error())
	}
	a.say("failed; it " + state)
	return fmt.Errorf("%w; the node %s: run the command again to retry, or with --abort to give it back", cause, state)
}

// letGo follows an interruption, which is no failure. If it does not get through, the lock runs out by itself.
func (a *attempt) letGo(ctx context.Context) {
	err := a.unlock(context.WithoutCancel(ctx), interruptedGrace, func(*corev1.Node, *hold) {})
	if err != nil && !isLost(err) {
		a.say("could not withdraw the approval and the lock: " + err.Error())
	}
}

// unlock leaves the node held, with no approval and no lock, and with one last edit.
func (a *attempt) unlock(ctx context.Context, timeout time.Duration, edit func(*corev1.Node, *hold)) error {
	sent := false
	err := a.await(ctx, timeout, func(ctx context.Context, v view) (string, error) {
		if err := a.withdraw(ctx, v); err != nil {
			return "", err
		}
		return "", a.edit(ctx, func(n *corev1.Node, h *hold) {
			edit(n, h)
			h.Lock, sent = lock{}, true
		})
	})
	// After a write whose answer was lost, the next try finds a hold that is nobody's.
	if sent && errors.Is(err, errNoLock) {
		return nil
	}
	return err
}
