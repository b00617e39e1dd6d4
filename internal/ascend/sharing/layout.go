package sharing

import (
	"maps"
	"slices"

	"github.com/npu-render/npu-render/internal/ascend"
)

// The limits of a layout.
const (
	// MaxChips is the most chips that a server has. Their ids start at 0.
	MaxChips = 16
	// MaxSlices is the most slices that the driver has ids for on one chip.
	MaxSlices = 16
	// MaxShares is the most pods that the device plugin gives one chip to.
	MaxShares = 100
)

// With these words npu-setup says, while a layout is pending, that the host would refuse it or that some chips
// would fail. `kubectl npu upgrade` looks for them in the step's message, so they must not change.
const (
	ForeseenRefusal = "That cannot be done"
	ForeseenFailure = "That would fail"
)

// Layout is how a node's chips are cut and offered. The zero value is None.
//
// Its text is what the programs exchange, and two layouts are the same if their texts are:
// "none", "dynamic", "soft", "shared=4", or "static=1xvir01+2xvir02@0,1". The last gives each
// chip one vir01, and the chips 0 and 1 two vir02 besides.
type Layout struct {
	Mode Mode
	// Count is how many pods may use one chip under Shared.
	Count int
	// Slices are those of Static. The entries for one chip add up.
	Slices []Slices
}

// Slices is several slices of one template, on each of some chips.
type Slices struct {
	Template string
	Count    int
	// Chips holds ids as in /dev/davinci0. Empty means every chip.
	Chips []int
}

// IsNone reports whether the layout leaves the cards whole.
func (l Layout) IsNone() bool { return l.Mode == None || l.Mode == "" }

// On lists the templates of one chip's slices, with repeats, largest first.
func (l Layout) On(chip int) []string {
	var names []string
	for _, s := range l.Slices {
		if len(s.Chips) == 0 || slices.Contains(s.Chips, chip) {
			names = append(names, slices.Repeat([]string{s.Template}, s.Count)...)
		}
	}
	slices.Sort(names)
	slices.SortStableFunc(names, func(a, b string) int { return coresOf(b) - coresOf(a) })
	return names
}

func coresOf(template string) int {
	t, _ := FindTemplate(template)
	return t.Cores
}

// SharesPerCard is how many times the device plugin offers each card under the whole-card resource.
func (l Layout) SharesPerCard() int {
	switch l.Mode {
	case Shared:
		return l.Count
	case Soft:
		return ascend.SoftShares
	}
	return 1
}

// Capacity returns, by resource, what a node with so many chips offers. Under Dynamic that depends on
// the cores of the chip's model, so the amount is 0 unless the family has only one model.
func (l Layout) Capacity(chip ascend.Chip, chips int) map[string]int {
	capacity := map[string]int{}
	if l.Mode == Dynamic {
		capacity[ascend.CoreResource] = 0
		if family := ModelsOf(chip); len(family) == 1 {
			capacity[ascend.CoreResource] = chips * family[0].Cores
		}
		return capacity
	}
	for id := range chips {
		names := l.On(id)
		if len(names) == 0 {
			capacity[chip.Resource()] += l.SharesPerCard()
		}
		for _, name := range names {
			t, _ := FindTemplate(name)
			capacity[t.Resource(chip)]++
		}
	}
	return capacity
}

// Resources lists what such a node offers, sorted. With chips 0, which is unknown, it lists what any node may.
func (l Layout) Resources(chip ascend.Chip, chips int) []string {
	if chips == 0 {
		chips = MaxChips
	}
	return slices.Sorted(maps.Keys(l.Capacity(chip, chips)))
}
