package policy

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
)

// Sharing says how several pods use one card of a pool.
type Sharing struct {
	// Mode is static for hardware slices that are cut beforehand, dynamic for slices that
	// are cut for each pod, shared for several pods on a card with no isolation, and soft
	// for percentages of a card. Use none to bring the nodes back to whole cards before you
	// remove the section.
	Mode string `json:"mode" enum:"static,dynamic,shared,soft,none"`
	// Slices lists the slices of the mode static. The entries for one chip add up, and a
	// chip without any stays whole.
	Slices []Slices `json:"slices,omitempty"`
	// Count is how many pods may use one card in the mode shared.
	Count *int32 `json:"count,omitempty" min:"2" max:"100"`
}

// Slices is several hardware slices of one size.
type Slices struct {
	// Template is the size as npu-smi names it, such as vir04_3c.
	Template string `json:"template" required:""`
	// Count is how many of them each of the chips gets. Unset, it is 1.
	Count *int32 `json:"count,omitempty" min:"1" max:"16"`
	// Chips lists the chips to cut, by their numbers as in /dev/davinci0. Unset, every chip is cut.
	Chips []int32 `json:"chips,omitempty"`
}

// sharing checks what does not depend on the pool's chip and release.
func (v *validator) sharing(s *Sharing, at *field.Path) {
	isStatic, isShared := s.Mode == string(sharing.Static), s.Mode == string(sharing.Shared)
	switch {
	case s.Mode == "" && v.doc.Has(at.String()):
		v.Put(finding.New(finding.MissingField, at.Child("mode"), "sharing needs a mode").WithFix("Set it to static, dynamic, shared or soft."))
		return
	case isStatic && len(s.Slices) == 0:
		v.Put(finding.New(finding.MissingField, at.Child("slices"), "the mode static needs the slices to cut").
			WithFix("Add an entry such as {template: vir04_3c, count: 2}."))
	case isShared && s.Count == nil:
		v.Put(finding.New(finding.MissingField, at.Child("count"), "the mode shared needs the number of pods that may use one card").
			WithFix("Set it to a number from 2 to %d.", sharing.MaxShares))
	}
	if !isStatic && len(s.Slices) > 0 {
		v.Add(finding.NoEffect, at.Child("slices"), "has no effect: only the mode static takes slices")
	}
	if !isShared && s.Count != nil {
		v.Add(finding.NoEffect, at.Child("count"), "has no effect: only the mode shared takes a count")
	}
	if most := sharing.MaxChips * sharing.MaxSlices; len(s.Slices) > most {
		v.Add(finding.LimitExceeded, at.Child("slices"), "%d entries are more than the %d slices that a server can hold", len(s.Slices), most)
	}
}

func (v *validator) slices(s *Slices, at *field.Path) {
	if s.Chips != nil && len(s.Chips) == 0 {
		v.Put(finding.New(finding.InvalidValue, at.Child("chips"), "the list is empty").
			WithFix("Name the chips to cut, or remove the field to cut every chip."))
	}
	for i, id := range s.Chips {
		switch {
		case id < 0 || id >= sharing.MaxChips:
			v.Add(finding.InvalidValue, at.Child("chips").Index(i), "%d is not a chip's number, which is from 0 to %d", id, sharing.MaxChips-1)
			return
		case slices.Contains(s.Chips[:i], id):
			v.Put(finding.New(finding.InvalidValue, at.Child("chips").Index(i), "chip %d is listed twice", id).
				WithFix("List it once; count says how many slices it gets."))
			return
		}
	}
}
