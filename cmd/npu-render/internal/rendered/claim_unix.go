//go:build unix

package rendered

import (
	"errors"
	"syscall"
)

// claim keeps other renders out of the directory until release or the end of the
// process. On a file system that cannot lock a directory it keeps nobody out.
func (d directory) claim() (release func(), err error) {
	self, err := d.Open(".")
	if err != nil {
		return nil, err
	}
	release = func() { _ = self.Close() }
	if err := syscall.Flock(int(self.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		release()
		return nil, errors.New("another npu-render is writing to it")
	}
	return release, nil
}
