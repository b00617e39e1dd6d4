package build

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/image"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/fn/version"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
	"github.com/npu-render/npu-render/internal/ourimage"
)

// ourImage is how the bases name the image of the agent and npu-setup.
const ourImage = "localhost/npu-agent:dev"

// imageSource is the field that names a container's image, and the image if it does not.
type imageSource struct {
	spec      policy.Image
	at        *field.Path
	byDefault string
}

// imageSources holds a workload's images.
type imageSources struct {
	// mainSecrets go first on the pod, as with the operator.
	mainSecrets []string
	byContainer map[string]imageSource
}

// setDefaultImage also changes the init containers that run in the main image.
func setDefaultImage(w *transform.Workload, declared *Workload, in Input) {
	if declared.DefaultImage == nil {
		return
	}
	inBase, chosen := w.Main.Image, declared.DefaultImage(in)
	for _, c := range kinds.Containers(w.Pod) {
		if c.Image == inBase {
			c.Image = cmp.Or(chosen, inBase)
		}
	}
}

func (t Table) imageSources(w *transform.Workload, declared *Workload, in Input, found *finding.Collector) imageSources {
	dialect := declared.dialectIn(in.Spec)
	mindCluster := dialect.releaseIn(in.Stack.Release)
	inRelease := func(inBase string) string {
		if declared.DefaultTag != nil {
			return image.WithTag(inBase, declared.DefaultTag(in.Stack.Release))
		}
		tag := strings.Replace(image.Tag(inBase), dialect.releaseIn(release.Base).String(), mindCluster.String(), 1)
		if dialect.isVolcano() {
			tag = strings.Replace(tag, release.BaseVolcano.String(), in.Stack.Volcano.String(), 1)
		}
		return image.WithTag(inBase, tag)
	}
	// Only the vendor's programs come on several base systems.
	suffix := ""
	if dialect.isVendors() && !dialect.isUpstream() && !dialect.forked && declared.DefaultTag == nil {
		suffix = release.TagSuffix(mindCluster, in.Spec.Images.OS, dialect.isVolcano())
	}
	withSuffix := func(inBase string) string {
		if inBase == w.Main.Image {
			return inRelease(inBase) + suffix
		}
		return inRelease(inBase)
	}
	main := imageSource{in.Settings.ImageSpec, in.At("imageSpec"), withSuffix(w.Main.Image)}
	sources := imageSources{mainSecrets: main.spec.ImagePullSecrets, byContainer: map[string]imageSource{}}
	for _, c := range kinds.Containers(w.Pod) {
		source := main
		for _, own := range in.Settings.InitImages {
			if own.Container == c.Name {
				source = imageSource{own.Spec, in.At(own.Field), withSuffix(c.Image)}
			}
		}
		if c.Image == ourImage {
			source = t.ourImageSource(in.Spec.Images, found)
		}
		sources.byContainer[c.Name] = source
	}
	return sources
}

// ourImageSource gives a policy that names any part of the image the same one, whichever build renders it.
func (t Table) ourImageSource(images policy.Images, found *finding.Collector) imageSource {
	spec, tag := t.OurImage, strings.ReplaceAll(version.String(), "+", "_")
	namesNone := spec.Registry == "" && spec.Repository == "" && spec.Tag == ""
	if namesNone && ourimage.Agent != "" {
		spec.Repository = ourimage.Agent // A default would lose its digest.
		return imageSource{spec, t.OurImageAt, ourimage.Agent}
	}
	if spec.Tag == "" && !strings.Contains(spec.Repository, "@") && image.Tag(spec.Repository) == "" {
		spec.Tag = tag
	}
	// A mirror moves the default to where "make push" puts it.
	if spec.Registry == "" && spec.Repository == "" && images.Mirror == "" {
		found.Add(finding.AgentImage, t.OurImageAt, "the image of the agent and npu-setup is localhost/npu-agent, which no registry serves")
	}
	return imageSource{spec, t.OurImageAt, image.WithTag(ourImage, tag)}
}

func setImages(w *transform.Workload, sources imageSources, found *finding.Collector) {
	transform.PullSecrets(w.Pod, sources.mainSecrets)
	for _, c := range kinds.Containers(w.Pod) {
		source := sources.byContainer[c.Name]
		resolved, err := image.Resolve(source.spec, source.byDefault)
		if err != nil {
			found.Add(finding.InvalidImage, source.at, "%v", err)
			resolved = source.byDefault
		}
		c.Image, c.ImagePullPolicy = resolved, cmp.Or(source.spec.ImagePullPolicy, c.ImagePullPolicy)
		transform.PullSecrets(w.Pod, source.spec.ImagePullSecrets)
	}
}

// versionsInTag reads the main image's tag. What it does not say is taken from the policy and the bases.
func versionsInTag(mainImage string, dialect Dialect, in Input, found *finding.Collector) Versions {
	versions := Versions{MindCluster: dialect.releaseIn(in.Stack.Release), Volcano: in.Stack.Volcano}
	if !dialect.isVendors() {
		return versions
	}
	tag, at := image.Tag(mainImage), in.At("imageSpec")
	mindCluster, volcano := release.InTag(tag)
	if mindCluster != nil && release.Known(*mindCluster) && !mindCluster.Before(dialect.program.Since) {
		versions.MindCluster, versions.FromTag = *mindCluster, true
	}
	knownVolcano := false
	if volcano != nil {
		if known, ok := release.FindVolcano(*volcano); ok {
			versions.Volcano, knownVolcano = known.Version, true
		}
	}
	if dialect.forked {
		// The bases' release gives it the rights that stock Volcano has.
		return Versions{MindCluster: release.Base, Volcano: versions.Volcano}
	}
	if dialect.isUpstream() {
		if versions.FromTag = knownVolcano; !knownVolcano {
			found.Put(finding.New(finding.UnknownRelease, at, "the tag %q names no known Volcano, so it is taken for %s", tag, versions.Volcano).
				WithFix("Use a tag that holds Volcano's version, or set volcano.version to the one that the image was built from."))
		}
		return versions
	}
	if versions.FromTag && release.LacksTagSuffix(mainImage, tag, versions.MindCluster) {
		found.Put(finding.New(finding.CannotWork, at, "from v26.1.0, Huawei's registry has only tags that end in a base system, and not %s", tag).
			WithFix("Set images.os to ubuntu22.04 or openeuler24.03, or add that ending to the tag that you wrote."))
	}
	switch {
	case dialect.isVolcano() && mindCluster == nil && strings.Contains(mainImage, "volcanosh/"):
		found.Add(finding.StockVolcano, at, "%s looks like Volcano's own image, with which jobs are placed without regard to NPUs", mainImage)
	case mindCluster != nil && dialect.releaseIn(*mindCluster) != *mindCluster:
		found.Put(finding.New(finding.UnknownRelease, at, "MindCluster %s has no %s, so the tag is taken for %s",
			mindCluster, dialect.program.Binary, versions.MindCluster).WithFix("Use a tag from %s on.", dialect.program.Since))
	case !versions.FromTag:
		found.Add(finding.UnknownRelease, at, "the tag %q names no known release, so it is taken for %s", tag, versions.MindCluster)
	case dialect.isVolcano() && !knownVolcano:
		versions.FromTag = false
		found.Add(finding.UnknownRelease, at, "the tag %q names no known Volcano, so it is taken for %s", tag, versions.Volcano)
	}
	return versions
}

func (v Versions) within(mindCluster, volcano release.Span) bool {
	return mindCluster.Has(v.MindCluster) && volcano.Has(v.Volcano)
}
