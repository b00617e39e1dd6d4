// Package loopback brings up the one interface of a new network namespace.
package loopback

import (
	"errors"

	"golang.org/x/sys/unix"
)

// Raise acts on the namespace of the calling thread.
func Raise() error {
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return errors.Join(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request), unix.Close(socket))
}
