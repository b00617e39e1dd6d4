package upgrade

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/npu-render/npu-render/cmd/internal/words"
)

// errStopped is how a node says that it was given back untouched, because another failed.
var errStopped = errors.New("stopped")

// rollOut upgrades the targets in order, limit at a time. Nodes that are already
// held start at once, since they are out of service anyway. The first failure
// closes stop and starts nothing more, but running upgrades are seen through.
func rollOut(ctx context.Context, targets []target, limit int, upgrade func(context.Context, <-chan struct{}, target) error) error {
	type result struct {
		name string
		err  error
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
			go func() { results <- result{next.Name, upgrade(ctx, stop, next)} }()
		}
		if len(running) == 0 {
			break
		}
		ended := <-results
		running = slices.DeleteFunc(running, func(t target) bool { return t.Name == ended.name })
		switch {
		case ended.err == nil:
			done++
		case !errors.Is(ended.err, errStopped) && ctx.Err() == nil:
			failures = append(failures, fmt.Errorf("%s: %w", ended.name, ended.err))
			if len(failures) == 1 {
				close(stop)
			}
		}
	}
	if len(failures) > 0 {
		return fmt.Errorf("stopped with %d of %s upgraded: %w", done, words.Count(len(targets), "node"), errors.Join(failures...))
	}
	return context.Cause(ctx)
}

// mayStart relies on the queue's order, in which a canary comes before the rest of its pool.
func mayStart(t target, running []target, limit int) bool {
	if t.held != nil {
		return true
	}
	return len(running) < limit && !slices.ContainsFunc(running, func(other target) bool {
		waitsForCanary := other.canary && other.Pool() == t.Pool() && !t.canary
		return other.failedBefore() || waitsForCanary
	})
}
