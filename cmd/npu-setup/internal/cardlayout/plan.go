package cardlayout

import (
	"context"
	"slices"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/npusmi"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/host/driverinfo"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/internal/host/pci"
)

// plan is what stands between the chips and a layout.
type plan struct {
	// changes are in the order in which to make them.
	changes []change
	// faults are what no change of ours can mend.
	faults notes
	// inUse names the slices that a container has, on chips that are to change.
	inUse notes
	// foreign names the slices that are not ours and not part of the layout.
	foreign notes
	// chipsWithoutDevice counts those that are on the bus, and that the driver does not show.
	chipsWithoutDevice int

	// The rest is what the record has to hold before the first change.
	slices      []hostrecord.Slice
	switches    map[string]bool
	sharedChips []int
}

// change is one command of npu-smi.
type change struct {
	chip int
	// what is the command in words. problem says what is wrong until it has run.
	what, problem string
	do            func(context.Context) error
}

// planner makes a plan. It only reads.
type planner struct {
	pass
	plan
	layout sharing.Layout
	family ascend.Chip
	chips  []npusmi.Chip
	// slicesForVMs is true while the driver is in the mode in which it has no slices for containers.
	slicesForVMs bool
}

// plan fails where the layout cannot be had at all, or not yet.
func (p pass) plan(ctx context.Context, layout sharing.Layout) (plan, error) {
	if layout.IsNone() && !p.hasWorkToUndo() {
		return plan{}, nil
	}
	if err := p.checkDriver(ctx); err != nil {
		return plan{}, err
	}
	pl := &planner{pass: p, layout: layout, plan: plan{switches: map[string]bool{}}}
	if err := pl.findChips(ctx); err != nil {
		return plan{}, err
	}
	// The driver saves only what is changed while it is told to, and changes its mode only while it has no slices.
	// So the switches that the layout needs come first, and those that it no longer needs come last.
	turnBack := pl.planHostSwitches(ctx)
	for _, chip := range pl.chips {
		destroy, create := pl.planSlices(ctx, chip)
		pl.changes = slices.Concat(pl.changes, destroy, pl.planDeviceShare(ctx, chip), create)
	}
	pl.changes = append(pl.changes, turnBack...)
	pl.keepRecordOfOtherChips()
	return pl.plan, pl.checkForeignSlices()
}

func (p pass) hasWorkToUndo() bool {
	done := p.Entry.Sharing
	return p.hasDynamicSlices() || len(done.Slices)+len(done.Switches)+len(done.SharedChips) > 0
}

// hasDynamicSlices is true where every slice is the device plugin's, which destroys any other.
func (p pass) hasDynamicSlices() bool { return p.has(sharing.Layout{Mode: sharing.Dynamic}) }

func (p pass) driverIsInstalled() bool {
	driver, err := driverinfo.Read(p.Root, p.DriverDir)
	return err != nil || driver.Version != "" || p.Exists(ascend.ManagerDevice)
}

func (p pass) checkDriver(ctx context.Context) error {
	rebootFrom := p.Record().Steps[node.Driver].RebootFrom
	switch {
	case p.HasJob(node.Driver):
		return step.Waitf("the driver is being installed")
	case rebootFrom != "" && rebootFrom == p.BootID():
		return step.Waitf("the new driver takes effect only when the node has rebooted")
	case !p.driverIsInstalled():
		return step.Waitf("no driver is installed yet")
	case len(npusmi.Numbers(p.Host)) == 0:
		return step.Waitf("the driver has made no %sN yet", ascend.CardDevicePrefix)
	}
	if err := p.SMI.Check(ctx); err != nil {
		return step.Waitf("the chips cannot be asked: %v", err)
	}
	return nil
}

func (pl *planner) findChips(ctx context.Context) error {
	npus, err := pci.Scan(pl.Root)
	if err != nil {
		return err
	}
	pl.family = npus.OfHost().Chip()
	// The host may still have the layout of the pool that it came from.
	isDesired := pl.layout.String() == pl.Layout.String()
	otherFamily := pl.Chip != "" && pl.family != "" && pl.family != pl.Chip
	if isDesired && otherFamily {
		return step.Refusef("the layout %s is for the %s, and this host has the %s; move the node to another pool", pl.layout, pl.Chip, pl.family)
	}
	numbers := npusmi.Numbers(pl.Host)
	pl.chipsWithoutDevice = npus.OfHost().Processors() - len(numbers)
	for _, number := range numbers {
		chip, err := pl.SMI.Find(ctx, pl.family, number)
		if err != nil {
			pl.faults.add(number, "%v", err)
			continue
		}
		pl.chips = append(pl.chips, chip)
	}
	for _, entry := range pl.layout.Slices {
		for _, number := range entry.Chips {
			if !slices.Contains(numbers, number) {
				pl.faults.add(number, "not on this host, which has %s", nameChips(numbers))
			}
		}
	}
	hasDuo := slices.ContainsFunc(pl.chips, func(chip npusmi.Chip) bool { return pl.twinOf(chip) != nil })
	if hasDuo && pl.layout.Mode == sharing.Dynamic {
		return step.Refusef("an Atlas 300I Duo has no dynamic slices; give its nodes a pool with the mode static")
	}
	return nil
}

// twinOf returns the other chip of an Atlas 300I Duo, or nil on any other card.
func (pl *planner) twinOf(chip npusmi.Chip) *npusmi.Chip {
	i := slices.IndexFunc(pl.chips, func(other npusmi.Chip) bool { return other.Card == chip.Card && other != chip })
	if i < 0 || pl.family != ascend.Chip310P {
		return nil
	}
	return &pl.chips[i]
}

// keepRecordOfOtherChips forgets nothing of a chip that is gone or silent, since it may come back as it was.
func (pl *planner) keepRecordOfOtherChips() {
	wasFound := func(number int) bool {
		return slices.ContainsFunc(pl.chips, func(chip npusmi.Chip) bool { return chip.Number == number })
	}
	for _, slice := range pl.Entry.Sharing.Slices {
		if !wasFound(slice.Chip) {
			pl.slices = append(pl.slices, slice)
		}
	}
	pl.sharedChips = append(pl.sharedChips, slices.DeleteFunc(slices.Clone(pl.Entry.Sharing.SharedChips), wasFound)...)
}

// checkForeignSlices refuses a mode whose device plugin must not start beside them.
func (pl *planner) checkForeignSlices() error {
	switch {
	case len(pl.foreign) == 0:
	case pl.layout.Mode == sharing.Dynamic:
		return step.Refusef("the device plugin would destroy slices that npu-setup did not make. Destroy them yourself: %s", pl.foreign)
	case pl.layout.Mode.NeedsDeviceShare() && !pl.has(pl.layout):
		return step.Refusef("only whole chips can be shared, and npu-setup did not make these slices. Destroy them yourself: %s", pl.foreign)
	}
	return nil
}
