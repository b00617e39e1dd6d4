package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/npu-render/npu-render/test/rig/testnode/loopback"
	"github.com/npu-render/npu-render/test/rig/testnode/wire"
)

// boot makes root the only file system that this process and its children can
// reach, and serves requests until standard input closes. Each of lent is
// TARGET=SOURCE: a file of the machine that the node gets read-only, or its control group.
func boot(root string, lent []string) error {
	if os.Getpid() != 1 {
		return errors.New("needs namespaces of its own")
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	mounts := []wire.Mount{{Source: root, Target: root}, {Source: os.DevNull, Target: root + os.DevNull}}
	for _, pair := range lent {
		target, source, _ := strings.Cut(pair, "=")
		mounts = append(mounts, wire.Mount{Source: source, Target: root + target, ReadOnly: target != wire.ControlGroups})
	}
	// The tree's own proc/sys covers the kernel's, so no sysctl can be written.
	mounts = append(mounts, wire.Mount{Source: root + "/proc/sys", Target: root + "/run/standin/sys"})
	for _, mount := range mounts {
		if err := bind(mount); err != nil {
			return err
		}
	}
	for _, step := range []func() error{
		func() error { return unix.Mount("proc", root+"/proc", "proc", 0, "") },
		func() error { return bind(wire.Mount{Source: root + "/run/standin/sys", Target: root + "/proc/sys"}) },
		func() error { return os.Chdir(root) },
		func() error { return unix.PivotRoot(".", ".") },
		func() error { return unix.Unmount(".", unix.MNT_DETACH) },
		func() error { return os.Chdir("/") },
		loopback.Raise,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	listener, err := net.Listen("unix", wire.Socket)
	if err != nil {
		return err
	}
	go (&manager{units: map[string]*process{}}).serve(listener)
	fmt.Println("up")
	_, err = io.Copy(io.Discard, os.Stdin)
	return err // The kernel ends every other process of the node.
}

func bind(mount wire.Mount) error {
	source, err := os.Stat(mount.Source)
	switch {
	case err != nil || exists(mount.Target):
	case source.IsDir():
		err = os.MkdirAll(mount.Target, 0o755)
	default:
		err = write(mount.Target, "")
	}
	if err == nil {
		err = unix.Mount(mount.Source, mount.Target, "", unix.MS_BIND|unix.MS_REC, "")
	}
	if err == nil && mount.ReadOnly {
		err = makeReadOnly(mount.Target)
	}
	if err != nil {
		return fmt.Errorf("mounting %s on %s: %w", mount.Source, mount.Target, err)
	}
	return nil
}

func makeReadOnly(target string) error {
	return unix.Mount("", target, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, "")
}

// enterContainer runs in a new mount namespace, and becomes the unit's command.
func enterContainer(encoded string) error {
	var unit wire.Unit
	if err := json.Unmarshal([]byte(encoded), &unit); err != nil {
		return err
	}
	mounts := []wire.Mount{{Source: unit.Root, Target: unit.Root}}
	for _, mount := range append([]wire.Mount{{Source: "/proc", Target: "/proc"}, {Source: os.DevNull, Target: os.DevNull}}, unit.Mounts...) {
		mount.Target = filepath.Join(unit.Root, mount.Target)
		mounts = append(mounts, mount)
	}
	for _, mount := range mounts {
		if err := bind(mount); err != nil {
			return err
		}
	}
	if unit.ReadOnlyRoot {
		if err := makeReadOnly(unit.Root); err != nil {
			return err
		}
	}
	if err := errors.Join(unix.Chroot(unit.Root), os.Chdir("/")); err != nil {
		return err
	}
	return syscall.Exec(unit.Argv[0], unit.Argv, unit.Env)
}
