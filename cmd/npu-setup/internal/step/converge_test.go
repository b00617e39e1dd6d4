package step

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

func TestAnErrandRunsWithoutTheLockShowsItsProgressAndIsFollowedByAPass(t *testing.T) {
	h := newHost(t)
	fetched := false
	outcome := h.converge(func(_ context.Context, r *Run) (Outcome, error) {
		if fetched {
			return Ready("installed"), nil
		}
		return r.AfterUnlock("fetching", func(ctx context.Context, progress Progress) error {
			fetched = true
			progress(ctx, "half-way")
			return Locked(ctx, h.Host, node.OCIRuntime, func(_ context.Context, other *Run) error {
				testtool.Equal(t, "what another step sees", other.Record().Steps[node.Driver].Message, "half-way")
				return nil
			})
		}), nil
	})
	testtool.Equal(t, "the outcome", outcome, Ready("installed"))
}

func TestAFailedErrandIsRecordedWithWhatItsPassWasAskedFor(t *testing.T) {
	h := newHost(t)
	outcome := h.converge(func(_ context.Context, r *Run) (Outcome, error) {
		r.Entry.Version = "25.5.0"
		return r.AfterUnlock("fetching", func(context.Context, Progress) error { return errors.New("no route") }), nil
	})
	testtool.Equal(t, "the outcome", outcome, Outcome{node.StepFailed, "no route"})
	testtool.Equal(t, "the record", h.entry().Step, node.Step{State: node.StepFailed, Message: "no route", Version: "25.5.0"})
}

// firstLine ends a context with the first line that is logged.
type firstLine context.CancelCauseFunc

func (cancel firstLine) Write(line []byte) (int, error) {
	cancel(errors.New(string(line)))
	return len(line), nil
}

func TestWhoeverWaitsForTheLockSaysWhatFor(t *testing.T) {
	h := newHost(t)
	h.pass(func(r *Run) error {
		testtool.Equal(t, "recording progress", r.Progress("running the installer"), nil)
		ctx, cancel := context.WithCancelCause(t.Context())
		defer cancel(nil)
		waiter := h.Host
		waiter.Log = slog.New(slog.NewTextHandler(firstLine(cancel), nil))
		if err := Locked(ctx, waiter, node.OCIRuntime, nil); err == nil || !strings.Contains(err.Error(), "driver: running the installer") {
			t.Errorf("got %v", err)
		}
		return nil
	})
}

func TestARecordThatCannotBeReadStopsEachPassUntilItIsMovedAway(t *testing.T) {
	h := newHost(t)
	h.tree.File(hostrecord.Path, "{")
	if outcome := h.converge(nil); outcome.State != node.StepFailed || !strings.Contains(outcome.Message, "move it away") {
		t.Errorf("got %s", outcome)
	}
	testtool.Equal(t, "moving it", h.RemoveTree(hostrecord.Path), nil)
	testtool.Equal(t, "the next pass", h.pass(func(*Run) error { return nil }), Ready("done"))
}
