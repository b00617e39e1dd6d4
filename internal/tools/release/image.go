package main

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"io"
	"os"
	"path"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// image is one of the project's images. None has a base image or a shell.
type image struct {
	name, description string
	// programs are paths in the image. The first is the entry point.
	programs []string
	files    []file
}

func images() []image { return []image{agentImage(), rendererImage()} }

// users has "nobody", as whom kustomize and kpt run a container function, by name.
var users = []file{
	{"etc/", 0o755, nil},
	{"etc/group", 0o644, []byte("root:x:0:\nnonroot:x:65532:\nnobody:x:65534:\n")},
	{"etc/passwd", 0o644, []byte("root:x:0:0::/:/sbin/nologin\n" +
		"nonroot:x:65532:65532::/tmp:/sbin/nologin\nnobody:x:65534:65534::/tmp:/sbin/nologin\n")},
	{"tmp/", 0o1777, nil},
}

func agentImage() image {
	return image{
		name: "npu-agent", description: "The node agent and the host installer for Ascend NPUs",
		programs: nodePrograms,
		// npu-setup downloads driver packages.
		files: slices.Concat(users, []file{
			{"etc/ssl/", 0o755, nil}, {"etc/ssl/certs/", 0o755, nil}, {"etc/ssl/certs/ca-certificates.crt", 0o644, certificates()},
		}),
	}
}

// rendererImage has one layer, from which the CI jobs in overlays/ci unpack the program.
func rendererImage() image {
	return image{
		name: "npu-render", description: "Renders an NPUClusterPolicy: a KRM function and an Argo CD plugin",
		programs: []string{"usr/local/bin/npu-render"},
		files:    slices.Concat(users, []file{{"usr/", 0o755, nil}, {"usr/local/", 0o755, nil}, {"usr/local/bin/", 0o755, nil}}),
	}
}

// certificates returns Mozilla's root certificates as the Go project publishes
// them, less those with a constraint that a PEM file cannot express.
func certificates() []byte {
	var all []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			all = append(all, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return all
}

// images writes each image as an OCI archive.
func (r release) images() error {
	for _, spec := range images() {
		index, err := r.index(spec, r.build)
		if err != nil {
			return err
		}
		if err := r.publishImage(spec, index, "localhost/"+spec.name); err != nil {
			return err
		}
	}
	return nil
}

func (r release) publishImage(spec image, index v1.ImageIndex, repository string) error {
	archive, err := asOCIArchive(index, repository, r.version)
	if err != nil {
		return err
	}
	return r.publish(fmt.Sprintf("%s_%s_oci.tar", spec.name, r.version), archive)
}

// index returns an image for each Linux platform.
func (r release) index(spec image, build func(string, platform) ([]byte, error)) (v1.ImageIndex, error) {
	var all []mutate.IndexAddendum
	for _, p := range r.platforms {
		if p.os != "linux" {
			continue
		}
		files := slices.Clone(spec.files)
		for _, program := range spec.programs {
			data, err := build(path.Base(program), p)
			if err != nil {
				return nil, err
			}
			files = append(files, file{program, 0o755, data})
		}
		img, err := r.assemble(spec, p, files)
		if err != nil {
			return nil, fmt.Errorf("assemble %s: %w", spec.name, err)
		}
		entry := v1.Descriptor{Platform: &v1.Platform{OS: p.os, Architecture: p.arch}}
		all = append(all, mutate.IndexAddendum{Add: noArtifact{img}, Descriptor: entry})
	}
	return mutate.AppendManifests(empty.Index, all...), nil
}

// noArtifact keeps artifactType out of an index's entry. skopeo 1.9 drops that field, and so could not copy the index with its digest.
type noArtifact struct{ v1.Image }

func (noArtifact) ArtifactType() (string, error) { return "", nil }

func (r release) assemble(spec image, p platform, files []file) (v1.Image, error) {
	compressed, err := asTarGz(files)
	if err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(compressed)), nil
	}, tarball.WithMediaType(types.OCILayer))
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err = mutate.ConfigFile(base, &v1.ConfigFile{
		OS: p.os, Architecture: p.arch, Created: v1.Time{Time: epoch}, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{"/" + spec.programs[0]},
			User:       "65532:65532",
			Env:        []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
			Labels: map[string]string{
				"org.opencontainers.image.title":       spec.name,
				"org.opencontainers.image.description": spec.description,
				"org.opencontainers.image.version":     r.version,
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.Append(base, mutate.Addendum{Layer: layer, History: v1.History{Created: v1.Time{Time: epoch}}})
}

func asOCIArchive(index v1.ImageIndex, repository, tag string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "oci-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	oci, err := layout.Write(dir, empty.Index)
	if err != nil {
		return nil, err
	}
	// containerd names an imported image after the first; other tools go by the second.
	if err := oci.AppendIndex(index, layout.WithAnnotations(map[string]string{
		"io.containerd.image.name":          repository + ":" + tag,
		"org.opencontainers.image.ref.name": tag,
	})); err != nil {
		return nil, err
	}
	files, err := readTree(dir, ".")
	if err != nil {
		return nil, err
	}
	return asTar(files)
}
