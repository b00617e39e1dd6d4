package step

import (
	"context"

	"github.com/npu-render/npu-render/fn/node"
)

// Errand is slow work that is done without the host's lock, such as a download. It may be cut short at any time.
type Errand func(ctx context.Context, progress Progress) error

// Progress reports and records how far an errand has come. It waits for the host's lock, until ctx ends.
type Progress func(ctx context.Context, message string)

// AfterUnlock ends the pass by leaving an errand; what says what it is. Another pass follows if the errand succeeds.
func (r *Run) AfterUnlock(what string, errand Errand) Outcome {
	r.errand = errand
	return Outcome{node.StepInProgress, what}
}

// runErrand runs a pass's errand, and records its progress and any failure.
func (s Step) runErrand(ctx context.Context, p passResult) (outcome Outcome, succeeded bool) {
	err := p.errand(ctx, func(ctx context.Context, message string) {
		outcome := Outcome{node.StepInProgress, message}
		s.report(ctx, outcome)
		s.record(ctx, p, outcome)
	})
	if err == nil {
		return p.outcome, true
	}
	outcome = OutcomeOf(p.outcome, err)
	s.record(ctx, p, outcome)
	return outcome, false
}

// record saves an errand's state, unless its pod is stopping or another pod has started a job since.
func (s Step) record(ctx context.Context, p passResult, outcome Outcome) {
	err := lockedForOwnWork(ctx, s.Host, s.Component, func(ctx context.Context, r *Run) error {
		if ctx.Err() != nil || r.HasJob(s.Component) {
			return nil
		}
		r.Entry.Version, r.Entry.Installed = p.entry.Version, p.entry.Installed
		r.Entry.State, r.Entry.Message = outcome.State, outcome.Message
		return r.Save()
	})
	if err != nil && ctx.Err() == nil {
		s.Host.Log.Warn(err.Error())
	}
}
