package components

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/image"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog"
)

var volcanoVersionAt = field.NewPath("spec", "volcano", "version")

// volcanoCRDsBase goes by volcano.version, else by the tag of the scheduler's image, else by that of the controllers'.
func volcanoCRDsBase(stack build.View, found *finding.Collector) string {
	if !volcanoGroup.On(stack.Spec) {
		return ""
	}
	byPolicy, _ := release.FindVolcano(stack.Volcano)
	built := cmp.Or(stack.ClusterWide(catalog.VCScheduler), stack.ClusterWide(catalog.VCController))
	if built == nil || stack.Spec.Volcano.Version != "" {
		return byPolicy.CRDs
	}
	_, tagged := release.InTag(image.Tag(built.Image()))
	if tagged == nil {
		return byPolicy.CRDs
	}
	// The wrong CRDs would be worse than none: each sync would put them back over the right ones.
	volcano, known := release.FindVolcano(*tagged)
	switch at := built.At("imageSpec"); {
	case !known:
		found.Add(finding.VolcanoCRDs, at, "the exact CRDs of Volcano %s are not available, so none of Volcano's are rendered", tagged.Line())
	case tagged.Line() == lineWithUsersCRDs:
		found.Put(finding.New(finding.VolcanoCRDs, at, "without volcano.version, Volcano %s gets no CRDs, so that yours stay", tagged.Line()).
			WithFix("Set volcano.version to %q to have them rendered, or apply those of your image and silence this warning.", tagged.Line()))
	default:
		return volcano.CRDs
	}
	return ""
}

// lineWithUsersCRDs is the Volcano for which our first release rendered no CRDs. A cluster that names it
// only by a tag has CRDs of its own, which a sync must not overwrite.
const lineWithUsersCRDs = "1.12"

// checkVolcanoVersion compares volcano.version with the release, and with the images that the policy names.
func checkVolcanoVersion(stack build.View, found *finding.Collector) {
	volcano, isSet := release.ParseVolcano(stack.Spec.Volcano.Version)
	if !isSet {
		return
	}
	line, hasDefaultImage := volcano.Version.Line(), false
	for _, name := range []catalog.Name{catalog.VCScheduler, catalog.VCController, catalog.VolcanoAdmission} {
		for _, built := range stack.All(name) {
			if own := built.Versions.Volcano; own != volcano.Version {
				found.Put(finding.New(finding.InvalidValue, built.At("imageSpec"),
					"the image is Volcano %s, and would get the CRDs of volcano.version, %s", own.Line(), line).
					WithFix("Remove the tag, so that it follows volcano.version, or make the two agree."))
			}
			if spec := built.Settings.ImageSpec; name != catalog.VolcanoAdmission && spec.Repository == "" && spec.Tag == "" {
				hasDefaultImage = true
			}
		}
	}
	if hasDefaultImage && stack.Spec.Volcano.Flavor == policy.FlavorMindCluster && !volcano.ShippedBy.Has(stack.Release) {
		found.Put(finding.New(finding.InvalidValue, volcanoVersionAt, "MindCluster %s ships no images of Volcano %s", stack.Release, line).
			WithFix("Use one of %s, choose another release, or name your own images in vcscheduler.imageSpec and vccontroller.imageSpec.",
				strings.Join(release.VolcanoLinesOf(stack.Release), ", ")))
	}
	if !volcanoGroup.On(stack.Spec) {
		found.Add(finding.NoEffect, volcanoVersionAt, "has no effect: Volcano is not rendered")
	}
}

// controllersWithCRDs leaves out the two controllers of 1.15 whose CRDs MindCluster does not install either.
const controllersWithCRDs = "*,-sharding-controller,-cronjob-controller"

func checkControllersHaveCRDs(in build.Input, line build.CommandLine, found *finding.Collector) {
	value, known := line.Value("controllers")
	if !known || !release.VolcanoFrom115.Has(in.Versions.Volcano) {
		return
	}
	gates := strings.Split(value, ",")
	for _, name := range []string{"sharding-controller", "cronjob-controller"} {
		byWildcard := slices.Contains(gates, "*") && !slices.Contains(gates, "-"+name)
		if byWildcard || slices.Contains(gates, name) || slices.Contains(gates, "+"+name) {
			found.Put(finding.New(finding.WiredSetting, line.At("controllers"),
				"%s is on, and neither its CRD nor the rights to it are rendered", name).
				WithFix("Pass --controllers=%s, or supply both and silence this warning.", controllersWithCRDs))
		}
	}
}
