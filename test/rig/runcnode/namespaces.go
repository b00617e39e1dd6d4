package runcnode

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/npu-render/npu-render/test/rig/testnode/wire"
)

// openNamespaces finds the node's first process, which listens on its socket, and opens that one's namespaces.
func (n *Node) openNamespaces() error {
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	if err := unix.Connect(socket, &unix.SockaddrUnix{Name: n.Path(wire.Socket)}); err != nil {
		return err
	}
	first, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return err
	}
	if n.mounts, err = os.Open(fmt.Sprintf("/proc/%d/ns/mnt", first.Pid)); err != nil {
		return err
	}
	n.t.Cleanup(func() { _ = n.mounts.Close() })
	network, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", first.Pid))
	if err != nil {
		return err
	}
	n.Network = &Network{namespace: network}
	n.t.Cleanup(n.Network.Close)
	return nil
}

// onOwnThread calls do on a thread that ends with the call, so do may change its namespaces.
func onOwnThread(do func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == os.Getpid() {
			// The main thread never ends, and /proc/self shows its namespaces. While it is locked here, do gets another.
			defer runtime.UnlockOSThread()
			result <- onOwnThread(do)
			return
		}
		result <- do()
	}()
	return <-result
}

// inside calls do on a thread that has joined a namespace.
func inside(namespace *os.File, do func() error) error {
	return onOwnThread(func() error {
		if err := unix.Unshare(unix.CLONE_FS); err != nil {
			return err
		}
		if err := unix.Setns(int(namespace.Fd()), 0); err != nil {
			return err
		}
		return do()
	})
}

// Inside calls do with the node's files and mounts in place of this machine's.
func (n *Node) Inside(do func() error) error { return inside(n.mounts, do) }

// Mount shows a directory of this machine to the node alone.
func (n *Node) Mount(dir, target string) error {
	if err := os.MkdirAll(n.Path(target), 0o755); err != nil {
		return err
	}
	return n.bind(dir, target)
}

func (n *Node) bind(source, target string) error {
	tree, err := unix.OpenTree(unix.AT_FDCWD, source, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
	if err == nil {
		err = errors.Join(
			unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Propagation: unix.MS_PRIVATE}),
			n.Inside(func() error { return unix.MoveMount(tree, "", unix.AT_FDCWD, target, unix.MOVE_MOUNT_F_EMPTY_PATH) }),
			unix.Close(tree))
	}
	if err != nil {
		return fmt.Errorf("mount %s on the node's %s: %w", source, target, err)
	}
	return nil
}
