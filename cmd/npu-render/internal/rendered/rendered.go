// Package rendered writes, checks and reads a rendered directory: one file an
// object, a kustomization that lists them, and a lock file that records which
// files are ours. Other files in the directory are left alone.
package rendered

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const kustomizationName = "kustomization.yaml"

// Folder is the name of a rendered directory that lies beside its policy.
const Folder = "rendered"

// File is one object's manifest.
type File struct {
	// Path is relative to the directory, with forward slashes.
	Path string
	Data []byte
}

// Is reports whether dir is a rendered directory.
func Is(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, LockName))
	return err == nil
}

// Read returns the manifests that the lock file of dir lists, sorted by path, as
// they are on disk: hand edits included. A missing file is an error.
func Read(dir string) ([]File, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	files, err := directory{root}.manifests()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return files, nil
}

// directory is an open rendered directory. No path can lead out of it.
type directory struct{ *os.Root }

func (d directory) manifests() ([]File, error) {
	if d.has(journalName) {
		return nil, errInterrupted
	}
	data, err := d.read(LockName)
	if err != nil {
		return nil, err
	}
	locked, err := parseLock(data, false)
	if err != nil {
		return nil, err
	}
	var files []File
	for _, path := range locked.paths() {
		if path == kustomizationName {
			continue
		}
		data, err := d.read(path)
		if err != nil {
			return nil, err
		}
		files = append(files, File{path, data})
	}
	return files, nil
}

func (d directory) has(path string) bool {
	_, err := d.Lstat(path)
	return err == nil
}

// read returns a regular file that is reached through no symbolic link.
func (d directory) read(path string) ([]byte, error) {
	parts := strings.Split(path, "/")
	for i := range parts {
		step := strings.Join(parts[:i+1], "/")
		switch info, err := d.Lstat(step); {
		case errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
		case err != nil:
			return nil, err
		case info.Mode()&fs.ModeSymlink != 0:
			return nil, fmt.Errorf("%s is a symbolic link, which is never followed; remove it", step)
		case step == path && !info.Mode().IsRegular():
			return nil, fmt.Errorf("%s is not a regular file; move it away", step)
		case step != path && !info.IsDir():
			return nil, fmt.Errorf("%s is not a directory; move it away", step)
		}
	}
	return d.ReadFile(path)
}

// hashOf returns the hash of a file, or "" if there is none.
func (d directory) hashOf(path string) (string, error) {
	data, err := d.read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return hash(data), err
}
