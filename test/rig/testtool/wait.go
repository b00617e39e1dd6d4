package testtool

import (
	"context"
	"fmt"
	"testing"
	"time"
)

// Patience is how long Poll waits. It is generous because it only matters when
// the machine is overloaded or the test is about to fail.
const Patience = 2 * time.Minute

// Poll calls check until it returns nil. When ctx ends or Patience runs out, it
// returns the last error of check.
func Poll(ctx context.Context, check func() error) error {
	return PollFor(ctx, Patience, 200*time.Millisecond, check)
}

// PollFor is Poll with another patience, and another limit to the pause between two checks.
func PollFor(ctx context.Context, patience, longestPause time.Duration, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, longestPause) {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting: %w", err)
		case <-time.After(pause):
		}
	}
}

// Eventually is Poll for a test, which it ends if check never returns nil.
func Eventually(tb testing.TB, check func() error) {
	tb.Helper()
	Must(tb, Poll(tb.Context(), check))
}
