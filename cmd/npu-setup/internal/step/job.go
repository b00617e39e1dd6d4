package step

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

// ProgramPath is the host's copy of npu-setup, which runs the jobs.
const ProgramPath = hostrecord.Dir + "/npu-setup"

// maxStarts is how often a job that keeps dying is started.
const maxStarts = 3

// job is work that must not be cut short. Its file exists until the work is done,
// so whoever comes next can finish it. Only root may read it: an engine's
// configuration can hold registry passwords.
type job struct {
	Starts int             `json:"starts"`
	Work   json.RawMessage `json:"work"`
}

func jobPath(component node.Component) string {
	return hostrecord.Dir + "/job-" + string(component) + ".json"
}

// HasJob reports whether a component's job is unfinished.
func (r *Run) HasJob(component node.Component) bool { return r.Exists(jobPath(component)) }

func (r *Run) unit() string { return "npu-setup-" + strings.ToLower(string(r.component)) }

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
		return fmt.Errorf("reading %s: %w", jobPath(r.component), err)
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

// HandOver ends the pass by leaving work for the host to do; what says what it is.
func (r *Run) HandOver(what string, work any) (Outcome, error) {
	if !r.HasSystemd() {
		return Outcome{}, Refusef(
			"this host does not run systemd, so nothing could see it through if the pod stopped; %s by hand", what)
	}
	err := r.Change(what+", in a job on the host", func() error {
		if Checksum(r.Local(ProgramPath)) != Checksum("/proc/self/exe") {
			if err := CopySelf(r.Local(ProgramPath)); err != nil {
				return err
			}
		}
		r.job = &job{}
		if err := r.Checkpoint(work); err != nil {
			return err
		}
		return r.launch(context.Background())
	})
	if err != nil {
		r.job = nil
		return Outcome{}, errors.Join(err, r.Remove(jobPath(r.component)))
	}
	return Ended(node.StepInProgress, "a job on the host will %s; see journalctl -u %s", what, r.unit()), nil
}

// CopySelf copies the running program to a local path.
func CopySelf(local string) error {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return err
	}
	defer func() { _ = self.Close() }()
	return host.WriteAtomically(local, self, 0o755, nil)
}

// launch starts the job's unit, unless it is alive.
func (r *Run) launch(ctx context.Context) error {
	if unit, err := r.Unit(ctx, r.unit()); err != nil || unit.Alive {
		return err
	}
	return r.Detach(ctx, r.unit(), ProgramPath, "job", string(r.component), "--host-root=/")
}

// Work does the component's job, if it has one; it is what the job's unit runs.
// do must be able to carry on from its last Checkpoint. With giveUp it is to do no
// more than make the host safe, because it has died too often.
func Work[T any](
	ctx context.Context, h host.Host, component node.Component,
	do func(ctx context.Context, r *Run, work *T, giveUp bool) (Outcome, error),
) error {
	return Locked(ctx, h, component, func(ctx context.Context, r *Run) error {
		if err := r.loadJob(); err != nil || r.job == nil {
			return err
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
		outcome := OutcomeOf(do(ctx, r, &work, r.job.Starts > maxStarts))
		h.Log.Info(r.finish(outcome).String())
		return r.Remove(jobPath(r.component))
	})
}

// await returns when the component has no job, and restarts one that has died.
// It returns the recorded outcome.
func await(ctx context.Context, h host.Host, component node.Component) (Outcome, error) {
	for launches := 0; ; {
		var outcome Outcome
		var ended bool
		err := Locked(ctx, h, component, func(ctx context.Context, r *Run) error {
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
				outcome, ended = r.finish(Ended(node.StepFailed, "the job on the host keeps ending early; see journalctl -u %s", r.unit())), true
				return nil
			}
			return r.Change("start the unfinished job again", func() error { return r.launch(ctx) })
		})
		if err != nil || ended {
			return outcome, err
		}
		if err := Pause(ctx); err != nil {
			return Outcome{}, err
		}
	}
}

// unfinished reports whether an earlier job has to end first. One that never began
// is dropped, since what it was asked to do may no longer be wanted.
func (r *Run) unfinished(ctx context.Context) (bool, error) {
	if err := r.loadJob(); err != nil || r.job == nil {
		return false, err
	}
	unit, err := r.Unit(ctx, r.unit())
	if err != nil || unit.Alive || r.job.Starts > 0 || r.DryRun() {
		return true, err
	}
	r.job = nil
	return false, r.Remove(jobPath(r.component))
}
