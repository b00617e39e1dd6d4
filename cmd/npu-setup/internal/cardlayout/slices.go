package cardlayout

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/npusmi"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

// planSlices returns the changes to one chip's slices. A chip that cannot get its slices keeps those that it has.
func (pl *planner) planSlices(ctx context.Context, chip npusmi.Chip) (destroy, create []change) {
	if pl.hasDynamicSlices() && pl.layout.Mode == sharing.Dynamic {
		return nil, nil
	}
	recorded := slices.DeleteFunc(slices.Clone(pl.Entry.Sharing.Slices), func(s hostrecord.Slice) bool { return s.Chip != chip.Number })
	listed, err := pl.list(ctx, chip, recorded)
	if err != nil {
		pl.faults.add(chip.Number, "the slices cannot be listed: %v", err)
		pl.slices = append(pl.slices, recorded...)
		return nil, nil
	}
	present := pl.withOwners(chip, listed, recorded)
	c := pl.compare(chip, present, recorded)
	if !pl.canCut(ctx, chip, c) {
		_, ours := byOwner(present)
		pl.slices = append(pl.slices, ours...)
		return nil, nil
	}
	pl.slices = slices.Concat(pl.slices, c.keep, c.destroy, c.create)
	for _, s := range c.destroy {
		destroy = append(destroy, change{
			chip: chip.Number, what: "destroy " + describe(s), problem: "a slice " + s.Template + " is left over",
			do: func(ctx context.Context) error { return pl.SMI.Destroy(ctx, chip, s.ID) },
		})
	}
	for _, s := range c.create {
		create = append(create, change{
			chip: chip.Number, what: "make " + describe(s), problem: "a slice " + s.Template + " is missing",
			do: func(ctx context.Context) error { return pl.SMI.Create(ctx, chip, s.ID, s.Template) },
		})
	}
	for _, s := range listed {
		if s.InUse && len(destroy)+len(create) > 0 {
			pl.inUse.add(chip.Number, "a container has slice %d", s.ID)
		}
	}
	return destroy, create
}

func describe(s hostrecord.Slice) string {
	return fmt.Sprintf("slice %d (%s) on chip %d", s.ID, s.Template, s.Chip)
}

// list returns a chip's slices. npu-smi refuses that for a chip that cannot be cut, so a refusal
// means no slices where no layout has cut the chip or would.
func (pl *planner) list(ctx context.Context, chip npusmi.Chip, recorded []hostrecord.Slice) ([]npusmi.Slice, error) {
	if pl.slicesForVMs {
		return nil, nil
	}
	listed, err := pl.SMI.Slices(ctx, chip)
	dynamic := pl.layout.Mode == sharing.Dynamic || pl.hasDynamicSlices()
	mayBeCut := dynamic || len(recorded) > 0 || len(pl.layout.On(chip.Number)) > 0
	if npusmi.Refused(err) && !mayBeCut {
		return nil, nil
	}
	return listed, err
}

// withOwners marks as adopted each slice that we have not made.
func (pl *planner) withOwners(chip npusmi.Chip, listed []npusmi.Slice, recorded []hostrecord.Slice) (present []hostrecord.Slice) {
	for _, s := range listed {
		slice := hostrecord.Slice{Chip: chip.Number, ID: s.ID, Template: s.Template}
		slice.Adopted = !slices.Contains(recorded, slice) && !pl.hasDynamicSlices()
		present = append(present, slice)
	}
	return present
}

func (pl *planner) compare(chip npusmi.Chip, present, recorded []hostrecord.Slice) cut {
	wanted := pl.layout.On(chip.Number)
	if twin := pl.twinOf(chip); twin != nil && len(wanted) > 0 && len(pl.layout.On(twin.Number)) == 0 {
		pl.faults.add(chip.Number, "left whole, since an Atlas 300I Duo has both chips cut or neither; add chip %d to the layout", twin.Number)
		wanted = nil
	}
	if pl.has(pl.layout) {
		return restore(chip, wanted, present, recorded)
	}
	return recut(chip, wanted, present)
}

// canCut reports whether a chip can be given its missing slices, and notes what stands in the way.
func (pl *planner) canCut(ctx context.Context, chip npusmi.Chip, c cut) bool {
	for _, s := range c.foreign {
		command := npusmi.DestroyCommand(chip, s.ID)
		pl.foreign.add(chip.Number, "slice %d (%s), with %s", s.ID, s.Template, command)
		if !pl.layout.IsNone() {
			pl.faults.add(chip.Number, "slice %d (%s) is not in the layout, and npu-setup did not make it; if it may go, run %s",
				s.ID, s.Template, command)
		}
	}
	if len(c.create) == 0 {
		return true
	}
	if len(c.foreign) > 0 {
		return false
	}
	// Where npu-smi lists no templates, its answer to the first slice will tell.
	known, err := pl.SMI.Templates(ctx, chip)
	lacking := slices.IndexFunc(c.create, func(s hostrecord.Slice) bool { return !slices.Contains(known, s.Template) })
	if err == nil && lacking >= 0 {
		pl.faults.add(chip.Number, "this model has no template %s, only %s", c.create[lacking].Template, strings.Join(known, ", "))
		return false
	}
	return true
}
