package cardlayout

import (
	"slices"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/npusmi"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

// cut sorts one chip's slices by what becomes of them.
type cut struct {
	keep, destroy, create []hostrecord.Slice
	// foreign are neither wanted nor ours to destroy.
	foreign []hostrecord.Slice
	// missing holds the wanted templates that have no slice yet, largest first.
	missing []string
}

// take reports whether a slice is wanted, and if so counts it.
func (c *cut) take(s hostrecord.Slice) bool {
	i := slices.Index(c.missing, s.Template)
	if i >= 0 {
		c.missing = slices.Delete(c.missing, i, i+1)
	}
	return i >= 0
}

func byOwner(present []hostrecord.Slice) (adopted, ours []hostrecord.Slice) {
	adopted = slices.DeleteFunc(slices.Clone(present), func(s hostrecord.Slice) bool { return !s.Adopted })
	ours = slices.DeleteFunc(slices.Clone(present), func(s hostrecord.Slice) bool { return s.Adopted })
	return adopted, ours
}

// match finds the wanted slices among those present. Adopted ones go first, since ours can make way.
func match(wanted []string, present []hostrecord.Slice) cut {
	c := cut{missing: slices.Clone(wanted)}
	for _, s := range slices.Concat(byOwner(present)) {
		switch {
		case c.take(s):
			c.keep = append(c.keep, s)
		case s.Adopted:
			c.foreign = append(c.foreign, s)
		default:
			c.destroy = append(c.destroy, s)
		}
	}
	return c
}

// restore gives a lost slice its old id. If the driver is just then restoring it too, only one of the two can succeed.
func restore(chip npusmi.Chip, wanted []string, present, recorded []hostrecord.Slice) cut {
	c := match(wanted, present)
	for _, s := range recorded {
		if c.isFree(s.ID) && c.take(s) {
			c.create = append(c.create, s)
		}
	}
	c.createMissing(chip)
	return c
}

// recut destroys all our slices of a chip if any has to be made, since small ones that stayed could leave no room for a large one.
func recut(chip npusmi.Chip, wanted []string, present []hostrecord.Slice) cut {
	c := match(wanted, present)
	if len(c.missing) == 0 {
		return c
	}
	adopted, ours := byOwner(present)
	c = match(wanted, adopted)
	c.destroy = ours
	c.createMissing(chip)
	return c
}

func (c *cut) isFree(id int) bool {
	return !slices.ContainsFunc(slices.Concat(c.keep, c.foreign, c.create), func(s hostrecord.Slice) bool { return s.ID == id })
}

// createMissing chooses the ids itself, so that the record can name each slice before it exists.
func (c *cut) createMissing(chip npusmi.Chip) {
	id := chip.FirstSliceID()
	for _, template := range c.missing {
		for !c.isFree(id) {
			id++
		}
		c.create = append(c.create, hostrecord.Slice{Chip: chip.Number, ID: id, Template: template})
	}
}
