package cardlayout

import (
	"context"
	"errors"
	"fmt"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/npusmi"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

// Remove undoes what the record says that the step has done, and lists what stays. After an error the record still says what is left.
func Remove(ctx context.Context, h host.Host, smi npusmi.Tool) (left []string, err error) {
	err = step.Locked(ctx, h, catalog.Sharing, func(ctx context.Context, r *step.Run) (err error) {
		p := pass{r, Settings{SMI: smi}}
		// Slices and switches go with their driver.
		if p.driverIsInstalled() {
			left, err = p.undo(ctx)
		}
		if err == nil {
			err = p.withdraw()
		}
		if err != nil {
			r.Entry.State, r.Entry.Message = node.StepFailed, "the removal is not finished: "+err.Error()
			return errors.Join(err, r.Save())
		}
		r.Entry = hostrecord.Step{}
		if _, recorded := r.Record().Steps[catalog.Sharing]; !recorded {
			return nil
		}
		return r.Save()
	})
	return left, err
}

func (p pass) undo(ctx context.Context) (left []string, err error) {
	var whole sharing.Layout
	todo, err := p.plan(ctx, whole)
	if err != nil {
		return nil, err
	}
	if len(todo.foreign) > 0 {
		left = append(left, "slices that npu-setup did not make; to destroy them: "+todo.foreign.String())
	}
	if len(todo.changes) > 0 {
		if todo, err = p.carryOut(ctx, todo, whole); err != nil {
			return left, err
		}
	}
	if wrong := p.differences(todo); wrong != "" {
		return left, errors.New(wrong)
	}
	for _, s := range todo.slices {
		left = append(left, describe(s)+": the host no longer shows that chip")
	}
	for _, chip := range todo.sharedChips {
		left = append(left, fmt.Sprintf("device sharing on chip %d: the host no longer shows that chip", chip))
	}
	return left, nil
}
