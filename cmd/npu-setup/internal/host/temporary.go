package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// createTemporary creates a file under a name that other writers use too. The name is
// the caller's until it calls unlock. A file that a dead writer has left is replaced.
func createTemporary(name string) (file *os.File, unlock func(), err error) {
	for {
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			if err := clearTemporary(name); err != nil {
				return nil, nil, err
			}
			continue
		}
		if err != nil {
			return nil, nil, err
		}
		// The lock has a descriptor of its own: a program that is open for writing cannot be run.
		lock, err := lockName(name)
		if err == nil && hasName(file, name) {
			return file, func() { _ = lock.Close() }, nil
		}
		_, _ = file.Close(), lock.Close()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
		// Another writer took the file for a dead one's, before it was locked.
	}
}

// clearTemporary waits for the file's writer, and deletes the file if that has left it behind.
func clearTemporary(name string) error {
	lock, err := lockName(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%w; delete that file", err)
	}
	defer func() { _ = lock.Close() }()
	if !hasName(lock, name) {
		return nil
	}
	return os.Remove(name)
}

// lockName waits for the lock of the file that has that name now. Closing the result unlocks it.
func lockName(name string) (*os.File, error) {
	lock, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// hasName reports whether an open file still has that name.
func hasName(file *os.File, name string) bool {
	open, openErr := file.Stat()
	named, namedErr := os.Lstat(name)
	return openErr == nil && namedErr == nil && os.SameFile(open, named)
}
