// Package payload finds vendor files in an image or a directory, whose layout is
// not relied on.
package payload

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
)

// Find lists the regular files under a local directory whose paths match, in order.
// It leaves out the directories in skip, symlinks, and whatever cannot be read.
func Find(dir string, match func(path string) bool, skip ...string) []string {
	var found []string
	if dir == "" {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && slices.Contains(skip, path):
			return fs.SkipDir
		case entry.Type().IsRegular() && match(path):
			found = append(found, path)
		}
		return nil
	})
	return found
}

// Stage copies the matching files of an image to the same paths under a directory,
// and returns them. to is in the volume that the pod's containers share.
func Stage(image, to string, match func(path string) bool) ([]string, error) {
	skip := []string{to}
	for _, name := range []string{"proc", "sys", "dev", "host", "mnt"} {
		skip = append(skip, filepath.Join(image, name))
	}
	found := Find(image, match, skip...)
	for _, path := range found {
		relative, err := filepath.Rel(image, path)
		if err != nil {
			return nil, err
		}
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		err = host.WriteAtomically(filepath.Join(to, relative), file, 0o644, nil)
		_ = file.Close()
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// IsZip goes by a file's name.
func IsZip(name string) bool { return strings.EqualFold(filepath.Ext(name), ".zip") }
