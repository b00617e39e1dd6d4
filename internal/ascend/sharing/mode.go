// Package sharing describes the ways in which MindCluster shares a chip among pods: the modes,
// the templates of hardware slices, and the Layout that puts one of them on a node.
package sharing

import (
	"slices"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/version"
)

// Mode is a way of sharing.
type Mode string

// The modes.
const (
	// None offers whole cards. A pool names it to take its nodes out of another mode.
	None Mode = "none"
	// Static cuts hardware slices beforehand, and Dynamic for each pod.
	Static  Mode = "static"
	Dynamic Mode = "dynamic"
	// Shared gives one chip to several pods, with no isolation.
	Shared Mode = "shared"
	// Soft books percentages of a chip, which a library in the pod enforces.
	Soft Mode = "soft"
)

// support says from which release of MindCluster a mode serves a chip.
type support struct {
	mode  Mode
	chip  ascend.Chip
	since version.Version
}

var oldest = version.Must("6.0.0")

var supported = []support{
	{Static, ascend.Chip310P, oldest},
	{Static, ascend.Chip910, oldest},
	{Static, ascend.Chip910B, oldest},
	{Static, ascend.ChipA3, version.Must("26.1.0")},
	{Dynamic, ascend.Chip310P, oldest},
	{Dynamic, ascend.Chip910B, oldest},
	{Dynamic, ascend.ChipA3, version.Must("26.1.0")},
	{Shared, ascend.Chip310B, oldest},
	{Shared, ascend.Chip310P, oldest},
	{Soft, ascend.Chip910B, version.Must("26.0.0")},
	{Soft, ascend.ChipA3, version.Must("26.0.0")},
	{Soft, ascend.ChipA5, version.Must("26.1.0")},
}

// Since returns the first release in which the mode serves a chip. ever is false if none does.
func (m Mode) Since(chip ascend.Chip) (first version.Version, ever bool) {
	if m == None {
		return oldest, true
	}
	i := slices.IndexFunc(supported, func(s support) bool { return s.mode == m && s.chip == chip })
	if i < 0 {
		return version.Version{}, false
	}
	return supported[i].since, true
}

// Serves reports whether a release can share a chip in this mode.
func (m Mode) Serves(chip ascend.Chip, release version.Version) bool {
	first, ever := m.Since(chip)
	return ever && !release.Before(first)
}

// Modes lists the ways of sharing, which None is not among.
func Modes() []Mode { return []Mode{Static, Dynamic, Shared, Soft} }

// ModesOf lists the ways in which a release can share a chip.
func ModesOf(chip ascend.Chip, release version.Version) []Mode {
	return slices.DeleteFunc(Modes(), func(m Mode) bool { return !m.Serves(chip, release) })
}

// NeedsVolcano reports whether only MindCluster's Volcano can place the mode's pods.
func (m Mode) NeedsVolcano() bool { return m == Dynamic || m == Soft }

// NeedsDeviceShare reports whether the driver must let several containers open one chip.
func (m Mode) NeedsDeviceShare() bool { return m == Shared || m == Soft }

// The scheduler places a soft share only on a node whose SoftLabel is SoftLabelValue.
const (
	SoftLabel      = ascend.ResourcePrefix + "scheduler.chip1softsharedev.enable"
	SoftLabelValue = "true"
)

// SoftQuotaDir is where the device plugin writes each pod's quota. It hands the host's path to the pod.
const SoftQuotaDir = "/etc/enpu"

// CrashesWithoutChipLabel reports whether a release's scheduler panics, under Dynamic, at a job for cores that names no chip.
func CrashesWithoutChipLabel(release version.Version) bool {
	return version.From("7.2.RC1").Before("26.0.0").Has(release)
}
