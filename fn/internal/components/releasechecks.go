package components

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/image"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/internal/catalog"
)

// releaseUse is an image whose tag names a release.
type releaseUse struct {
	component catalog.Name
	version   release.Version
	at        *field.Path
}

func releasesInUse(stack build.View) []releaseUse {
	var uses []releaseUse
	for _, name := range stack.Components() {
		for _, built := range stack.All(name) {
			switch {
			case name == catalog.OCIRuntime:
				if version, _ := release.InTag(image.Tag(built.ImageOf(payloadContainer))); version != nil {
					uses = append(uses, releaseUse{name, *version, built.At("initRuntimeImageSpec")})
				}
			case name == catalog.RSController: // It has no image in the later releases.
			case name == catalog.VolcanoAdmission: // It is in no release.
			case built.Versions.FromTag:
				uses = append(uses, releaseUse{name, built.Versions.MindCluster, built.At("imageSpec")})
			}
		}
	}
	return uses
}

// checkReleases warns of each image that is from another line of MindCluster than most are.
func checkReleases(stack build.View, found *finding.Collector) {
	uses := releasesInUse(stack)
	if len(uses) == 0 {
		return
	}
	count := map[string]int{}
	for _, use := range uses {
		count[use.version.Line()]++
	}
	usual := slices.MaxFunc(uses, func(a, b releaseUse) int { return count[a.version.Line()] - count[b.version.Line()] })
	for _, use := range uses {
		if use.version.Line() != usual.version.Line() {
			found.Add(finding.MixedReleases, use.at,
				"%s is from MindCluster %s, and %s from %s", use.component, use.version, usual.component, usual.version)
		}
	}
	if retired := stack.ClusterWide(catalog.RSController); retired != nil && !release.HasResilienceController.Has(usual.version) {
		found.Add(finding.RetiredComponent, retired.At("managed"),
			"MindCluster retired the resilience controller in 7.3.0, so its %s would run beside %s", retired.Versions.MindCluster, usual.version)
	}
	scheduler, controllers := stack.ClusterWide(catalog.VCScheduler), stack.ClusterWide(catalog.VCController)
	if scheduler != nil && controllers != nil && scheduler.Versions.Volcano != controllers.Versions.Volcano {
		found.Add(finding.MixedReleases, controllers.At("imageSpec"),
			"the controllers are Volcano %s, and the scheduler and the CRDs %s", controllers.Versions.Volcano, scheduler.Versions.Volcano)
	}
}

// checkUnconfirmed warns once of a release that has not been seen.
func checkUnconfirmed(stack build.View, found *finding.Collector) {
	uses := slices.Insert(releasesInUse(stack), 0, releaseUse{version: stack.Release, at: field.NewPath("spec", "release")})
	if i := slices.IndexFunc(uses, func(use releaseUse) bool { return release.Unconfirmed.Has(use.version) }); i >= 0 {
		found.Add(finding.UnconfirmedRelease, uses[i].at,
			"the images, flags, mounts and rights of MindCluster %s are unconfirmed, so it is rendered like %s",
			uses[i].version, release.Newest().Version)
	}
}

func checkKubernetes(stack build.View, found *finding.Collector) {
	newest := release.NewestKubernetesOf(stack.Release)
	minor, ok := release.KubernetesMinor(stack.Spec.KubernetesVersion)
	at := field.NewPath("spec", "kubernetesVersion")
	switch {
	case !ok:
	case minor < release.OldestKubernetes:
		found.Add(finding.KubernetesCompatibility, at, "the manifests are written for Kubernetes 1.%d and later", release.OldestKubernetes)
	case minor > newest:
		found.Add(finding.KubernetesCompatibility, at, "MindCluster's table of Kubernetes versions ends at 1.%d", newest)
	}
	if scheduler := stack.ClusterWide(catalog.VCScheduler); scheduler != nil {
		if volcano, _ := release.FindVolcano(scheduler.Versions.Volcano); minor > volcano.NewestKubernetes {
			found.Add(finding.KubernetesCompatibility, at,
				"Volcano %s's table of Kubernetes versions ends at 1.%d", volcano.Version.Line(), volcano.NewestKubernetes)
		}
	}
}
