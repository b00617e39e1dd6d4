package ociruntime

import (
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/makeself"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/payload"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/internal/ascend"
)

// Where the runtime's files go.
const (
	binary   = ascend.RuntimeDir + "/ascend-docker-runtime"
	Mounter  = ascend.RuntimeDir + "/ascend-docker-cli"
	BaseList = "/etc/ascend-docker-runtime.d/base.list"
	// HostPayload is looked in when the image has no runtime.
	HostPayload = "/opt/npu-setup/runtime"
)

type part struct {
	path     string
	mode     fs.FileMode
	optional bool
}

func (p part) name() string { return path.Base(p.path) }

// parts has the runtime itself last, so that it never runs without its helpers.
var parts = []part{
	{BaseList, 0o440, false},
	{ascend.RuntimeDir + "/ascend-docker-hook", 0o550, false},
	{Mounter, 0o550, false},
	{ascend.RuntimeDir + "/ascend-docker-destroy", 0o550, true},
	{binary, 0o550, false},
}

// ArchiveName matches the name of a release's archive.
var ArchiveName = regexp.MustCompile(`(?i)^ascend-docker-runtime.*\.run$`)

func isArchive(local string) bool {
	return ArchiveName.MatchString(filepath.Base(local)) && host.FitsArch(filepath.Base(local))
}

// IsPayload reports whether a file of an image may be, or be part of, the runtime.
func IsPayload(local string) bool {
	return isArchive(local) || slices.ContainsFunc(parts, func(p part) bool { return p.name() == filepath.Base(local) })
}

// Lacking names the files that the runtime needs and that are not among some names.
func Lacking(names []string) (lacking []string) {
	for _, p := range parts {
		if !p.optional && !slices.Contains(names, p.name()) {
			lacking = append(lacking, p.name())
		}
	}
	return lacking
}

// load returns the runtime's files by name from a local directory; nil if it has none.
func load(local string) (map[string][]byte, error) {
	found := payload.Find(local, IsPayload)
	archives := slices.DeleteFunc(slices.Clone(found), func(f string) bool { return !isArchive(f) })
	if len(archives) > 1 {
		return nil, fmt.Errorf("there is more than one runtime archive: %s", strings.Join(archives, ", "))
	}
	if len(archives) == 1 {
		data, err := readLimited(archives[0], makeself.MaxUnpacked)
		if err != nil {
			return nil, err
		}
		files, err := makeself.Read(data)
		if err != nil {
			return nil, fmt.Errorf("%s is refused: %w", filepath.Base(archives[0]), err)
		}
		return files, nil
	}
	main := slices.IndexFunc(found, func(f string) bool { return filepath.Base(f) == path.Base(binary) && host.FitsArch(f) })
	if main < 0 {
		return nil, nil
	}
	// What lies beside the runtime wins; an installed copy has base.list elsewhere.
	files := map[string][]byte{}
	for _, f := range found {
		name := filepath.Base(f)
		besideRuntime := filepath.Dir(f) == filepath.Dir(found[main])
		firstBaseList := name == path.Base(BaseList) && files[name] == nil
		if besideRuntime || firstBaseList {
			var err error
			if files[name], err = readLimited(f, makeself.MaxMember); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

func readLimited(local string, limit int64) ([]byte, error) {
	if info, err := os.Stat(local); err == nil && info.Size() > limit {
		return nil, fmt.Errorf("%s is larger than %d MiB", local, limit>>20)
	}
	return os.ReadFile(local)
}

// find returns a whole runtime that can run on the host, or nil if there is none.
func find(h host.Host, staged string) (map[string][]byte, error) {
	files, err := load(staged)
	if files == nil && err == nil && h.Exists(HostPayload) {
		if err := h.CheckPath(h.Real(HostPayload)); err != nil {
			return nil, fmt.Errorf("a runtime in %s cannot be trusted: %w", HostPayload, err)
		}
		files, err = load(h.Local(HostPayload))
	}
	if files == nil {
		return nil, err
	}
	if lacking := Lacking(slices.Collect(maps.Keys(files))); len(lacking) > 0 {
		return nil, fmt.Errorf("the runtime's files lack %s", lacking[0])
	}
	for _, p := range parts {
		if err := runnable(h, files[p.name()]); err != nil {
			return nil, fmt.Errorf("%s cannot run on this host: %w", p.name(), err)
		}
	}
	return files, nil
}

// runnable checks an ELF program's architecture and loader.
func runnable(h host.Host, data []byte) error {
	if !bytes.HasPrefix(data, []byte(elf.ELFMAG)) {
		return nil
	}
	program, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return err
	}
	if name := program.Machine.String(); host.Arch(name) == "" || !host.FitsArch(name) {
		return fmt.Errorf("it is built for %s", name)
	}
	for _, segment := range program.Progs {
		if segment.Type == elf.PT_INTERP {
			name, _ := io.ReadAll(segment.Open())
			if loader := string(bytes.TrimRight(name, "\x00")); !h.Exists(loader) {
				return fmt.Errorf("it needs %s", loader)
			}
		}
	}
	return nil
}

func refusedPath(err error) error {
	return step.Refusef("the Ascend runtime would refuse to start containers: %v; correct that on the host", err)
}

// checkPlaces applies the runtime's path check to the directories that it uses.
func checkPlaces(h host.Host) error {
	if err := cmp.Or(h.CheckPath(ascend.RuntimeDir), h.CheckPath(path.Dir(BaseList))); err != nil {
		return refusedPath(err)
	}
	if h.Real(ascend.RuntimeLogDir) != ascend.RuntimeLogDir {
		return refusedPath(errors.New("there is a symlink in " + ascend.RuntimeLogDir))
	}
	return nil
}

// checkEngine applies the runtime's path check to the runc that the runtime would call, and to the engine's bundles.
func checkEngine(h host.Host, searchPath, state string) error {
	runc := cmp.Or(h.Find("docker-runc", searchPath), h.Find("runc", searchPath))
	if runc == "" {
		return refusedPath(fmt.Errorf("there is no runc on containerd's PATH (%s)", searchPath))
	}
	if err := cmp.Or(h.CheckPath(h.Real(runc)), h.CheckPath(h.Real(state))); err != nil {
		return refusedPath(err)
	}
	return nil
}

// checkFiles makes sure that the host has whatever files lacks, and that the runtime accepts it.
func checkFiles(h host.Host, files map[string][]byte) error {
	for _, p := range parts {
		_, have := files[p.name()]
		if !have && !p.optional && !h.Exists(p.path) {
			return step.Waitf(
				"found no Ascend Docker Runtime for %s in the image of ociRuntime.initRuntimeImageSpec or in the host's %s",
				host.Machine(), HostPayload)
		}
		if !have || h.Real(p.path) != p.path {
			if err := h.CheckPath(p.path); err != nil {
				return refusedPath(err)
			}
		}
	}
	return nil
}

// effective returns what one of the runtime's files will hold once files are installed.
func effective(h host.Host, files map[string][]byte, hostPath string) []byte {
	data, have := files[path.Base(hostPath)]
	if !have {
		data, _ = readLimited(h.Local(hostPath), makeself.MaxMember) // checkFiles has reported one that is missing.
	}
	return data
}

// install puts the runtime's files in place.
func install(r *step.Run, files map[string][]byte) error {
	for _, p := range parts {
		if data, have := files[p.name()]; have {
			if err := r.Place(p.path, data, p.mode); err != nil {
				return err
			}
		}
	}
	return nil
}
