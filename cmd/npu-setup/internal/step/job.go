package step

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

// maxStarts is how often a job that keeps dying is started.
const maxStarts = 3

// job is work that must not be cut short. Its file exists until the work is done,
// so whoever comes next can finish it. Only root may read it: an engine's
// configuration can hold registry passwords.
type job struct {
	Starts int `json:"starts"`
	// Boot is the id of the boot in which the job was handed over.
	Boot string          `json:"boot,omitempty"`
	Work json.RawMessage `json:"work"`
}

func jobPath(component node.Component) string {
	return hostrecord.Dir + "/job-" + string(component) + ".json"
}

// HasJob reports whether a component's job is unfinished.
func (r *Run) HasJob(component node.Component) bool { return r.Exists(jobPath(component)) }

// loadJob sets r.job, to nil if there is none.
func (r *Run) loadJob() error {
	data, err := os.ReadFile(r.Local(jobPath(r.component)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = json.Unmarshal(data, &r.job)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w; delete it, and the next pass plans anew", jobPath(r.component), err)
	}
	return nil
}

// Checkpoint saves how far a job has come, and the record.
func (r *Run) Checkpoint(work any) (err error) {
	if r.job.Work, err = json.Marshal(work); err != nil {
		return err
	}
	if err := r.Save(); err != nil {
		return err
	}
	return r.saveJob()
}

func (r *Run) saveJob() error {
	data, err := json.Marshal(r.job)
	if err != nil {
		return err
	}
	return r.WriteFile(jobPath(r.component), data, 0o600)
}

// dropJob deletes the job, and then the unit that would resume it.
func (r *Run) dropJob() error {
	r.job = nil
	err := r.RemoveTree(jobPath(r.component))
	r.dropIdleUnits()
	return err
}

// HandOver ends the pass by leaving work for the host to do; what says what it is. All that
// a boot needs in order to resume the job is on the disk before the job starts.
func (r *Run) HandOver(what string, work any) (Outcome, error) {
	if !r.HasSystemd() {
		return Outcome{}, Refusef("this host does not run systemd, so nothing could see it through if the pod stopped; %s by hand", what)
	}
	outcome := Ended(node.StepInProgress,
		"a job on the host will %s; see journalctl -u %s. If the node goes down and does not recover, run on it: %s", what, r.unit(), r.repair())
	err := r.Change(what+", in a job on the host", func() error {
		if err := r.Progress(outcome.Message); err != nil {
			return err
		}
		if err := r.installService(); err != nil {
			return err
		}
		r.job = &job{Boot: r.BootID()}
		if err := r.Checkpoint(work); err != nil {
			return err
		}
		return r.Detach(context.Background(), service(r.component))
	})
	if err != nil {
		return Outcome{}, errors.Join(err, r.dropJob())
	}
	return outcome, nil
}

// Work does the component's job, if it has one; it is what the job's unit runs.
// do must be able to carry on from its last Checkpoint. With giveUp it is to do no
// more than make the host safe, because it has died too often.
//
// The outcome goes to the record. Work returns an error unless the job has made its change.
func Work[T any](
	ctx context.Context, h host.Host, component node.Component,
	do func(ctx context.Context, r *Run, work *T, giveUp bool) (Outcome, error),
) error {
	return lockedForOwnWork(ctx, h, component, func(ctx context.Context, r *Run) error {
		if err := r.loadJob(); err != nil {
			return err
		}
		if r.job == nil {
			return r.nothingToDo()
		}
		if r.job.predatesBoot(r.BootID()) {
			return r.endJob(Ended(node.StepWaiting, "the node went down before the job had changed anything; the next pass plans it anew"))
		}
		var work T
		if err := json.Unmarshal(r.job.Work, &work); err != nil {
			return err
		}
		r.job.Starts++
		// A job that has begun goes on even if the disk is too full to count it.
		if err := r.saveJob(); err != nil && r.job.Starts == 1 {
			return err
		}
		return r.endJob(OutcomeOf(do(ctx, r, &work, r.job.Starts > maxStarts)))
	})
}

// predatesBoot reports whether the job was handed over in an earlier boot, and never began. It may no longer be wanted.
func (j *job) predatesBoot(boot string) bool { return j.Starts == 0 && j.Boot != "" && j.Boot != boot }

// endJob records the job's outcome before it deletes the job, so that a power cut between the two loses neither.
func (r *Run) endJob(outcome Outcome) error {
	outcome = r.finish(outcome)
	changeIsMade := outcome.Ready() || outcome.State == node.StepRebootRequired
	if !changeIsMade {
		return errors.Join(errors.New(outcome.String()), r.dropJob())
	}
	r.Log.Info(outcome.String())
	return r.dropJob()
}

// nothingToDo ends a run that finds no job. It fails if the step has, since root may have run it as a repair.
func (r *Run) nothingToDo() error {
	r.dropIdleUnits()
	if r.Entry.State == node.StepFailed {
		return fmt.Errorf("no job is pending, and the step stands at %s", Outcome{r.Entry.State, r.Entry.Message})
	}
	r.Log.Info("no job is pending")
	return nil
}

// await returns when the component has no job, and restarts one that has died.
// It returns the recorded outcome.
func await(ctx context.Context, h host.Host, component node.Component) (Outcome, error) {
	for launches := 0; ; {
		var outcome Outcome
		var ended bool
		err := lockedForOwnWork(ctx, h, component, func(ctx context.Context, r *Run) error {
			if err := r.loadJob(); err != nil {
				return err
			}
			if r.job == nil {
				outcome, ended = Outcome{r.Entry.State, r.Entry.Message}, true
				return nil
			}
			if unit, err := r.Unit(ctx, r.unit()); err != nil || unit.Alive {
				return err
			}
			launches++
			if launches > maxStarts+1 {
				failure := Ended(node.StepFailed, "the job on the host keeps ending early; see journalctl -u %s, or run on the node: %s",
					r.unit(), r.repair())
				outcome, ended = r.finish(failure), true
				return nil
			}
			return r.Change("start the unfinished job again", func() error { return r.relaunch(ctx) })
		})
		if err != nil || ended {
			return outcome, err
		}
		if err := Pause(ctx); err != nil {
			return Outcome{}, err
		}
	}
}

// hasEarlierJob reports whether an earlier job has to end first. One that never began
// is dropped, since what it was asked to do may no longer be wanted.
func (r *Run) hasEarlierJob(ctx context.Context) (bool, error) {
	r.dropIdleUnits()
	if err := r.loadJob(); err != nil || r.job == nil {
		return false, err
	}
	unit, err := r.Unit(ctx, r.unit())
	if err != nil || unit.Alive || r.job.Starts > 0 || r.DryRun() {
		return true, err
	}
	return false, r.dropJob()
}
