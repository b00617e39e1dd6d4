package e2e

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"log"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// mirror is the site's registry, on loopback.
type mirror struct {
	t    *testing.T
	host string
}

func startMirror(t *testing.T) mirror {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	return mirror{t, server.Listener.Addr().String()}
}

// tag refuses any other registry, so that nothing leaves the machine.
func (m mirror) tag(reference string) name.Tag {
	m.t.Helper()
	tag, err := name.NewTag(reference, name.StrictValidation)
	if err != nil || tag.RegistryStr() != m.host {
		m.t.Fatalf("%s is not a tag in the mirror: %v", reference, err)
	}
	return tag
}

// fill does the copies that "npu-render images --format crane" lists. An image that is
// not on loopback is made up here.
func (m mirror) fill(copies string) {
	m.t.Helper()
	for line := range strings.Lines(copies) {
		from, to, _ := strings.Cut(strings.TrimSpace(line), " ")
		if strings.HasPrefix(from, "127.0.0.1:") {
			m.copy(from, to)
			continue
		}
		file := testnode.File{Name: "stands-in-for", Data: []byte(from)}
		if strings.Contains(from, "/ascend-docker-runtime:") {
			file = testnode.RuntimeArchive("7.3.0")
		}
		m.push(to, file)
	}
}

// copy copies an image for all its platforms.
func (m mirror) copy(from, to string) {
	m.t.Helper()
	source, err := name.ParseReference(from, name.StrictValidation)
	testtool.Must(m.t, err)
	index, err := remote.Index(source)
	testtool.Must(m.t, err)
	testtool.Must(m.t, remote.WriteIndex(m.tag(to), index))
}

// push makes an image of one executable file.
func (m mirror) push(reference string, file testnode.File) {
	m.t.Helper()
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	testtool.Must(m.t, archive.WriteHeader(&tar.Header{Name: file.Name, Mode: 0o755, Size: int64(len(file.Data))}))
	_, err := archive.Write(file.Data)
	testtool.Must(m.t, errors.Join(err, archive.Close()))
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"}})
	testtool.Must(m.t, err)
	image, err = mutate.AppendLayers(image, static.NewLayer(packed.Bytes(), types.DockerUncompressedLayer))
	testtool.Must(m.t, err)
	testtool.Must(m.t, remote.Write(m.tag(reference), image))
}
