package engine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/sys/unix"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	conf "github.com/npu-render/npu-render/cmd/npu-setup/internal/containerdconf"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
)

// Restart says when the engine may be restarted.
type Restart string

// The values of ociRuntime.restart.
const (
	RestartIdle   Restart = "idle"
	RestartAlways Restart = "always"
	RestartNever  Restart = "never"
)

// startTimeout allows for a k3s server, which brings up a control plane first.
const startTimeout = 5 * time.Minute

// Job is a change to the configuration with its restart, done on the host.
type Job struct {
	Change   string `json:"change"`
	Endpoint string `json:"endpoint"`
	Unit     string `json:"unit"`
	// SelfRestart is true where writing the files is what restarts the engine.
	SelfRestart bool   `json:"selfRestart"`
	OnlyIdle    bool   `json:"onlyIdle"`
	Swaps       []Swap `json:"swaps"`
	Want        Want   `json:"want"`
	// Success is the message for when the change is confirmed.
	Success string `json:"success"`
	// Begun is set before the first write; Failure, before the rollback.
	Begun   bool   `json:"begun"`
	Failure string `json:"failure,omitempty"`
}

// Apply carries out a plan, and ends the pass. Where that takes a restart it hands
// the work to the host. success describes the goal.
func (e *Engine) Apply(ctx context.Context, r *step.Run, plan Plan, restart Restart, success string) (step.Outcome, error) {
	writes := changed(plan.Swaps)
	shortfall := plan.Want.Check(e.Live)
	selfRestart := e.kind == k0s && len(writes) > 0
	if r.DryRun() {
		for _, s := range writes {
			fmt.Fprint(r.Plan, udiff.Unified(s.Path, s.Path, string(s.Old), string(s.New)))
		}
	}
	needsRestart := shortfall != nil || selfRestart
	// A change that has failed is not even written: it would break the next restart, whoever makes it.
	change := e.identify(plan)
	if err := r.Rejected(change); err != nil && needsRestart {
		return step.Outcome{}, err
	}
	if selfRestart && restart == RestartNever {
		return step.Outcome{}, step.Waitf(
			"k0s restarts containerd as soon as %s is written, and ociRuntime.restart is never; allow it for this node's pool", writes[0].Path)
	}
	if !needsRestart || restart == RestartNever {
		if err := write(r, writes); err != nil {
			return step.Outcome{}, err
		}
		if shortfall != nil {
			return step.Outcome{}, step.Waitf("containerd needs a restart, and ociRuntime.restart is never; restart %s yourself",
				strings.Join(e.units, " or "))
		}
		r.Entry.Rejected = nil
		return step.Ready("%s", success), nil
	}

	job := Job{
		Change: change, Endpoint: e.Endpoint, SelfRestart: selfRestart, OnlyIdle: restart == RestartIdle,
		Swaps: plan.Swaps, Want: plan.Want, Success: success,
	}
	var err error
	if job.Unit, err = e.unit(ctx, e.withoutRestart(plan)); err != nil {
		return step.Outcome{}, err
	}
	for _, s := range writes {
		if err := unix.Access(path.Dir(r.Local(s.Path)), unix.W_OK); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return step.Outcome{}, fmt.Errorf("could not write %s: %w", s.Path, err)
		}
	}
	if err := job.checkIdle(r.Host); err != nil {
		return step.Outcome{}, err
	}
	return r.HandOver("reconfigure and restart "+job.Unit, job)
}

// identify gives the same text only for the same change to the same engine.
func (e *Engine) identify(plan Plan) string {
	hash := sha256.New()
	fmt.Fprintln(hash, e.Live.Version, plan.Want)
	for _, s := range plan.Swaps {
		fmt.Fprintf(hash, "%q %q\n", s.Path, s.New)
	}
	return fmt.Sprintf("configuration %x", hash.Sum(nil))
}

func (j *Job) checkIdle(h host.Host) error {
	if !j.OnlyIdle {
		return nil
	}
	holders, err := h.Holders()
	if jobs := holders.Jobs(); len(jobs) > 0 {
		return step.Waitf("%s needs a restart, which waits until no job holds an NPU: %s", j.Unit, jobs)
	}
	return err
}

