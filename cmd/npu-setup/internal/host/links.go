package host

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// LocalLink is Local for a path whose last element is not to be followed, if it is a symlink.
func (h Host) LocalLink(hostPath string) string {
	dir := h.Local(path.Dir(hostPath))
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, path.Base(hostPath))
}

// RemoveTree deletes a file or a whole directory, if it is there. Of a symlink it deletes only the link.
func (h Host) RemoveTree(hostPath string) error {
	local := h.LocalLink(hostPath)
	if _, err := os.Lstat(local); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := os.RemoveAll(local); err != nil {
		return err
	}
	return syncDir(filepath.Dir(local))
}
