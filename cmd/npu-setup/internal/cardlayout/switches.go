package cardlayout

import (
	"context"
	"fmt"
	"slices"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/npusmi"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
)

// hostSwitches gives, by mode, the position that each switch must have.
var hostSwitches = []struct {
	npusmi.Switch
	needed map[sharing.Mode]bool
}{
	{npusmi.SlicesForVMs, map[sharing.Mode]bool{sharing.Static: false, sharing.Dynamic: false}},
	// A boot must not bring back the slices of pods that are gone.
	{npusmi.RestoreSlices, map[sharing.Mode]bool{sharing.Static: true, sharing.Dynamic: false}},
	{npusmi.RestoreSharing, map[sharing.Mode]bool{sharing.Shared: true, sharing.Soft: true}},
}

// planHostSwitches plans those that the layout needs, and returns the changes that turn the others back.
func (pl *planner) planHostSwitches(ctx context.Context) (turnBack []change) {
	for _, s := range hostSwitches {
		wanted, needed := s.needed[pl.layout.Mode]
		before, turned := pl.Entry.Sharing.Switches[s.Name]
		if !needed && !turned {
			continue
		}
		on, err := pl.SMI.IsOn(ctx, s.Switch)
		if npusmi.Refused(err) && !turned {
			continue // Virtual machines, some chips and older drivers lack the switch, and do without it.
		}
		if turned {
			pl.switches[s.Name] = before
		}
		if err != nil {
			pl.faults.add(wholeHost, "%s cannot be read: %v", s.Name, err)
			continue
		}
		if s.Name == npusmi.SlicesForVMs.Name {
			pl.slicesForVMs = on
		}
		switch {
		case needed && on != wanted:
			pl.changes = append(pl.changes, pl.turn(wholeHost, s.Switch, wanted))
			if !turned {
				pl.switches[s.Name] = on
			}
		case !needed && on != before:
			turnBack = append(turnBack, pl.turn(wholeHost, s.Switch, before))
		case on == before:
			delete(pl.switches, s.Name)
		}
	}
	return turnBack
}

// planDeviceShare leaves sharing on where someone else has switched it on.
func (pl *planner) planDeviceShare(ctx context.Context, chip npusmi.Chip) []change {
	needed, ours := pl.layout.Mode.NeedsDeviceShare(), slices.Contains(pl.Entry.Sharing.SharedChips, chip.Number)
	if !needed && !ours {
		return nil
	}
	on, err := pl.SMI.IsOn(ctx, npusmi.DeviceShare(chip))
	differs := err == nil && on != needed
	undone := err == nil && !on && !needed
	stillOurs := ours && !undone
	if stillOurs || differs {
		pl.sharedChips = append(pl.sharedChips, chip.Number)
	}
	if err != nil {
		pl.faults.add(chip.Number, "device-share cannot be read: %v", err)
	}
	if !differs {
		return nil
	}
	return []change{pl.turn(chip.Number, npusmi.DeviceShare(chip), needed)}
}

func (pl *planner) turn(chip int, s npusmi.Switch, on bool) change {
	return change{
		chip:    chip,
		what:    fmt.Sprintf("set %s to %s on %s", s.Name, s.Word(on), nameChips([]int{chip})),
		problem: fmt.Sprintf("%s is %s", s.Name, s.Word(!on)),
		do:      func(ctx context.Context) error { return pl.SMI.Turn(ctx, s, on) },
	}
}
