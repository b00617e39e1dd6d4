package host

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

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
