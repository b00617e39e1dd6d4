package kube

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// TimeoutError says what was still awaited when time ran out.
type TimeoutError struct {
	After   time.Duration
	Waiting string
}

func (e *TimeoutError) Error() string {
	return fmt.Sprintf("gave up after %s: %s", e.After, e.Waiting)
}

const (
	waitingForServer = "waiting for the API server to answer again"
	// overrun is how long a check may go on after the timeout, and leastTime what even the shortest timeout allows for one.
	overrun, leastTime = time.Second, 5 * time.Second
	// refusalGrace is how long a check that has worked is repeated after a 403. Behind a load
	// balancer, the server that refuses need not be the one that says it is ready.
	refusalGrace = 5 * time.Second
)

type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

// Final marks an error that ends an Await, even if it is one that passes.
func Final(err error) error { return finalError{err} }

type awaitedKey struct{}

func isAwaited(ctx context.Context) bool { return ctx.Value(awaitedKey{}) != nil }

// withDeadline returns a context for the requests that are made within a timeout; 0 is no limit.
func withDeadline(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, max(timeout+overrun, leastTime), errors.New("no answer within the timeout"))
}

// Await calls check until it has nothing left to wait for, which it says with an empty string, and passes
// each new answer to say. A timeout of 0 is no limit. An API server that is away for a while is waited for
// too. check must use the context that it is given, which ends a request that outlasts the timeout.
func (c *Client) Await(ctx context.Context, timeout time.Duration, say func(string),
	check func(context.Context) (waiting string, err error),
) error {
	bounded, cancel := withDeadline(context.WithValue(ctx, awaitedKey{}, true), timeout)
	defer cancel()
	start := time.Now()
	var said, known string
	var allowedAt time.Time
	for {
		began := time.Now()
		waiting, err := check(bounded)
		expired := timeout > 0 && time.Since(start) >= timeout
		refusedBriefly := apierrors.IsForbidden(err) && time.Since(allowedAt) < c.Interval+refusalGrace
		// A check that the deadline has cut short says nothing of the server.
		cutShort := bounded.Err() != nil && time.Since(began) < leastTime && said == known && known != ""
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err == nil && waiting == "":
			return nil
		case errors.As(err, new(finalError)):
			return err
		case err == nil:
			known, allowedAt = waiting, time.Now()
		case cutShort:
			return &TimeoutError{After: timeout, Waiting: known}
		case transient(err) || bounded.Err() != nil:
			// The server that comes back may refuse at first.
			waiting, allowedAt = waitingForServer, time.Now()
		case refusedBriefly && !expired:
			waiting = waitingForServer
		default:
			return err
		}
		if expired {
			if err != nil && known != "" {
				waiting += "; before that: " + known
			}
			return &TimeoutError{After: timeout, Waiting: waiting}
		}
		if waiting != said {
			say(waiting)
			said = waiting
		}
		pause := c.Interval
		if timeout > 0 {
			pause = min(pause, timeout-time.Since(start))
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// Pause lets one Interval pass.
func (c *Client) Pause(ctx context.Context) error { return sleep(ctx, c.Interval) }

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(duration):
		return nil
	}
}

func transient(err error) bool {
	if err == nil {
		return false
	}
	away := Unreachable(err) != nil || utilnet.IsProbableEOF(err) || apierrors.IsServiceUnavailable(err)
	overloaded := apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err) || apierrors.IsTooManyRequests(err)
	return away || overloaded || apierrors.IsInternalError(err)
}

// Unreachable returns the failed request if err means that no server answered, else nil.
func Unreachable(err error) *url.Error {
	if request, ok := errors.AsType[*url.Error](err); ok && !errors.Is(err, context.Canceled) {
		return request
	}
	return nil
}

// IgnoreNotFound turns "not found" into success.
func IgnoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
