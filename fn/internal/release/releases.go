package release

import (
	"slices"

	"github.com/npu-render/npu-render/internal/ascend"
)

// Release is a release of MindCluster.
type Release struct {
	Version Version
	// Drivers lists the lines of the driver that the vendor pairs it with, where
	// the vendor says.
	Drivers []string
	// MaintainedUntil is the day on which the vendor's maintenance of its line ends.
	MaintainedUntil string
}

// releases is oldest first. A service pack counts as its release.
var releases = []Release{
	{must("6.0.0"), nil, "2025-12-31"},
	{must("7.0.RC1"), nil, "2025-07-27"},
	{must("7.1.RC1"), nil, "2025-10-24"},
	{must("7.2.RC1"), nil, "2026-01-25"},
	{must("7.3.0"), []string{"25.5"}, "2026-12-30"},
	{must("7.3.1"), []string{"25.5"}, "2026-12-30"},
	{must("7.3.2"), []string{"25.5"}, "2026-12-30"},
	{must("26.0.0"), []string{"25.5", "26.0"}, "2026-10-15"},
	{must("26.0.1"), []string{"25.5", "26.0"}, "2026-10-15"},
	{must("26.1.0"), []string{"25.5", "26.0", "26.1"}, "2027-02-03"},
	{must("26.1.1"), []string{"25.5", "26.0", "26.1"}, "2027-02-03"},
	{must("26.2.0"), []string{"25.5", "26.0", "26.1", "26.2"}, "2027-09-30"},
	{must("26.2.1"), []string{"25.5", "26.0", "26.1", "26.2"}, "2027-09-30"},
}

// Unconfirmed spans the releases whose source and manifests have not been seen. They are rendered like Newest.
var Unconfirmed = From("26.2.0")

// All lists the known releases, oldest first.
func All() []Release { return slices.Clone(releases) }

// Newest returns the newest release that is confirmed.
func Newest() Release {
	return releases[slices.IndexFunc(releases, func(r Release) bool { return Unconfirmed.Has(r.Version) })-1]
}

// The versions that the bases are written for.
var (
	Base        = must("7.3.0")
	BaseVolcano = must("1.9.0")
)

// VNPUVolcano is the version that openFuyao builds its Volcano from.
var VNPUVolcano = must(ascend.VNPUVolcano)

// Facts that hold for a span of releases.
var (
	// AdministratorLabelsNodes: the device plugin does not write "accelerator".
	AdministratorLabelsNodes = Before("26.1.0")
	// SupportsA5: the programs know the Ascend 950.
	SupportsA5 = From("26.0.0")
	// HasResilienceController: it has not been retired yet.
	HasResilienceController = Before("7.3.0")
)

// LastResilienceController is the newest tag of that image that is known to exist.
const LastResilienceController = "v7.1.RC1"

// SchedulerParams are the NPU plugin's parameters that not every release has.
var SchedulerParams = []struct {
	Key, Value string
	Span       Span
}{
	{"self-maintain-available-card", "true", From("7.1.RC1")},
	{"forceEnqueue", "true", From("7.2.RC1")},
	{"prefer-previous-node", "true", From("26.1.0")},
}

// SchedulerArguments lists the parameters that a release's NPU plugin reads.
func SchedulerArguments(v Version) []string {
	keys := []string{
		"grace-over-time", "presetVirtualDevice", "useClusterInfoManager", "nslb-version", "shared-tor-num", "super-pod-size", "reserve-nodes",
	}
	for _, param := range SchedulerParams {
		if param.Span.Has(v) {
			keys = append(keys, param.Key)
		}
	}
	if From("26.0.0").Has(v) {
		keys = append(keys, "resource-level-config")
	}
	return keys
}

// DriverLineA5 is the driver that Ascend 950 products pair with, whatever Drivers says.
const DriverLineA5 = "25.1"

// Names lists the known releases, oldest first.
func Names() []string {
	names := make([]string, len(releases))
	for i, r := range releases {
		names[i] = r.Version.String()
	}
	return names
}

// Find returns the known release that a version is, or is a service pack of.
func Find(v Version) (Release, bool) {
	v = v.WithoutServicePack()
	i := slices.IndexFunc(releases, func(r Release) bool { return r.Version == v })
	if i < 0 {
		return Release{}, false
	}
	return releases[i], true
}

// Nearest returns the newest known release that is not after a version, or else the oldest.
func Nearest(v Version) Version {
	if Known(v) {
		return v
	}
	for _, r := range slices.Backward(releases) {
		if r.Version.Before(v) {
			return r.Version
		}
	}
	return releases[0].Version
}

// Known reports whether Find finds a version.
func Known(v Version) bool {
	_, found := Find(v)
	return found
}

// PluginPrefix starts the name of the scheduler's NPU plugin.
const PluginPrefix = ascend.SchedulerPluginPrefix

// PluginNames lists the names that the NPU plugin may have in a release's
// scheduler image. Up to 7.3.0 the name ends in the architecture. From 7.3.1 the
// vendor's build drops that, but its guide does not, and no image was inspected.
func PluginNames(v Version) []string {
	short := PluginPrefix + "_" + v.String()
	names := []string{short + "_linux-aarch64", short + "_linux-x86_64"}
	if From("7.3.1").Has(v) {
		names = slices.Insert(names, 0, short)
	}
	return names
}
