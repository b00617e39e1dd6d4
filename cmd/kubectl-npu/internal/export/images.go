package export

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	kustomizeutil "sigs.k8s.io/kustomize/api/pkg/util"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
	"github.com/npu-render/npu-render/internal/fields"
)

func nameOf(image string) string {
	name, _, _ := kustomizeutil.SplitImageName(image)
	return name
}

// pathOf returns the name of one of our default images without its registry.
func pathOf(image string) string {
	_, path, _ := strings.Cut(nameOf(image), "/")
	return path
}

func (e *exporter) fitImages() {
	fieldOfContainer := e.imageFields()
	e.guessMirror()
	e.guessOS()
	// An init container in the program's own image shows a difference only once the program has moved.
	for _, main := range []bool{true, false} {
		e.fit(func(d settings.Difference) setter {
			field, named := fieldOfContainer[container{d.Component, d.Name}]
			if !named || addsOnlyDigest(d) || !e.decides(d, field) || main != (d.Name == d.Rendered.Main.Name) {
				return nil
			}
			return setImage(d, field)
		}, settings.Image, settings.PullPolicy)
	}
	e.fitDigests()
}

func setImage(d settings.Difference, field imageField) setter {
	return func(at scope) {
		if field.section != d.Component {
			at.Pool = clusterWide
		}
		spec := fieldOf[policy.Image](at, field.section, field.key)
		if d.Kind == settings.PullPolicy {
			spec.ImagePullPolicy = corev1.PullPolicy(d.Value)
			return
		}
		// A registry alone could end up before an inherited repository, or be replaced by the mirror.
		written := imageSpec(d.Value, d.Now, at.Pool == clusterWide && at.Images.Mirror == "")
		if at.Pool != clusterWide && written.Repository != "" && written.Tag != "" {
			written = policy.Image{Repository: written.Repository + ":" + written.Tag}
		}
		spec.Registry, spec.Repository, spec.Tag = written.Registry, written.Repository, written.Tag
	}
}

// decides is false for a container that only follows a field which another container is read for.
func (e *exporter) decides(d settings.Difference, field imageField) bool {
	if field.section != d.Component {
		return len(e.of(field.section)) == 0
	}
	return field.key != "imageSpec" || d.Name == d.Rendered.Main.Name
}

// imageSpec says as little as it can to make live of the default image. It leaves a digest beside a tag to images.digests.
func imageSpec(live, byDefault string, mayUseRegistry bool) policy.Image {
	name, tag := nameOf(live), stack.ImageTag(live)
	registry, samePath := strings.CutSuffix(name, "/"+pathOf(byDefault))
	switch {
	case tag == "":
		return policy.Image{Repository: live}
	case name == nameOf(byDefault):
		return policy.Image{Tag: tag}
	case samePath && mayUseRegistry:
		return policy.Image{Registry: registry, Tag: unless(tag, stack.ImageTag(byDefault))}
	}
	return policy.Image{Repository: name, Tag: tag}
}

func addsOnlyDigest(d settings.Difference) bool {
	return d.Kind == settings.Image && strings.HasPrefix(d.Value, d.Now+"@")
}

func (e *exporter) fitDigests() {
	var edits []edit
	for _, d := range e.pending(settings.Image) {
		for _, image := range e.now.images {
			if addsOnlyDigest(d) && image.Rendered == d.Now {
				digest := strings.TrimPrefix(d.Value, d.Now+"@")
				edits = append(edits, edit{subjectOf(d), func(d *draft) { put(&d.Images.Digests, image.Source, digest) }})
			}
		}
	}
	e.keep(edits...)
}

// guessMirror tries the registry that holds every live image, several of them under their default paths.
func (e *exporter) guessMirror() {
	// A mirror also stops the driver's downloads, which the operator's installer makes.
	if !e.ours && len(e.of(node.Driver)) > 0 {
		return
	}
	count := map[string]int{}
	for _, d := range e.pending(settings.Image) {
		if mirror, samePath := strings.CutSuffix(nameOf(d.Value), "/"+pathOf(d.Now)); samePath && nameOf(d.Value) != nameOf(d.Now) {
			count[mirror]++
		}
	}
	for _, mirror := range slices.Sorted(maps.Keys(count)) {
		elsewhere := func(image string) bool { return !strings.HasPrefix(image, mirror+"/") }
		if count[mirror] > 1 && !slices.ContainsFunc(settings.NewImages(nil, e.live), elsewhere) {
			e.keep(edit{"the mirror " + mirror, func(d *draft) { d.Images.Mirror = mirror }})
			return
		}
	}
}

func (e *exporter) guessOS() {
	field, _ := fields.Find(reflect.TypeFor[policy.Images](), "os")
	for _, os := range field.Enum {
		namesOS := func(d settings.Difference) bool { return strings.HasSuffix(stack.ImageTag(d.Value), os) }
		if slices.ContainsFunc(e.pending(settings.Image), namesOS) {
			e.guess(edit{apply: func(d *draft) { d.Images.OS = os }})
		}
	}
}

// container is a rendered container of a component.
type container struct {
	component node.Component
	name      string
}

// imageField is a field of type policy.Image.
type imageField struct {
	section node.Component
	key     string
}

// imageFields finds out which field names each container's image: it renders a mark in every field, and sees where they land.
func (e *exporter) imageFields() map[container]imageField {
	if len(e.pending(settings.Image, settings.PullPolicy)) == 0 {
		return nil
	}
	byMark := map[string]imageField{}
	marked, err := e.render(edit{apply: func(d *draft) {
		for _, component := range catalog.All() {
			if !hasWorkloadSection(component.Name) {
				continue
			}
			if component.OptIn && len(e.of(component.Name)) == 0 {
				continue // A mark would switch some of these on.
			}
			for _, field := range fields.Of(scope{draft: d}.field(string(component.Name)).Type()) {
				if field.Type == reflect.TypeFor[policy.Image]() {
					mark := strings.ToLower(string(component.Name) + "-" + field.Key)
					byMark[mark] = imageField{component.Name, field.Key}
					fieldOf[policy.Image](scope{draft: d}, component.Name, field.Key).Repository = mark
				}
			}
		}
	}})
	if err != nil {
		e.refused["the images"] = err.Error()
		return nil
	}
	found := map[container]imageField{}
	for _, w := range marked.workloads {
		for _, c := range kinds.Containers(&w.Template.Spec) {
			if field, isMark := byMark[stack.ImageName(c.Image)]; isMark {
				found[container{w.Component(), c.Name}] = field
			}
		}
	}
	return found
}
