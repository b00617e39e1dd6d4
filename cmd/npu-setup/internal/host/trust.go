package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"syscall"
)

// RootOnly says why a file could have been changed by someone other than root, if it could.
func RootOnly(info fs.FileInfo) error {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Uid != 0 {
		return fmt.Errorf("belongs to user %d, not to root", stat.Uid)
	}
	return ownerOnly(info)
}

func ownerOnly(info fs.FileInfo) error {
	if info.Mode()&0o022 != 0 {
		return fmt.Errorf("may be written by its group or by others (mode %04o)", info.Mode().Perm())
	}
	return nil
}

var plainPath = regexp.MustCompile(`^[A-Za-z0-9_./~-]+$`)

// CheckPath applies the check that Ascend Docker Runtime makes of its own files,
// of runc and of their parents, to as much of a path as exists.
func (h Host) CheckPath(hostPath string) error {
	return h.checkWithParents(hostPath, func(info fs.FileInfo) error {
		if info.Mode()&(fs.ModeSetuid|fs.ModeSetgid) != 0 {
			return errors.New("is setuid or setgid")
		}
		return RootOnly(info)
	})
}

// CheckMountSource applies the runtime's check of what it mounts into a container, which may have any owner.
func (h Host) CheckMountSource(hostPath string) error { return h.checkWithParents(hostPath, ownerOnly) }

func (h Host) checkWithParents(hostPath string, check func(fs.FileInfo) error) error {
	if !plainPath.MatchString(hostPath) {
		return fmt.Errorf("%s has a character other than letters, digits and -_./~", hostPath)
	}
	if hostPath != "/" {
		if err := h.checkWithParents(path.Dir(hostPath), check); err != nil {
			return err
		}
	}
	info, err := os.Lstat(filepath.Join(h.Root, hostPath))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Mode()&fs.ModeSymlink != 0:
		return fmt.Errorf("%s is a symlink", hostPath)
	}
	if err := check(info); err != nil {
		return fmt.Errorf("%s %w", hostPath, err)
	}
	return nil
}
