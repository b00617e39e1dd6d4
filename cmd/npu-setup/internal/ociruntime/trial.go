package ociruntime

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"time"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/engine"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

// trialDir exists only during a trial. It holds the new programs and the container's root.
const trialDir = hostrecord.Dir + "/trial"

// TrialFailed starts the message for a trial that is the runtime's fault.
const TrialFailed = "the runtime does not run a container that runc runs"

// tryFirst runs a container under the runtime before every pod comes to depend on it: before it
// becomes the default, and before new programs replace those of the default.
func tryFirst(ctx context.Context, r *step.Run, e *engine.Engine, plan engine.Plan, files map[string][]byte) error {
	replaces := replacesPrograms(r.Host, files)
	isDefault := e.Live.Handlers[e.Live.Default].Options.BinaryName == binary
	becomesDefault := plan.Want.Default && !isDefault
	replacesDefault := isDefault && replaces
	if !becomesDefault && !replacesDefault {
		return nil
	}
	// The switch can wait for days until the node is idle, and one trial will do.
	subject := fmt.Sprintf("containerd %s, runtime %x", e.Live.Version, sha256.Sum256(effective(r.Host, files, binary)))
	if r.Entry.Tried == subject && !replaces {
		return nil
	}
	if err := r.Progress("trying the runtime in a container"); err != nil {
		return err
	}
	var failure error
	err := r.Change("try the runtime in a container", func() error {
		trial, err := stageTrial(r.Host, files, replaces)
		if err == nil {
			failure = runTrial(ctx, r.Host, e, trial)
		}
		return errors.Join(err, r.RemoveTree(trialDir))
	})
	if err := errors.Join(failure, err); err != nil {
		return err
	}
	r.Entry.Tried = subject
	return nil
}

func replacesPrograms(h host.Host, files map[string][]byte) bool {
	for _, p := range parts {
		data, have := files[p.name()]
		if have && p.path != BaseList && step.Checksum(h.Local(p.path)) != fmt.Sprintf("%x", sha256.Sum256(data)) {
			return true
		}
	}
	return false
}

// stageTrial makes a root that holds nothing but this program, which is static, and puts any new programs beside it.
func stageTrial(h host.Host, files map[string][]byte, newPrograms bool) (engine.Trial, error) {
	trial := engine.Trial{Runtime: binary, Root: h.Real(trialDir + "/root"), Argv: []string{"/npu-setup", "--version"}}
	if newPrograms {
		trial.Runtime = path.Join(trialDir, path.Base(binary))
		for _, p := range parts {
			if data, have := files[p.name()]; have {
				if err := h.WriteFile(path.Join(trialDir, p.name()), data, p.mode); err != nil {
					return trial, err
				}
			}
		}
	}
	return trial, step.CopySelf(h.Local(trial.Root + "/npu-setup"))
}

// runTrial says whose fault a failure is, by making the same trial with runc.
func runTrial(ctx context.Context, h host.Host, e *engine.Engine, trial engine.Trial) error {
	failure := e.Try(ctx, trial)
	if failure == nil {
		return nil
	}
	const unchanged = "so the runtime's files and containerd's configuration stay as they were"
	control := trial
	control.Runtime = ""
	if err := e.Try(ctx, control); err != nil {
		return fmt.Errorf("the runtime cannot be tried, %s: not even runc runs the trial's container: %w. "+
			"Mend that, or set ociRuntime.default: false", unchanged, err)
	}
	// The shim drops what the runtime prints, such as the name of a library that it lacks.
	_, complaint := h.Run(ctx, host.Command{
		Argv: []string{trial.Runtime, "--version"}, Env: []string{"PATH=" + e.SearchPath}, Timeout: 10 * time.Second,
	})
	if complaint != nil {
		failure = fmt.Errorf("%w (%w)", complaint, failure)
	}
	return fmt.Errorf(TrialFailed+", %s: %w. "+
		"See %s, and give ociRuntime.initRuntimeImageSpec an image whose runtime works here", unchanged, failure, ascend.RuntimeLogDir)
}
