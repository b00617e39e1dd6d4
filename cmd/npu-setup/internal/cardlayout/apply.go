package cardlayout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/npusmi"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

// apply makes a layout the host's, and lets its device plugin start, also if some chips have failed.
//
// The plugin lists the chips only when it starts. So once it may have, a chip that differs from the layout
// is only reported, unless the change is approved.
func (p pass) apply(ctx context.Context, layout sharing.Layout, approved bool) (step.Outcome, error) {
	todo, err := p.plan(ctx, layout)
	if err != nil {
		return step.Outcome{}, err
	}
	pluginMayRun := p.has(layout) && p.Text(hostrecord.LayoutPath) == layout.String()
	mayChange := approved || !pluginMayRun
	if len(todo.changes) > 0 && mayChange {
		if todo, err = p.carryOut(ctx, todo, layout); err != nil {
			return step.Outcome{}, err
		}
		if p.DryRun() {
			return step.Ended(node.StepInProgress, "the chips would be given the layout %s", layout), nil
		}
	}
	if len(todo.changes) == 0 {
		p.remember(todo)
		p.Entry.Sharing.Failure = ""
	}
	if !pluginMayRun {
		if err := p.awaitSlowChips(todo, layout); err != nil {
			return step.Outcome{}, err
		}
	}
	p.Entry.Sharing.Delays = 0
	outcome := p.judge(todo, layout, approved)
	return outcome, p.publish(layout, outcome)
}

// maxDelays passes take a little over a minute.
const maxDelays = 8

// awaitSlowChips holds the device plugin back for a few passes. A driver that is starting shows its chips one by one,
// and they refuse commands at first: its own script that restores the slices tries for about as long.
func (p pass) awaitSlowChips(todo plan, layout sharing.Layout) error {
	var trouble string
	switch {
	case todo.chipsWithoutDevice > 0:
		trouble = fmt.Sprintf("it has no device yet for %d of the chips on the bus", todo.chipsWithoutDevice)
	case p.has(layout):
		trouble = p.differences(todo)
	}
	if trouble == "" || p.Entry.Sharing.Delays >= maxDelays || p.DryRun() {
		return nil
	}
	p.Entry.Sharing.Delays++
	return step.Waitf("the driver may still be starting, and gets about a minute: %s", trouble)
}

// remember lists in the record the slices and switches that are ours under a plan.
func (p pass) remember(todo plan) {
	done := &p.Entry.Sharing
	done.Slices, done.Switches, done.SharedChips = todo.slices, todo.switches, todo.sharedChips
}

// carryOut makes a plan's changes, and then plans anew to return what is still to do. A command that failed
// proves nothing: at a boot, the driver may have made the slice just before.
func (p pass) carryOut(ctx context.Context, todo plan, layout sharing.Layout) (rest plan, err error) {
	if err := p.begin(todo, layout); err != nil {
		return plan{}, err
	}
	if err := p.makeChanges(ctx, todo.changes, layout); err != nil || p.DryRun() {
		return plan{}, err
	}
	if rest, err = p.plan(ctx, layout); err == nil {
		p.remember(rest)
	}
	return rest, err
}

// begin records what is about to change, unless the chips are in use.
func (p pass) begin(todo plan, layout sharing.Layout) error {
	if err := p.checkIdle(layout); err != nil {
		return err
	}
	if len(todo.inUse) > 0 {
		return step.Waitf("the layout %s waits for %s", layout, todo.inUse)
	}
	if err := p.withdraw(); err != nil {
		return err
	}
	p.remember(todo)
	p.Entry.Sharing.Failure = ""
	return p.Progress("giving the chips the layout " + layout.String())
}

// makeChanges records a change that fails, and goes on with the others.
func (p pass) makeChanges(ctx context.Context, changes []change, layout sharing.Layout) error {
	var silent []int
	for i, c := range changes {
		if slices.Contains(silent, c.chip) {
			continue
		}
		if i > 0 && c.chip != changes[i-1].chip {
			if err := p.checkIdle(layout); err != nil {
				return err
			}
		}
		err := p.Change(c.what, func() error { return c.do(ctx) })
		if err == nil {
			continue
		}
		if ctx.Err() != nil {
			return err
		}
		p.Log.Warn(err.Error())
		p.Entry.Sharing.Failure = cmp.Or(p.Entry.Sharing.Failure, err.Error())
		if !npusmi.Refused(err) {
			silent = append(silent, c.chip) // Each further command would only wait out its time too.
		}
	}
	return nil
}

// checkIdle waits for the jobs on every chip. A job opens devices that all chips share, so nothing tells which chip it uses.
func (p pass) checkIdle(layout sharing.Layout) error {
	holders, err := p.Holders()
	if jobs := holders.Jobs(); len(jobs) > 0 {
		return step.Waitf("the layout %s waits until no job holds an NPU: %s", layout, jobs)
	}
	return err
}

// differences says how the chips differ from the plan's layout, and why. It returns "" if they do not.
func (p pass) differences(todo plan) string {
	wrong := slices.Clone(todo.faults)
	for _, c := range todo.changes {
		wrong.add(c.chip, "%s", c.problem)
	}
	if failure := p.Entry.Sharing.Failure; failure != "" && len(wrong) > 0 {
		return fmt.Sprintf("%s. The last try %s", wrong, strings.TrimSuffix(failure, "."))
	}
	return wrong.String()
}

func (p pass) judge(todo plan, layout sharing.Layout, approved bool) step.Outcome {
	wrong := p.differences(todo)
	if wrong == "" {
		p.Entry.Sharing.FailedApprovals = 0
		return step.Ready("the layout is %s: %s", layout, layout.Describe())
	}
	if approved {
		p.Entry.Sharing.FailedApprovals++
	}
	// The count tells a new failure from the last. It comes early, since the agent passes on only a message's start.
	tries := ""
	if count := p.Entry.Sharing.FailedApprovals; count > 0 {
		tries = fmt.Sprintf("after approval %d, ", count)
	}
	return step.Ended(node.StepFailed, "%sthe layout %s does not hold for %s. kubectl npu upgrade tries again",
		tries, layout, strings.TrimSuffix(wrong, "."))
}

// withdraw deletes the layout file, which keeps a device plugin from starting.
func (p pass) withdraw() error {
	if !p.Exists(hostrecord.LayoutPath) {
		return nil
	}
	return p.Change("delete "+hostrecord.LayoutPath, func() error { return p.Remove(hostrecord.LayoutPath) })
}

// publish writes the layout file, which lets the device plugin start. It saves the record first, so that
// no plugin runs with a layout that the next pass would undo.
func (p pass) publish(layout sharing.Layout, outcome step.Outcome) error {
	text := layout.String()
	if p.has(layout) && p.Text(hostrecord.LayoutPath) == text {
		return nil
	}
	p.Entry.Installed, p.Entry.State, p.Entry.Message = text, outcome.State, outcome.Message
	if err := p.Save(); err != nil {
		return err
	}
	return p.Change("write "+text+" to "+hostrecord.LayoutPath, func() error {
		return p.WriteFile(hostrecord.LayoutPath, []byte(text+"\n"), 0o644)
	})
}
