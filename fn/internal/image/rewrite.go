package image

import (
	"cmp"
	_ "crypto/sha256" // Makes sha256 digests valid.
	"maps"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/kustomize/api/pkg/util"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Use is an image that the output uses.
type Use struct {
	// Source is where the image comes from, with its digest if it is pinned.
	Source string `json:"source"`
	// Rendered is the reference in the manifests: Source, or its copy in the mirror.
	Rendered string `json:"rendered"`
}

// Rewrite applies the policy's mirror, digests and pull secrets to every pod, and the first two
// to some more references. It returns the images in use, sorted.
func Rewrite(objects []object.Object, settings policy.Images, found *finding.Collector, more ...*string) []Use {
	r := rewriter{
		settings: settings, found: found, at: field.NewPath("spec", "images"), uses: map[string]Use{}, sources: map[string]string{},
	}
	r.readMirror()
	r.readDigests()
	for _, o := range objects {
		workload, hasPods := kinds.WorkloadOf(o)
		if !hasPods {
			continue
		}
		pod := &workload.Template.Spec
		transform.PullSecrets(pod, settings.PullSecrets)
		for _, c := range kinds.Containers(pod) {
			c.Image = r.rewrite(c.Image)
		}
		for _, volume := range pod.Volumes {
			if volume.Image != nil {
				volume.Image.Reference = r.rewrite(volume.Image.Reference)
			}
		}
	}
	for _, written := range more {
		*written = r.rewrite(*written)
	}
	for _, full := range slices.Sorted(maps.Keys(r.pins)) {
		if pin := r.pins[full]; !pin.used {
			r.found.Put(finding.New(finding.NoEffect, r.at.Child("digests").Key(pin.key), "has no effect: no pod uses this image").
				WithFix("Key each digest by the image as it is before mirroring; `npu-render images` lists them."))
		}
	}
	return slices.Compact(slices.SortedFunc(maps.Values(r.uses), func(a, b Use) int { return cmp.Compare(a.Source, b.Source) }))
}

type pin struct {
	key, digest string
	used        bool
}

type rewriter struct {
	settings policy.Images
	found    *finding.Collector
	at       *field.Path
	mirror   string
	// pins is keyed by the full form of a reference, so that busybox and
	// docker.io/library/busybox:latest are one image.
	pins map[string]*pin
	// uses is keyed by the reference as written.
	uses map[string]Use
	// sources gives, for each repository in the mirror, the one that it is a copy of.
	sources map[string]string
}

func (r *rewriter) readMirror() {
	mirror := strings.TrimSuffix(r.settings.Mirror, "/")
	if mirror == "" {
		return
	}
	host, _, _ := strings.Cut(mirror, "/")
	if named, err := parse(mirror + "/a/b"); err != nil || reference.Domain(named) != host {
		r.found.Put(finding.New(finding.InvalidImage, r.at.Child("mirror"), "%q is not a registry", r.settings.Mirror).
			WithFix("Write a host with a dot or a port, and an optional path, without https://: registry.example.com:5000/npu."))
		return
	}
	r.mirror = mirror
}

func (r *rewriter) readDigests() {
	r.pins = map[string]*pin{}
	for _, key := range slices.Sorted(maps.Keys(r.settings.Digests)) {
		digest, at := r.settings.Digests[key], r.at.Child("digests").Key(key)
		named, err := parse(key)
		if err == nil {
			_, err = parse(key + "@" + digest)
		}
		if err != nil {
			r.found.Put(finding.New(finding.InvalidImage, at, "%v", err).
				WithFix("The key is an image with its tag; the value is sha256: and 64 hexadecimal digits."))
			continue
		}
		full := reference.TagNameOnly(named).String()
		if earlier := r.pins[full]; earlier != nil && earlier.digest != digest {
			r.found.Put(finding.New(finding.InvalidImage, at, "%q is the same image, with another digest", earlier.key).
				WithFix("Keep one of the two."))
		}
		r.pins[full] = &pin{key: key, digest: digest}
	}
}

func (r *rewriter) rewrite(written string) string {
	if use, done := r.uses[written]; done {
		return use.Rendered
	}
	named, err := parse(written)
	if err != nil {
		// The sections' images were checked as they were set.
		r.found.Add(finding.InvalidImage, field.NewPath("spec"), "in a patch or an image volume, %v", err)
		return written
	}
	source := r.pinned(written, named)
	use := Use{Source: source, Rendered: source}
	if name, _, _ := util.SplitImageName(source); r.mirror != "" && !strings.HasPrefix(name, r.mirror+"/") {
		mirrored := r.mirror + "/" + reference.Path(named)
		if other := cmp.Or(r.sources[mirrored], named.Name()); other != named.Name() {
			r.found.Put(finding.New(finding.InvalidImage, r.at.Child("mirror"), "%s and %s would both be %s", other, named.Name(), mirrored).
				WithFix("Take the image from one registry only."))
		}
		r.sources[mirrored] = named.Name()
		use.Rendered = mirrored + strings.TrimPrefix(source, name)
	}
	r.uses[written] = use
	return use.Rendered
}

func (r *rewriter) pinned(written string, named reference.Named) string {
	_, _, digest := util.SplitImageName(written)
	full, _, _ := strings.Cut(reference.TagNameOnly(named).String(), "@")
	pin := r.pins[full]
	switch {
	case pin != nil && digest != "" && digest != pin.digest:
		r.found.Put(finding.New(finding.InvalidImage, r.at.Child("digests").Key(pin.key), "%s already has another digest", written).
			WithFix("Keep one of the two."))
	case pin != nil && digest == "":
		written += "@" + pin.digest
	case digest == "" && r.settings.RequireDigests:
		r.found.Add(finding.UnpinnedImage, r.at.Child("requireDigests"), "%s has no digest", written)
	}
	if pin != nil {
		pin.used = true
	}
	return written
}
