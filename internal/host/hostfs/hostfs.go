// Package hostfs reads a host's files from a container that has them under a
// root directory, where an absolute symlink would otherwise lead out of the host.
package hostfs

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
)

// MaxFileSize is the most that ReadFile reads.
const MaxFileSize = 1 << 20

// maxLinks is Linux's own limit.
const maxLinks = 40

// Resolve follows the symlinks in hostPath as the host would, and returns the
// result as a path under root. The path need not exist.
func Resolve(root, hostPath string) (string, error) {
	resolved, rest := "/", hostPath
	for links := 0; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		next := path.Join(resolved, part)
		target, err := os.Readlink(filepath.Join(root, next))
		if err != nil || next == "/" {
			resolved = next // Not a link. Whoever opens the path meets any other error.
			continue
		}
		if links++; links > maxLinks {
			return "", &fs.PathError{Op: "resolve", Path: hostPath, Err: syscall.ELOOP}
		}
		if path.IsAbs(target) {
			resolved = "/"
		}
		rest = target + "/" + rest
	}
	return filepath.Join(root, resolved), nil
}

// ReadFile reads a regular file of the host, of at most MaxFileSize bytes.
func ReadFile(root, hostPath string) ([]byte, error) {
	resolved, err := Resolve(root, hostPath)
	if err != nil {
		return nil, err
	}
	// Opening a pipe would block, and opening a device can have effects.
	if info, err := os.Stat(resolved); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", hostPath)
	}
	file, err := os.Open(resolved)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("%s is larger than %d bytes", hostPath, MaxFileSize)
	}
	return data, nil
}
