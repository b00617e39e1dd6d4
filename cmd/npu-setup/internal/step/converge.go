package step

import (
	"context"
	"os"
	"time"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/fn/node"
)

// Step is a component's part of the host.
type Step struct {
	Host      host.Host
	Component node.Component
	Pass      Func
	// Report, if set, is told each outcome, including InProgress.
	Report func(Outcome)
}

// Converge makes one pass, and waits for any job: an earlier one first, then the pass's own.
func (s Step) Converge(ctx context.Context) Outcome {
	for {
		var outcome Outcome
		var earlier, handedOver bool
		err := Locked(ctx, s.Host, s.Component, func(ctx context.Context, r *Run) (err error) {
			if earlier, err = r.unfinished(ctx); err != nil {
				return err
			}
			if earlier {
				outcome = Ended(node.StepInProgress, "waiting for an earlier job; see journalctl -u %s", r.unit())
				return nil
			}
			outcome = OutcomeOf(s.Pass(ctx, r))
			if ctx.Err() != nil {
				return context.Cause(ctx) // The pod is stopping, which says nothing about the host.
			}
			handedOver = r.job != nil
			outcome = r.finish(outcome)
			return nil
		})
		outcome = OutcomeOf(outcome, err)
		hasJob := earlier || handedOver
		if hasJob && !s.Host.DryRun() {
			s.report(ctx, outcome)
			outcome = OutcomeOf(await(ctx, s.Host, s.Component))
			if earlier && ctx.Err() == nil && outcome.State != node.StepFailed {
				continue
			}
		}
		s.report(ctx, outcome)
		return outcome
	}
}

func (s Step) report(ctx context.Context, outcome Outcome) {
	if s.Report != nil && ctx.Err() == nil {
		s.Report(outcome)
	}
}

// Keep converges until ctx ends: every interval, sooner while the step is not
// ready, and at once when the content of the local file watched changes.
func (s Step) Keep(ctx context.Context, interval time.Duration, watched string) {
	const soonest, longestWhileWaiting = time.Second, 15 * time.Second
	// The kubelet updates a downward API volume by swapping a symlink, so it is polled by path.
	read := func() string {
		data, _ := os.ReadFile(watched)
		return string(data)
	}
	var last node.StepState
	for delay := soonest; ctx.Err() == nil; {
		seen := read()
		outcome := s.Converge(ctx)
		switch {
		case outcome.Ready():
			delay = interval
		case outcome.State != last:
			delay = soonest
		case outcome.State == node.StepFailed || outcome.State == node.StepUnsupported:
			delay *= 2
		default:
			delay = min(2*delay, longestWhileWaiting)
		}
		last, delay = outcome.State, min(delay, interval)
		for next := time.Now().Add(delay); time.Now().Before(next) && read() == seen && ctx.Err() == nil; {
			time.Sleep(250 * time.Millisecond)
		}
	}
}
