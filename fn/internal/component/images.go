package component

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/image"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/fn/version"
)

// ourImage is how the bases name the image of the agent and npu-setup.
const ourImage = "localhost/npu-agent:dev"

// images sets each container's image, and reads the release from the main one's tag.
func (b *build) images() {
	mainInBase := b.Main.Image
	// The main image's secrets come first, as with the operator.
	transform.PullSecrets(b.Pod, b.settings.ImageSpec.ImagePullSecrets)
	for _, c := range object.Containers(b.Pod) {
		spec, at, byDefault := b.settings.ImageSpec, b.at("imageSpec"), b.defaultImage(mainInBase)
		for _, own := range b.settings.initImages {
			if own.container == c.Name {
				spec, at, byDefault = own.spec, b.at(own.field), b.defaultImage(c.Image)
			}
		}
		if c.Image == ourImage {
			spec, at, byDefault = b.agentImage()
		}
		resolved, err := image.Resolve(spec, byDefault)
		if err != nil {
			b.found.Add(finding.InvalidImage, at, "%v", err)
			resolved = byDefault
		}
		c.Image, c.ImagePullPolicy = resolved, cmp.Or(spec.ImagePullPolicy, c.ImagePullPolicy)
		transform.PullSecrets(b.Pod, spec.ImagePullSecrets)
	}
	if b.program != nil {
		b.readTag()
	}
}

// defaultImage moves an image of the base to the policy's release.
func (b *build) defaultImage(inBase string) string {
	tag := strings.Replace(image.Tag(inBase), release.Base.String(), b.stack.release.String(), 1)
	if b.defaultTag != nil {
		tag = b.defaultTag(b.stack.release)
	}
	return image.WithTag(inBase, tag)
}

func (b *build) agentImage() (spec policy.Image, at *field.Path, byDefault string) {
	spec, at = b.spec.Agent.ImageSpec, field.NewPath("spec", "agent", "imageSpec")
	tag := strings.ReplaceAll(version.String(), "+", "_")
	if spec.Tag == "" && !strings.Contains(spec.Repository, "@") && image.Tag(spec.Repository) == "" {
		spec.Tag = tag
	}
	// A mirror moves the default to where "make push" puts it.
	if spec.Registry == "" && spec.Repository == "" && b.spec.Images.Mirror == "" {
		b.found.Add(finding.AgentImage, at, "the image of the agent and npu-setup is localhost/npu-agent, which no registry serves")
	}
	return spec, at, image.WithTag(ourImage, tag)
}

func (b *build) readTag() {
	tag, at := image.Tag(b.Main.Image), b.at("imageSpec")
	mindCluster, volcano := release.InTag(tag)
	if b.tagged = mindCluster != nil && release.Known(*mindCluster); b.tagged {
		b.release = *mindCluster
	}
	knownVolcano := false
	if volcano != nil {
		var found release.Volcano
		if found, knownVolcano = release.FindVolcano(*volcano); knownVolcano {
			b.volcano = found.Version
		}
	}
	switch {
	case b.program.Volcano && mindCluster == nil && strings.Contains(b.Main.Image, "volcanosh/"):
		b.found.Add(finding.StockVolcano, at, "%s looks like Volcano's own image, with which jobs are placed without regard to NPUs", b.Main.Image)
	case !b.tagged:
		b.found.Add(finding.UnknownRelease, at, "the tag %q names no known release, so it is taken for %s", tag, b.release)
	case b.program.Volcano && !knownVolcano:
		b.tagged = false
		b.found.Add(finding.UnknownRelease, at, "the tag %q names no known Volcano, so it is taken for %s", tag, b.volcano)
	}
}
