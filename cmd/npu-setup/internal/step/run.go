// Package step runs npu-setup's steps: under the host's lock, with their outcome
// and changes kept in the host's record, and with the work that must not be cut
// short handed to the host's service manager.
package step

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

// Func is one pass of a step. With an error, its Outcome does not count.
type Func func(context.Context, *Run) (Outcome, error)

// Run is a pass in progress. It holds the host's lock.
type Run struct {
	host.Host
	// Entry is the step's part of the record. It is saved when the pass ends.
	Entry hostrecord.Step

	component node.Component
	record    hostrecord.Record
	job       *job
	errand    Errand
}

// Pause waits between two looks at something that is about to change.
func Pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(100 * time.Millisecond):
		return nil
	}
}

// Record returns the whole record, as it was when the pass began.
func (r *Run) Record() hostrecord.Record { return r.record }

// Save writes the record now, if it has changed. An entry without a state is dropped.
func (r *Run) Save() error {
	if r.DryRun() {
		return nil
	}
	if r.record.Steps == nil {
		r.record.Steps = map[node.Component]hostrecord.Step{}
	}
	r.record.Steps[r.component] = r.Entry
	if r.Entry.State == "" {
		delete(r.record.Steps, r.component)
	}
	data, err := json.MarshalIndent(r.record, "", "  ")
	if err != nil {
		return err
	}
	data = append(data, '\n')
	if old, _ := r.ReadFile(hostrecord.Path); bytes.Equal(old, data) {
		return nil
	}
	if err := r.WriteFile(hostrecord.Path, data, 0o644); err != nil {
		return fmt.Errorf("could not write the record: %w", err)
	}
	return nil
}

// finish records how the pass ended.
func (r *Run) finish(outcome Outcome) Outcome {
	r.Entry.State, r.Entry.Message = outcome.State, outcome.Message
	err := r.Save()
	if err != nil && !outcome.Ready() {
		return Ended(node.StepFailed, "%s; %v", outcome.Message, err)
	}
	return OutcomeOf(outcome, err)
}

// Progress records what the step is busy with.
func (r *Run) Progress(message string) error {
	r.Entry.State, r.Entry.Message = node.StepInProgress, message
	return r.Save()
}

// Note adds a change to the record, once.
func (r *Run) Note(change string) {
	if !slices.Contains(r.Entry.Changes, change) {
		r.Entry.Changes = append(r.Entry.Changes, change)
	}
}

// Reject returns the error for a failed change, and keeps that change from being tried again.
func (r *Run) Reject(change string, cause error) error {
	message := fmt.Sprintf("%v. This is not tried again until you run: npu-setup retry %s", cause, r.component)
	r.Entry.Rejected = &hostrecord.Rejection{Change: change, Message: message}
	return r.Rejected(change)
}

// Rejected returns the earlier failure of that change, if there was one.
func (r *Run) Rejected(change string) error {
	if rejected := r.Entry.Rejected; rejected != nil && rejected.Change == change {
		return errors.New(rejected.Message)
	}
	return nil
}
