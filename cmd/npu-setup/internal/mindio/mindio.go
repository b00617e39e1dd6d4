// Package mindio puts MindIO's wheels where jobs mount them from. It never deletes
// one, because a running job may be using it.
package mindio

import (
	"archive/zip"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/payload"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
)

// hostPackages holds offline packages, which win over the image's.
const hostPackages = "/opt/openFuyao/mindio"

const maxWheel = 512 << 20

// Product is MindIO TFT or ACP.
type Product struct {
	Component node.Component
	// Word is in the name of each of its wheels.
	Word string
	dir  string
}

// Products holds both, by the name of their subcommand.
var Products = map[string]Product{
	"tft": {node.MindIOTFT, "ttp", "/opt/tft-whl-package"},
	"acp": {node.MindIOACP, "acp", "/opt/acp-whl-package"},
}

// Settings says which wheels the host should have.
type Settings struct {
	Product
	// Payload is the image's directory of wheels.
	Payload string
	// Version, if set, must be the wheels' own.
	Version string
}

// Pass places the wheels.
func (s Settings) Pass(_ context.Context, r *step.Run) (step.Outcome, error) {
	r.Entry.Version = s.Version
	var wheels map[string][]byte
	for _, source := range []string{r.Local(hostPackages), s.Payload} {
		var err error
		if wheels, err = s.collect(source); err != nil {
			return step.Outcome{}, err
		}
		if len(wheels) > 0 {
			break
		}
	}
	names := slices.Sorted(maps.Keys(wheels))
	for _, name := range names {
		if err := r.Place(path.Join(s.dir, name), wheels[name], 0o644); err != nil {
			return step.Outcome{}, err
		}
	}
	if len(names) == 0 {
		for _, placed := range payload.Find(r.Local(s.dir), s.Wants) {
			names = append(names, filepath.Base(placed))
		}
	}
	if len(names) == 0 {
		return step.Outcome{}, step.Waitf("found no %s wheel of %s for %s in the image's %s or the host's %s; put one in either",
			s.Word, cmp.Or(s.Version, "any version"), host.Machine(), s.Payload, hostPackages)
	}
	return step.Ready("%s has %s", s.dir, strings.Join(names, ", ")), nil
}

// Wants reports whether a file is one of the wheels. It goes by the name: DISTRIBUTION-VERSION-TAGS.whl.
func (s Settings) Wants(file string) bool {
	name := strings.ToLower(path.Base(file))
	fields := strings.Split(name, "-")
	isWheel := strings.HasSuffix(name, ".whl") && !strings.HasPrefix(name, ".") && len(fields) > 2
	if !isWheel {
		return false
	}
	// A wheel spells 7.2.RC1 as 7.2rc1.
	normal := strings.NewReplacer(".rc", "rc", "v", "").Replace
	versionFits := s.Version == "" || normal(fields[1]) == normal(strings.ToLower(s.Version))
	return strings.Contains(fields[0], s.Word) && versionFits && host.FitsArch(name)
}

// collect reads the wanted wheels in a local directory and in its zip archives.
func (s Settings) collect(dir string) (map[string][]byte, error) {
	wheels := map[string][]byte{}
	for _, file := range payload.Find(dir, func(file string) bool { return s.Wants(file) || payload.IsZip(file) }) {
		var err error
		if payload.IsZip(file) {
			err = s.collectZip(wheels, file)
		} else {
			err = add(wheels, filepath.Base(file), func() (io.ReadCloser, error) { return os.Open(file) })
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w; replace or delete it", filepath.Base(file), err)
		}
	}
	return wheels, nil
}

func (s Settings) collectZip(wheels map[string][]byte, file string) error {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return err
	}
	defer func() { _ = archive.Close() }()
	for _, member := range archive.File {
		if s.Wants(member.Name) && member.Mode().IsRegular() {
			if err := add(wheels, path.Base(member.Name), member.Open); err != nil {
				return err
			}
		}
	}
	return nil
}

func add(wheels map[string][]byte, name string, open func() (io.ReadCloser, error)) error {
	reader, err := open()
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }()
	wheels[name], err = io.ReadAll(io.LimitReader(reader, maxWheel+1))
	if len(wheels[name]) > maxWheel {
		return fmt.Errorf("%s is larger than %d MiB", name, maxWheel>>20)
	}
	return err
}
