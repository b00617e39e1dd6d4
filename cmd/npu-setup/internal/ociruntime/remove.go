package ociruntime

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/engine"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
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
	if name, ok := plan.Binaries[binary]; ok {
		m.inUse = "handler " + name + ", which npu-setup did not add, runs it"
	} else if count := containers(r.Host, plan.State); count > 0 {
		m.inUse = fmt.Sprintf("%d running containers need it to stop; run remove again when they are gone", count)
	}
	return e.Apply(ctx, r, plan, m.Restart, success)
}

// containers counts those that were started with our program, which their shims
// note in the bundle and call again to signal or delete them.
func containers(h host.Host, state string) (count int) {
	for _, note := range h.Glob(path.Join(state, "io.containerd.runtime.v2.task/*/*/runtime")) {
		if h.Text(note) == binary {
			count++
		}
	}
	return count
}

// DeleteFiles deletes the files that the step created and nobody has changed, and
// returns the others, each with the reason. The step leaves the record unless some
// are still in use.
func (m *Removal) DeleteFiles(r *step.Run) (left []string, err error) {
	for _, p := range slices.Backward(parts) {
		created := slices.ContainsFunc(r.Entry.Files, func(f hostrecord.File) bool { return f.Path == p.path && !f.Replaced })
		switch {
		case !r.Exists(p.path):
		case m.inUse != "":
			left = append(left, p.path+": "+m.inUse)
		case !created:
			left = append(left, p.path+": it was there before npu-setup")
		case !r.Untouched(p.path):
			left = append(left, p.path+": it has been edited")
		default:
			if err := r.Change("delete "+p.path, func() error { return r.Remove(p.path) }); err != nil {
				return nil, err
			}
		}
	}
	if r.Exists(ascend.RuntimeLogDir) {
		left = append(left, ascend.RuntimeLogDir+": the runtime's logs")
	}
	if r.DryRun() {
		return left, nil
	}
	for _, empty := range []string{ascend.RuntimeDir, path.Dir(ascend.RuntimeDir), path.Dir(baseList)} {
		_ = os.Remove(r.Local(empty)) // It fails for a directory that holds anything.
	}
	if m.inUse == "" {
		r.Entry = hostrecord.Step{}
	} else {
		r.Entry.State, r.Entry.Message = node.StepWaiting, "removal has left the runtime's files: "+m.inUse
	}
	return left, r.Save()
}
