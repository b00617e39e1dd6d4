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

// Await calls check until it has nothing left to wait for, which it says with
// an empty string, and passes each new answer to say. A timeout of 0 is no
// limit. An API server that is away for a while is waited for too.
func (c *Client) Await(ctx context.Context, timeout time.Duration, say func(string), check func() (waiting string, err error)) error {
	start, last := time.Now(), ""
	for {
		waiting, err := check()
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case transient(err):
			waiting = "waiting for the API server to answer again"
		case err != nil || waiting == "":
			return err
		}
		if timeout > 0 && time.Since(start) >= timeout {
			return &TimeoutError{After: timeout, Waiting: waiting}
		}
		if waiting != last {
			say(waiting)
			last = waiting
		}
		if err := c.Pause(ctx); err != nil {
			return err
		}
	}
}

// Pause lets one Interval pass.
func (c *Client) Pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(c.Interval):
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
