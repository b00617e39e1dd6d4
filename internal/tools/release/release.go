package main

import (
	"fmt"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// pushable is an image that is built, and its place in the registry.
type pushable struct {
	spec  image
	tag   name.Tag
	index v1.ImageIndex
	// pinned is the tag with the digest.
	pinned string
}

// all pushes the images, and then writes the files, so that no archive names an image that
// the registry lacks. After a failure, running it again completes the release.
func (r release) all(registry, downloadURL string) error {
	if err := r.checkDownloadURL(downloadURL); err != nil {
		return err
	}
	if err := r.checkRegistry(registry); err != nil {
		return err
	}
	// An image's digest is known once it is built, and only the programs after it can hold it.
	agent, err := r.prepare(agentImage(), registry)
	if err != nil {
		return err
	}
	r.agent = agent.pinned
	renderer, err := r.prepare(rendererImage(), registry)
	if err != nil {
		return err
	}
	r.renderer = renderer.pinned

	both := []pushable{agent, renderer}
	for _, p := range both {
		if err := p.refuseToMoveTag(); err != nil {
			return err
		}
	}
	for _, p := range both {
		if err := p.push(); err != nil {
			return err
		}
	}
	return r.writeFiles(both, downloadURL)
}

func (r release) writeFiles(pushed []pushable, downloadURL string) error {
	if err := r.dist(); err != nil {
		return err
	}
	for _, p := range pushed {
		if err := r.publishImage(p.spec, p.index, p.tag.Context().Name()); err != nil {
			return err
		}
	}
	if err := r.sbom(pushed); err != nil {
		return fmt.Errorf("list the release's modules: %w", err)
	}
	if downloadURL == "" {
		return nil
	}
	return r.krew(downloadURL)
}
