// Package cardlayout is the step "sharing": it cuts and shares a host's chips as a layout says.
//
// Each pass compares the chips with one layout, and the record says which slices and switches are ours. So a change
// that was cut short needs no journal: the next pass finishes it if it is still approved, and otherwise undoes it.
package cardlayout

import (
	"context"
	"fmt"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/npusmi"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
)

// Settings says what the host should have.
type Settings struct {
	Layout sharing.Layout
	// Approval is the text of the pod's annotation.
	Approval string
	// Chip is the family that the layout is for, or "" for any.
	Chip ascend.Chip
	// DriverDir and DevicePluginDir are directories of the host.
	DriverDir, DevicePluginDir string
	SMI                        npusmi.Tool
}

// pass is one pass over a host.
type pass struct {
	*step.Run
	Settings
}

// Pass gives a new node its layout, keeps any other node's as it is, and changes that when approved.
func (s Settings) Pass(ctx context.Context, r *step.Run) (step.Outcome, error) {
	p := pass{r, s}
	r.Entry.Version = s.Layout.String()
	if err := p.noteWholeCards(); err != nil {
		return step.Outcome{}, err
	}
	applied, err := sharing.Parse(r.Entry.Installed)
	if err != nil {
		return step.Outcome{}, fmt.Errorf("the record's layout cannot be read: %w; use the release that wrote it", err)
	}
	switch s.Approval {
	case s.Layout.String():
		return p.applyApproved(ctx, s.Layout, applied)
	case string(sharing.None):
		return p.applyApproved(ctx, sharing.Layout{}, applied)
	}
	r.Entry.Sharing.ApprovalUsed = false
	if p.isNew() || p.has(s.Layout) {
		return p.apply(ctx, s.Layout, false)
	}
	return p.awaitApproval(ctx, applied)
}

func (p pass) isNew() bool { return p.Entry.Installed == "" }

func (p pass) has(layout sharing.Layout) bool { return p.Entry.Installed == layout.String() }

// applyApproved keeps the applied layout in place where the approved one is refused. An approval is good for one try,
// since the device plugin starts again before it is withdrawn.
func (p pass) applyApproved(ctx context.Context, approved, applied sharing.Layout) (step.Outcome, error) {
	outcome, err := p.apply(ctx, approved, !p.Entry.Sharing.ApprovalUsed)
	if err == nil {
		p.Entry.Sharing.ApprovalUsed = true
		return outcome, nil
	}
	if isRefusal(err) && !p.isNew() && !p.has(approved) {
		if _, err := p.apply(ctx, applied, false); err != nil {
			return step.Outcome{}, err
		}
	}
	return step.Outcome{}, err
}

// awaitApproval keeps the applied layout, and says beforehand what would go wrong with the desired one.
func (p pass) awaitApproval(ctx context.Context, applied sharing.Layout) (step.Outcome, error) {
	kept, err := p.apply(ctx, applied, false)
	if err != nil || !kept.Ready() {
		return kept, err
	}
	message := fmt.Sprintf("the layout is %s; approve %s with kubectl npu upgrade", applied, p.Layout)
	switch next, err := p.plan(ctx, p.Layout); {
	case isRefusal(err):
		message += fmt.Sprintf(". %s: %v", sharing.ForeseenRefusal, err)
	case err != nil:
		message += fmt.Sprintf(". That will have to wait: %v", err)
	case len(next.faults) > 0:
		message += fmt.Sprintf(". %s for %s", sharing.ForeseenFailure, next.faults.String())
	}
	return step.Outcome{State: node.StepUpgradePending, Message: message}, nil
}

func isRefusal(err error) bool {
	return step.OutcomeOf(step.Outcome{}, err).State == node.StepUnsupported
}
