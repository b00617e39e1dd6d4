package pool

import "github.com/npu-render/npu-render/internal/ascend/sharing"

// Shares reports whether the pool has a sharing section, even one with the mode none.
func (p Pool) Shares() bool { return p.Sharing.Mode != "" && !p.IsOff() }

// Layout returns how the pool's cards are cut and offered. Numbers out of range, which are errors, are brought within it.
func (p Pool) Layout() sharing.Layout {
	if !p.Shares() {
		return sharing.Layout{Mode: sharing.None}
	}
	layout := sharing.Layout{Mode: sharing.Mode(p.Sharing.Mode)}
	switch layout.Mode {
	case sharing.Shared:
		layout.Count = within(p.Sharing.Count, 2, sharing.MaxShares)
	case sharing.Static:
		for _, written := range p.Sharing.Slices[:min(len(p.Sharing.Slices), sharing.MaxChips*sharing.MaxSlices)] {
			s := sharing.Slices{Template: written.Template, Count: within(written.Count, 1, sharing.MaxSlices)}
			for _, id := range written.Chips {
				s.Chips = append(s.Chips, int(id))
			}
			layout.Slices = append(layout.Slices, s)
		}
	}
	return layout
}

func within(number *int32, least, most int) int {
	if number == nil {
		return least
	}
	return min(max(int(*number), least), most)
}
