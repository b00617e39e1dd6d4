// Package host reads and changes a node whose root file system is mounted at some
// directory. Every path that it takes or returns is a path as the node sees it.
package host

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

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

// LocalLink is Local for a path whose last element is not to be followed, if it is a symlink.
func (h Host) LocalLink(hostPath string) string {
	dir := h.Local(path.Dir(hostPath))
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, path.Base(hostPath))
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

// OSRelease returns a field of /etc/os-release, if that is one plain word.
func (h Host) OSRelease(name string) string {
	match := regexp.MustCompile(`(?m)^` + name + `="?([\w.+-]+)"?$`).FindStringSubmatch(h.Text("/etc/os-release"))
	if match == nil {
		return ""
	}
	return match[1]
}
