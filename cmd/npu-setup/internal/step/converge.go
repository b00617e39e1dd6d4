package step

import (
	"context"
	"os"
	"time"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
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
// After an earlier job or an errand it makes another pass, as the host has changed.
func (s Step) Converge(ctx context.Context) Outcome {
	for {
		p := s.pass(ctx)
		outcome, again := p.outcome, false
		switch {
		case s.Host.DryRun():
		case p.errand != nil:
			outcome, again = s.runErrand(ctx, p)
		case p.earlierJob || p.handedOver:
			s.report(ctx, outcome)
			outcome = OutcomeOf(await(ctx, s.Host, s.Component))
			again = p.earlierJob && outcome.State != node.StepFailed
		}
		if !again || ctx.Err() != nil {
			s.report(ctx, outcome)
			return outcome
		}
	}
}

// passResult is what a pass leaves to be done once it has given up the lock.
type passResult struct {
	outcome                Outcome
	earlierJob, handedOver bool
	errand                 Errand
	// entry is the step's entry as a pass with an errand has left it, unsaved.
	entry hostrecord.Step
}

func (s Step) pass(ctx context.Context) (p passResult) {
	err := Locked(ctx, s.Host, s.Component, func(ctx context.Context, r *Run) error {
		earlier, err := r.hasEarlierJob(ctx)
		if err != nil {
			return err
		}
		if earlier {
			p = passResult{outcome: Ended(node.StepInProgress, "waiting for an earlier job; see journalctl -u %s", r.unit()), earlierJob: true}
			return nil
		}
		outcome, err := s.Pass(ctx, r)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx) // The pod is stopping, which says nothing about the host.
		case err == nil && r.errand != nil:
			p = passResult{outcome: outcome, errand: r.errand, entry: r.Entry}
		default:
			p = passResult{outcome: r.finish(OutcomeOf(outcome, err)), handedOver: r.job != nil}
		}
		return nil
	})
	p.outcome = OutcomeOf(p.outcome, err)
	return p
}

func (s Step) report(ctx context.Context, outcome Outcome) {
	if s.Report != nil && ctx.Err() == nil {
		s.Report(outcome)
	}
}

// Keep converges until ctx ends: every interval, sooner while the step is not
// ready, and at once when the content of a watched local file changes.
func (s Step) Keep(ctx context.Context, interval time.Duration, watched ...string) {
	const soonest, longestWhileWaiting = time.Second, 15 * time.Second
	// The kubelet updates a downward API volume by swapping a symlink, so it is polled by path.
	read := func() (all string) {
		for _, file := range watched {
			data, _ := os.ReadFile(file)
			all += string(data) + "\x00"
		}
		return all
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
