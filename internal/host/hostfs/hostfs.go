// Package hostfs reads a host's files from a container that has them under a
// root directory, where an absolute symlink would otherwise lead out of the host.
package hostfs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	securejoin "github.com/cyphar/filepath-securejoin"
)

// MaxFileSize is the most that ReadFile reads.
const MaxFileSize = 1 << 20

// Resolve follows the symlinks in hostPath as the host would, and returns the
// result as a path under root. The path need not exist, nor be readable.
func Resolve(root, hostPath string) (string, error) {
	root, err := filepath.Abs(root) // securejoin refuses a root with "..".
	if err != nil {
		return "", err
	}
	resolved, err := securejoin.SecureJoinVFS(root, hostPath, visibleLinks{})
	if errors.Is(err, syscall.ELOOP) {
		return "", &fs.PathError{Op: "resolve", Path: hostPath, Err: syscall.ELOOP}
	}
	return resolved, err
}

// visibleLinks takes what it may not look at for no link. Whoever opens the path
// then meets the real error.
type visibleLinks struct{}

func (visibleLinks) Readlink(name string) (string, error) { return os.Readlink(name) }

func (visibleLinks) Lstat(name string) (fs.FileInfo, error) {
	info, err := os.Lstat(name)
	if err != nil {
		return nil, fs.ErrNotExist
	}
	return info, nil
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
