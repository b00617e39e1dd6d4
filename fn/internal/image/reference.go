// Package image builds image references from the policy, and mirrors and pins
// those of the rendered pods.
package image

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/distribution/reference"
	"sigs.k8s.io/kustomize/api/pkg/util"

	"github.com/npu-render/npu-render/fn/policy"
)

// Resolve returns the reference that spec names, given the default one.
func Resolve(spec policy.Image, byDefault string) (string, error) {
	name, tag := spec.Repository, spec.Tag
	defaultName, defaultTag, _ := util.SplitImageName(byDefault)
	switch {
	case name == "" && spec.Registry == "":
		name, tag = defaultName, cmp.Or(tag, defaultTag)
	case name == "":
		_, name, _ = strings.Cut(defaultName, "/")
		tag = cmp.Or(tag, defaultTag)
	case strings.ContainsAny(path.Base(name), ":@"):
		if tag != "" {
			return "", fmt.Errorf("repository %q already has a tag or digest, and tag is set too", name)
		}
	case spec.Registry != "":
		tag = cmp.Or(tag, defaultTag)
	}
	if spec.Registry != "" {
		name = strings.TrimSuffix(spec.Registry, "/") + "/" + name
	}
	if tag != "" {
		name += ":" + tag
	}
	_, err := parse(name)
	return name, err
}

// Tag returns a reference's tag, if it has one.
func Tag(text string) string {
	_, tag, _ := util.SplitImageName(text)
	return tag
}

// WithTag returns a reference with another tag, and without its digest.
func WithTag(text, tag string) string {
	name, _, _ := util.SplitImageName(text)
	return name + ":" + tag
}

// Check fails for text that is no image reference.
func Check(text string) error {
	_, err := parse(text)
	return err
}

func parse(text string) (reference.Named, error) {
	named, err := reference.ParseNormalizedNamed(text)
	if err != nil {
		return nil, fmt.Errorf("%q is not an image reference: %w", text, err)
	}
	return named, nil
}
