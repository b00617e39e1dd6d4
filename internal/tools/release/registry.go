package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// login is that of "docker login" or "podman login".
var login = remote.WithAuthFromKeychain(authn.DefaultKeychain)

// push uploads the images, and prints their digests. They are those of the archives that "make image" writes.
func (r release) push(registry string) error {
	if err := r.checkRegistry(registry); err != nil {
		return err
	}
	for _, spec := range images() {
		p, err := r.prepare(spec, registry)
		if err != nil {
			return err
		}
		if err := p.push(); err != nil {
			return err
		}
	}
	return nil
}

func (r release) tagOf(spec image, registry string) (name.Tag, error) {
	if registry == "" {
		return name.Tag{}, errors.New("name a registry, as in REGISTRY=registry.example.com/npu")
	}
	// Strict, so that a mistyped registry never means Docker Hub.
	tag, err := name.NewTag(strings.TrimSuffix(registry, "/")+"/"+spec.name+":"+r.version, name.StrictValidation)
	if err != nil || strings.Contains(registry, "//") {
		return tag, fmt.Errorf("REGISTRY must be a host name with an optional path in lower case, as in registry.example.com/npu, and is %q",
			registry)
	}
	return tag, nil
}

// checkRegistry finds a wrong address or a missing login before the minutes of compiling.
func (r release) checkRegistry(registry string) error {
	tag, err := r.tagOf(agentImage(), registry)
	if err != nil {
		return err
	}
	if err := remote.CheckPushPermission(tag, authn.DefaultKeychain, remote.DefaultTransport); err != nil {
		return fmt.Errorf("cannot push to %s; check REGISTRY, and log in with docker login or podman login: %w", tag.Context(), err)
	}
	return nil
}

func (r release) prepare(spec image, registry string) (pushable, error) {
	tag, err := r.tagOf(spec, registry)
	if err != nil {
		return pushable{}, err
	}
	index, err := r.index(spec, r.build)
	if err != nil {
		return pushable{}, err
	}
	digest, err := index.Digest()
	return pushable{spec: spec, tag: tag, index: index, pinned: tag.String() + "@" + digest.String()}, err
}

// refuseToMoveTag protects the clusters that run an earlier build of this version: a registry may delete an image that has lost its tag.
func (p pushable) refuseToMoveTag() error {
	// Registries differ in how they say that they lack an image. Any other trouble fails the push too.
	earlier, _ := remote.Head(p.tag, login)
	if earlier == nil || strings.HasSuffix(p.pinned, "@"+earlier.Digest.String()) {
		return nil
	}
	return fmt.Errorf("nothing was pushed, because %s is another build already (%s), which clusters may be using; give a new VERSION",
		p.tag, earlier.Digest)
}

func (p pushable) push() error {
	if err := remote.WriteIndex(p.tag, p.index, login); err != nil {
		return fmt.Errorf("push %s: %w", p.tag, err)
	}
	fmt.Println(p.pinned)
	return nil
}
