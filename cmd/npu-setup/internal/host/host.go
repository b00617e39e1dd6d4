// Package host reads and changes a node whose root file system is mounted at some
// directory. Every path that it takes or returns is a path as the node sees it.
package host

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/npu-render/npu-render/internal/host/hostfs"
)

// Host is a node.
type Host struct {
	Root string
	Log  *slog.Logger
	// Plan, if set, makes this a dry run: changes are described there and not made.
	Plan io.Writer
}

// DryRun reports whether changes are only described.
func (h Host) DryRun() bool { return h.Plan != nil }

// Change announces a change, such as "write /etc/x", and makes it. An error names the change.
func (h Host) Change(what string, do func() error) error {
	if h.DryRun() {
		fmt.Fprintln(h.Plan, "would", what)
		return nil
	}
	h.Log.Info(what)
	if err := do(); err != nil {
		return fmt.Errorf("could not %s: %w", what, err)
	}
	return nil
}

// Local returns where this process finds a host path, with symlinks followed as
// the host would follow them.
func (h Host) Local(hostPath string) string {
	local, err := hostfs.Resolve(h.Root, hostPath)
	if err != nil {
		return "" // A symlink loop leads to no file.
	}
	return local
}

// Real returns a host path without its symlinks.
func (h Host) Real(hostPath string) string {
	return path.Join("/", strings.TrimPrefix(h.Local(hostPath), strings.TrimSuffix(h.Root, "/")))
}

// Exists reports whether anything is at a path.
func (h Host) Exists(hostPath string) bool {
	_, err := os.Stat(h.Local(hostPath))
	return err == nil
}

// ReadFile reads a small regular file.
func (h Host) ReadFile(hostPath string) ([]byte, error) { return hostfs.ReadFile(h.Root, hostPath) }

// Text returns a small file's trimmed content, or "" if it cannot be read.
func (h Host) Text(hostPath string) string {
	data, _ := h.ReadFile(hostPath)
	return strings.TrimSpace(string(data))
}

// Glob lists the paths that match an absolute pattern, in order.
func (h Host) Glob(pattern string) []string {
	dir, last := path.Split(path.Clean(pattern))
	dirs := []string{dir}
	if strings.ContainsAny(dir, "*?[") {
		dirs = h.Glob(dir)
	}
	var matches []string
	for _, dir := range dirs {
		entries, _ := os.ReadDir(h.Local(dir))
		for _, entry := range entries {
			if ok, _ := path.Match(last, entry.Name()); ok {
				matches = append(matches, path.Join(dir, entry.Name()))
			}
		}
	}
	return matches
}

// Machine is the host's architecture, as uname spells it.
func Machine() string {
	if runtime.GOARCH == "arm64" {
		return "aarch64"
	}
	return "x86_64"
}

// Arch returns the Go name of the architecture that a file name mentions, or "".
func Arch(name string) string {
	name = strings.ToLower(name)
	switch {
	case strings.Contains(name, "aarch64"), strings.Contains(name, "arm64"):
		return "arm64"
	case strings.Contains(name, "x86"), strings.Contains(name, "amd64"):
		return "amd64"
	}
	return ""
}

// FitsArch reports whether a file name mentions this architecture, or none.
func FitsArch(name string) bool { return Arch(name) == "" || Arch(name) == runtime.GOARCH }

// WriteFile replaces a file in one step: after any failure or crash it has either
// its old content or the new. A symlink is written through.
func (h Host) WriteFile(hostPath string, data []byte, mode fs.FileMode) error {
	return WriteAtomically(h.Local(hostPath), bytes.NewReader(data), mode, nil)
}

// Rewrite is WriteFile for someone else's file, whose owner and mode stay.
func (h Host) Rewrite(hostPath string, data []byte) error {
	info, err := os.Stat(h.Local(hostPath))
	if err != nil {
		return h.WriteFile(hostPath, data, 0o644)
	}
	owner, _ := info.Sys().(*syscall.Stat_t)
	return WriteAtomically(h.Local(hostPath), bytes.NewReader(data), info.Mode().Perm(), owner)
}

// Remove deletes a file, if it is there.
func (h Host) Remove(hostPath string) error {
	local := h.Local(hostPath)
	if err := os.Remove(local); err != nil {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}
	return syncDir(filepath.Dir(local))
}

// WriteAtomically is WriteFile for a local path, and makes missing directories.
// The temporary name is fixed, so the next write clears what a crash has left.
// Two writers of one path take turns.
func WriteAtomically(local string, content io.Reader, mode fs.FileMode, owner *syscall.Stat_t) error {
	dir := filepath.Dir(local)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	file, unlock, err := createTemporary(filepath.Join(dir, "."+filepath.Base(local)+".npu-setup~"))
	if err != nil {
		return err
	}
	defer unlock()
	_, err = io.Copy(file, content)
	if err == nil && owner != nil {
		err = file.Chown(int(owner.Uid), int(owner.Gid))
	}
	err = errors.Join(err, file.Chmod(mode), file.Sync(), file.Close())
	if err == nil {
		err = os.Rename(file.Name(), local)
	}
	if err != nil {
		_ = os.Remove(file.Name())
		return err
	}
	return syncDir(dir)
}

func syncDir(local string) error {
	dir, err := os.Open(local)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
