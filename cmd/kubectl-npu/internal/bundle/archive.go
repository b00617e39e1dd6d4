package bundle

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/encode"
)

// archive redacts everything that goes into it. It may be used concurrently.
type archive struct {
	mu      sync.Mutex
	zip     *gzip.Writer
	tar     *tar.Writer
	files   int
	missing []string
	// err is the first failure to write.
	err error
}

func newArchive(out io.Writer) *archive {
	zip := gzip.NewWriter(out)
	return &archive{zip: zip, tar: tar.NewWriter(zip)}
}

// miss notes a part as missing if err is set, and says whether it was.
func (a *archive) miss(name string, err error) bool {
	if err != nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.missing = append(a.missing, name+": "+words.Line(err.Error()))
	}
	return err != nil
}

// text adds a file, unless reading its content failed.
func (a *archive) text(name, content string, readErr error) {
	if !a.miss(name, readErr) {
		a.add(name, []byte(redactText(content)))
	}
}

// yaml adds a value of any type, unless reading it failed.
func (a *archive) yaml(name string, value any, readErr error) {
	if a.miss(name, readErr) {
		return
	}
	var decoded any
	content, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(content, &decoded)
	}
	if err == nil {
		content, err = encode.YAML(redact(decoded))
	}
	if !a.miss(name, err) {
		a.add(name, content)
	}
}

func (a *archive) add(name string, content []byte) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.err != nil {
		return
	}
	a.files++
	header := &tar.Header{Name: "npu-bundle/" + name, Mode: 0o644, Size: int64(len(content)), ModTime: time.Now().Truncate(time.Second)}
	if a.err = a.tar.WriteHeader(header); a.err == nil {
		_, a.err = a.tar.Write(content)
	}
}

func (a *archive) close() error {
	slices.Sort(a.missing)
	if len(a.missing) > 0 {
		a.text("missing.txt", strings.Join(a.missing, "\n")+"\n", nil)
	}
	if a.err != nil {
		return a.err
	}
	return errors.Join(a.tar.Close(), a.zip.Close())
}