func current(h host.Host, hostPath string) ([]byte, error) {
	data, err := h.ReadFile(hostPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// write makes the swaps that are still to be made, unless a file has changed since the plan.
func write(r *step.Run, swaps []Swap) error {
	for _, s := range swaps {
		now, err := current(r.Host, s.Path)
		switch {
		case err != nil:
			return err
		case same(now, s.New):
			continue
		case !same(now, s.Old):
			return step.Waitf("someone else is editing %s", s.Path)
		case s.New == nil:
			err = r.Change("delete "+s.Path, func() error { return r.Remove(s.Path) })
		default:
			noteNewDirectories(r, path.Dir(s.Path))
			err = r.Change("write "+s.Path, func() error { return r.Rewrite(s.Path, s.New) })
		}
		if err != nil {
			return err
		}
		r.Note("edited " + s.Path)
	}
	return nil
}

// noteNewDirectories records those that a write into dir is about to make, each before those below it.
func noteNewDirectories(r *step.Run, dir string) {
	if dir == "/" || r.Exists(dir) {
		return
	}
	noteNewDirectories(r, path.Dir(dir))
	if !slices.Contains(r.Entry.Directories, dir) {
		r.Entry.Directories = append(r.Entry.Directories, dir)
	}
}

// Work does a Job. Whatever happens, the engine ends up confirmed with the new
// files, or restarted with the old ones.
func Work(ctx context.Context, r *step.Run, j *Job, giveUp bool) (step.Outcome, error) {
	if giveUp && j.Failure == "" {
		j.Failure = "the job kept dying"
	}
	if j.Failure == "" {
		resumed := j.Begun
		if !resumed {
			if err := j.checkIdle(r.Host); err != nil {
				return step.Outcome{}, err
			}
			j.Begun = true
			if err := r.Checkpoint(j); err != nil {
				return step.Outcome{}, err
			}
		}
		before, _ := Ask(ctx, r.Host, j.Endpoint)
		err := write(r, j.Swaps)
		if err != nil && !resumed {
			return step.Outcome{}, j.takeBack(r, err)
		}
		alreadyRestarted := resumed && before.PID != 0 && j.Want.Check(before) == nil
		if err == nil && !alreadyRestarted {
			err = j.restart(ctx, r, j.SelfRestart && !resumed, before.PID, j.Want.Check)
		}
		if err == nil {
			r.Entry.Rejected = nil
			return step.Ready("%s", j.Success), nil
		}
		j.Failure = err.Error()
		r.Log.Error("rolling back", "cause", j.Failure)
		_ = r.Checkpoint(j) // The rollback matters more than the note of it.
	}
	err := j.restore(r)
	if err == nil {
		err = j.restart(ctx, r, false, 0, func(Live) error { return nil })
	}
	failure := fmt.Errorf("the new configuration failed, so the old one is back and %s answers again: %s", j.Unit, j.Failure)
	if err != nil {
		failure = fmt.Errorf("the new configuration failed (%s), and so did the rollback: %w; see journalctl -u %s", j.Failure, err, j.Unit)
	}
	return step.Outcome{}, r.Reject(j.Change, failure)
}

// takeBack undoes a swap that stopped half-way, before any restart, and returns why it stopped.
func (j *Job) takeBack(r *step.Run, cause error) error {
	if err := j.restore(r); err != nil {
		return fmt.Errorf("%w; and the old files could not be put back: %w", cause, err)
	}
	return cause
}

// restore puts the old files back. One that was edited before this job, or by
// someone else during it, loses only our edits.
func (j *Job) restore(r *step.Run) error {
	var back []Swap
	for _, s := range j.Swaps {
		now, err := current(r.Host, s.Path)
		if err != nil {
			return err
		}
		old := s.Old
		editedBefore := same(s.Old, s.New)
		editedByOthers := !same(now, s.New) && !same(now, s.Old)
		if editedBefore || editedByOthers {
			text, err := conf.Strip(string(now))
			if err != nil {
				return fmt.Errorf("%s: %w", s.Path, err)
			}
			old = content(text)
			if now == nil {
				old = nil
			}
		}
		back = append(back, Swap{s.Path, now, old})
	}
	return write(r, back)
}

// restart waits for a daemon other than oldPID to answer, and checks its answer.
func (j *Job) restart(ctx context.Context, r *step.Run, byItself bool, oldPID int, check func(Live) error) error {
	if !byItself {
		if err := r.Restart(ctx, j.Unit, startTimeout); err != nil {
			return err
		}
	}
	r.Log.Info("confirm over CRI", "endpoint", j.Endpoint)
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for last := errors.New("it was not restarted"); ; {
		live, err := Ask(ctx, r.Host, j.Endpoint)
		switch {
		case err == nil && live.PID != oldPID:
			return check(live)
		case status.Code(err) == codes.Unimplemented:
			return errors.New("containerd started without its CRI plugin")
		case err != nil && ctx.Err() == nil:
			last = err
		}
		if step.Pause(ctx) != nil {
			return fmt.Errorf("no new containerd answers at %s: %w", j.Endpoint, last)
		}
	}
}
