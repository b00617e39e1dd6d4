package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	conf "github.com/npu-render/npu-render/cmd/npu-setup/internal/containerdconf"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
)

// file is a configuration file without our edits.
type file struct {
	path string
	// onDisk is the content with them; nil if there is no such file.
	onDisk []byte
	text   string
}

// read gives a missing file the text of a new one that starts with firstLine.
func read(h host.Host, hostPath, firstLine string) (file, error) {
	data, err := h.ReadFile(hostPath)
	if errors.Is(err, fs.ErrNotExist) {
		return file{path: hostPath, text: conf.New(firstLine)}, nil
	}
	if err != nil {
		return file{}, err
	}
	text, err := conf.Strip(string(data))
	if err != nil {
		return file{}, fmt.Errorf("%s: %w", hostPath, err)
	}
	return file{path: hostPath, onDisk: data, text: text}, nil
}

func (f file) marked() bool { return conf.Marked(string(f.onDisk)) }

// table is only for files that load has parsed before.
func (f file) table() conf.Table {
	table, _ := conf.Parse(f.text)
	return table
}

func versionLine(version int) string { return fmt.Sprintf("version = %d", version) }

// load reads the main file and its imports, in the order in which containerd does.
func (e *Engine) load() ([]file, error) {
	version := 3
	if e.isVersion1() {
		version = 2
	}
	var files []file
	for pending := []string{e.config}; len(pending) > 0; pending = pending[1:] {
		if slices.ContainsFunc(files, func(f file) bool { return f.path == pending[0] }) {
			continue
		}
		f, err := read(e.host, pending[0], versionLine(version))
		if err != nil {
			return nil, err
		}
		if f.onDisk == nil && f.path != stockConfig {
			return nil, fmt.Errorf("containerd's configuration needs %s, which does not exist, so containerd might not start again", f.path)
		}
		table, err := conf.Parse(f.text)
		if err != nil {
			return nil, fmt.Errorf("%s is not valid TOML, so containerd might not start again: %w", f.path, err)
		}
		if v := table.Version(1); v > conf.NewestVersion {
			return nil, step.Refusef(
				"%s has configuration version %d, and this release knows 1 to %d; "+
					"install and register the runtime by hand, and set ociRuntime.managed: false",
				f.path, v, conf.NewestVersion)
		}
		files = append(files, f)
		for _, pattern := range table.List("imports") {
			if !path.IsAbs(pattern) {
				pattern = path.Join(path.Dir(f.path), pattern)
			}
			if strings.Contains(pattern, "*") {
				pending = append(pending, e.host.Glob(pattern)...)
			} else {
				pending = append(pending, path.Clean(pattern))
			}
		}
	}
	return files, nil
}

// dump is a whole configuration as the host's containerd understands it.
type dump struct{ conf.Table }

func (d dump) section() conf.Table { return d.Table.Table(conf.Section(max(2, d.Version(2)))...) }

func (d dump) handler(name string) conf.Table { return d.section().Table(conf.KeyHandlers, name) }

func (d dump) defaultName() string { return d.section().Text(conf.KeyDefault) }

// disablesCRI knows the plugin by its name in each configuration version.
func (d dump) disablesCRI() bool {
	return slices.ContainsFunc(d.List("disabled_plugins"), func(name string) bool {
		return name == conf.Section(1)[1] || name == conf.Section(2)[1] || name == conf.Section(3)[1]
	})
}

// dumpOf has containerd read files as if they were its configuration. They reach
// it through memory, so nothing is written, even in a dry run or on a full disk.
func (e *Engine) dumpOf(ctx context.Context, files []file) (dump, error) {
	names := make([]string, len(files))
	for i := range files {
		names[i] = fmt.Sprintf("/proc/self/fd/%d", 3+i)
	}
	var open []*os.File
	defer func() {
		for _, f := range open {
			_ = f.Close()
		}
	}()
	for i, f := range files {
		var imports []string
		if i == 0 {
			imports = names[1:]
		}
		text, err := conf.WithImports(f.text, imports)
		if err != nil {
			return dump{}, err
		}
		fd, err := unix.MemfdCreate("candidate", unix.MFD_CLOEXEC)
		if err != nil {
			return dump{}, err
		}
		open = append(open, os.NewFile(uintptr(fd), f.path))
		if _, err := open[i].WriteString(text); err != nil {
			return dump{}, err
		}
	}
	return e.dump(ctx, names[0], open)
}

func (e *Engine) dump(ctx context.Context, config string, open []*os.File) (dump, error) {
	output, err := e.host.Run(ctx, host.Command{
		Argv:    []string{e.program, "--config", config, "config", e.dumpVerb()},
		Name:    "containerd",
		Env:     []string{"LD_LIBRARY_PATH=" + e.process.Getenv("LD_LIBRARY_PATH")},
		Files:   open,
		Timeout: time.Minute,
	})
	if err != nil {
		return dump{}, err
	}
	table, err := conf.Parse(output)
	return dump{table}, err
}
