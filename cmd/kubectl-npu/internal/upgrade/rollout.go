package upgrade

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/npu-render/npu-render/cmd/internal/words"
)

// errStopped is how a node says that it was given back untouched, because another failed.
var errStopped = errors.New("stopped, since another node has failed")

// upgradeFunc upgrades one node. stop is closed when another has failed.
type upgradeFunc func(ctx context.Context, stop <-chan struct{}, t target) error

// rollOut upgrades the targets in order, limit at a time. Nodes that are already
// held start at once, since they are out of service anyway. The first failure
// closes stop and starts nothing more, but running upgrades are seen through.
// It returns the nodes that were passed over and still need their upgrade, with the reasons.
func rollOut(ctx context.Context, targets []target, limit int, upgrade upgradeFunc) (leftOut []string, err error) {
	type result struct {
		target
		err error
	}
	var (
		queue    = slices.Clone(targets)
		running  []target
		results  = make(chan result)
		stop     = make(chan struct{})
		failures []error
		done     int
	)
	for {
		for len(failures) == 0 && ctx.Err() == nil {
			i := slices.IndexFunc(queue, func(t target) bool { return mayStart(t, running, limit) })
			if i < 0 {
				break
			}
			next := queue[i]
			queue, running = slices.Delete(queue, i, i+1), append(running, next)
			go func() { results <- result{next, upgrade(ctx, stop, next)} }()
		}
		if len(running) == 0 {
			break
		}
		ended := <-results
		running = slices.DeleteFunc(running, func(t target) bool { return t.Name == ended.Name })
		skip, isSkipped := errors.AsType[skipped](ended.err)
		switch {
		case ended.err == nil:
			done++
		case isSkipped:
			passOnCanary(ended.target, queue)
			if !skip.needsNothing {
				leftOut = append(leftOut, ended.Name+": "+skip.reason)
			}
		case !errors.Is(ended.err, errStopped) && ctx.Err() == nil:
			failures = append(failures, fmt.Errorf("%s: %w", ended.Name, ended.err))
			if len(failures) == 1 {
				close(stop)
			}
		}
	}
	if len(failures) > 0 {
		return leftOut, fmt.Errorf("stopped with %d of %s upgraded: %w", done, words.Count(len(targets), "node"), errors.Join(failures...))
	}
	return leftOut, context.Cause(ctx)
}

// passOnCanary gives the pool another canary, if the node that was passed over was one.
func passOnCanary(from target, queue []target) {
	if i := slices.IndexFunc(queue, func(t target) bool { return t.Pool() == from.Pool() }); i >= 0 && from.canary {
		queue[i].canary = true
	}
}

// mayStart relies on the queue's order, in which a canary comes before the rest of its pool.
func mayStart(t target, running []target, limit int) bool {
	if t.begun() {
		return true
	}
	return len(running) < limit && !slices.ContainsFunc(running, func(other target) bool {
		waitsForCanary := other.canary && other.Pool() == t.Pool() && !t.canary
		return other.failedBefore() || waitsForCanary
	})
}
