package sharing

import (
	"strconv"

	"github.com/npu-render/npu-render/internal/ascend"
)

// The device plugin's flags that say how it offers the cards. The scheduler has an argument named PresetFlag too.
const (
	PresetFlag  = "presetVirtualDevice"
	SharesFlag  = "shareDevCount"
	SoftDirFlag = "softShareDevConfigDir"
	MixedFlag   = "use310PMixedInsert"
	// VolcanoFlag leaves the choice of cards to Volcano. It is off unless given.
	VolcanoFlag = "volcanoType"
)

// PluginFlags is what those flags say.
type PluginFlags struct {
	Dynamic, Mixed bool
	// Shares is at least 1.
	Shares  int
	SoftDir string
}

// ReadPluginFlags asks for each flag's value, which is "" for one that is absent or not known.
func ReadPluginFlags(value func(flag string) string) PluginFlags {
	preset, err := strconv.ParseBool(value(PresetFlag))
	mixed, _ := strconv.ParseBool(value(MixedFlag))
	shares, _ := strconv.Atoi(value(SharesFlag))
	return PluginFlags{Dynamic: err == nil && !preset, Mixed: mixed, Shares: max(shares, 1), SoftDir: value(SoftDirFlag)}
}

// Layout returns how a plugin with these flags offers a chip. An empty chip stands for any.
// The flags say nothing of static slices, so those count as None.
func (f PluginFlags) Layout(chip ascend.Chip) Layout {
	maySharePlainly := chip == "" || chip.SharesPlainly()
	switch {
	case f.Dynamic:
		return Layout{Mode: Dynamic}
	case f.Shares > 1 && f.SoftDir != "":
		return Layout{Mode: Soft}
	case f.Shares > 1 && maySharePlainly:
		return Layout{Mode: Shared, Count: f.Shares}
	}
	return Layout{Mode: None}
}
