package fn

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/policy"
)

// Release is a release of MindCluster that a policy can name.
type Release struct {
	// Name is the value of spec.release, such as v7.3.0.
	Name string
	// MaintainedUntil is the day on which the vendor's maintenance ends, such as 2026-12-30.
	MaintainedUntil string
	// Confirmed is false for a release whose source and manifests have not been seen.
	Confirmed bool
	// Volcanoes are the values of volcano.version that it has images for, oldest first.
	Volcanoes []string
	// Drivers are the lines of the driver that the vendor pairs it with, such as 25.5, where the vendor says.
	Drivers []string
}

func describeRelease(r release.Release) Release {
	return Release{
		Name: r.Version.String(), MaintainedUntil: r.MaintainedUntil, Confirmed: !release.Unconfirmed.Has(r.Version),
		Volcanoes: release.VolcanoLinesOf(r.Version), Drivers: slices.Clone(r.Drivers),
	}
}

// Releases lists the known releases, oldest first.
func Releases() (all []Release) {
	for _, r := range release.All() {
		all = append(all, describeRelease(r))
	}
	return all
}

// NewestRelease returns the newest release that is confirmed.
func NewestRelease() Release { return describeRelease(release.Newest()) }

// FindRelease returns the release that a value of spec.release is, or is a service pack of.
func FindRelease(name string) (Release, bool) {
	known, found := findRelease(name)
	if !found {
		return Release{}, false
	}
	return describeRelease(known), true
}

func findRelease(name string) (release.Release, bool) {
	version, wellFormed := release.Parse(name)
	known, found := release.Find(version)
	return known, wellFormed && found
}

// Notes returns what is worth knowing of a policy, but not worth repeating in every render: that its
// release is maintained for less long than the newest. The notes give dates, and do not read the clock.
func Notes(doc *policy.Document) policy.Findings {
	if doc.Policy == nil {
		return nil
	}
	own, found := findRelease(doc.Policy.Spec.Release)
	newest := release.Newest()
	if !found || own.MaintainedUntil >= newest.MaintainedUntil {
		return nil
	}
	note := finding.New(finding.EndOfMaintenance, field.NewPath("spec", "release"),
		"the vendor's end of maintenance for MindCluster %s is %s", own.Version, own.MaintainedUntil).
		WithFix("Plan a move to %s, for which it is %s, or silence this note.", newest.Version, newest.MaintainedUntil)
	// The report also holds what decoding found, which Render gives.
	return slices.DeleteFunc(doc.Report(policy.Findings{note}), func(f policy.Finding) bool { return f.Code != note.Code })
}
