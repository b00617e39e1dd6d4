package ociruntime

import (
	"context"
	"path"
	"slices"
	"syscall"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/engine"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

// Removal undoes the step: first Unregister, and when that is Ready, DeleteFiles.
type Removal struct {
	Restart engine.Restart
	// inUse says why the files have to stay, if they do.
	inUse string
}

// Unregister is the pass that takes our edits out of the engine's configuration.
func (m *Removal) Unregister(ctx context.Context, r *step.Run) (step.Outcome, error) {
	const success = "the engine's configuration has no edit by npu-setup"
	where := r.Entry.Engine
	if where == nil {
		return step.Ready(success), nil
	}
	e, err := engine.Find(ctx, r.Host, where.Endpoint, where.ConfigFile)
	if err != nil {
		return step.Outcome{}, err
	}
	plan, err := e.Plan(ctx, engine.Request{Handler: where.Handler})
	if err != nil {
		return step.Outcome{}, err
	}
	if r.Exists(trialDir) {
		if err := r.Change("end the trial of the runtime", func() error { return e.EndTrial(ctx) }); err != nil {
			return step.Outcome{}, err
		}
	}
	m.inUse = neededByContainers(r.Host, e.StateDir())
	if name, ok := plan.Binaries[binary]; ok {
		m.inUse = "handler " + name + ", which npu-setup did not add, runs it"
	}
	return e.Apply(ctx, r, plan, m.Restart, success)
}

// DeleteFiles deletes the files that the step created and nobody has changed, puts back those
// that it replaced, and returns the others, each with the reason. The step leaves the record unless some
// are still in use.
func (m *Removal) DeleteFiles(r *step.Run) (left []string, err error) {
	for _, p := range slices.Backward(parts) {
		why := m.inUse
		if why == "" {
			if why, err = r.Unplace(p.path); err != nil {
				return nil, err
			}
		}
		if why != "" && r.Exists(p.path) {
			left = append(left, p.path+": "+why)
		}
	}
	if r.Exists(ascend.RuntimeLogDir) {
		left = append(left, ascend.RuntimeLogDir+": the runtime's logs")
	}
	if r.Exists(trialDir) {
		if err := r.Change("delete "+trialDir, func() error { return r.RemoveTree(trialDir) }); err != nil {
			return nil, err
		}
	}
	if r.DryRun() {
		return left, nil
	}
	left = append(left, deleteDirectories(r)...)
	if m.inUse == "" {
		r.Entry = hostrecord.Step{}
	} else {
		r.Entry.State, r.Entry.Message = node.StepWaiting, "removal has left the runtime's files: "+m.inUse
	}
	return left, r.Save()
}

// deleteDirectories deletes the runtime's directories and those made for the engine's
// configuration, where they are empty. It returns those of the second kind that stay.
func deleteDirectories(r *step.Run) (left []string) {
	for _, dir := range []string{ascend.RuntimeDir, path.Dir(ascend.RuntimeDir), path.Dir(BaseList)} {
		_ = syscall.Rmdir(r.LocalLink(dir)) // It fails for a symlink, and for a directory that holds anything.
	}
	for _, dir := range slices.Backward(r.Entry.Directories) {
		if syscall.Rmdir(r.LocalLink(dir)) != nil && r.Exists(dir) {
			left = append(left, dir+": npu-setup made it, and it now holds other files")
		}
	}
	return left
}
