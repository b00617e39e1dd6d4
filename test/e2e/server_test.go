package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testnode/wire"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const (
	engineSocket = "/run/containerd/containerd.sock"
	engineConfig = "/etc/containerd/config.toml"
	// The native snapshotter works on any file system.
	stockConfig = `version = 2
[plugins."io.containerd.grpc.v1.cri".containerd]
  snapshotter = "native"
  [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
    runtime_type = "io.containerd.runc.v2"
`
)

// server is a test node that can run containers: it has ctr, runc and a control
// group of its own, and can reach some of the test's ports.
type server struct {
	*testnode.Node
	t *testing.T
	// init is the first process of the node, as this machine numbers it.
	init int
	cri  *grpc.ClientConn
}

// startServer boots a server that can reach these loopback addresses, and no other.
func startServer(t *testing.T, addresses ...string) *server {
	group := newControlGroup(t) // First, so that it is removed after the node's processes are gone.
	// The second file makes /var/lib open to all, before containerd makes it for root alone.
	files := map[string]string{engineConfig: stockConfig, "/var/lib/misc/empty": ""}
	s := &server{Node: testnode.StartWithEngine(t, testnode.Engine{Files: files}), t: t}
	s.findInit()
	s.install("ctr")
	s.install("runc")
	s.mount(group, "/sys/fs/cgroup")
	for _, address := range addresses {
		s.forward(address)
	}
	var err error
	s.cri, err = grpc.NewClient("unix://"+s.Path(engineSocket), grpc.WithTransportCredentials(insecure.NewCredentials()))
	must(t, err)
	t.Cleanup(func() { _ = s.cri.Close() })
	return s
}

// newControlGroup makes a group below the test's own, so that runc needs no other.
func newControlGroup(t *testing.T) string {
	mounts, mountsErr := os.ReadFile("/proc/self/mounts")
	groups, groupsErr := os.ReadFile("/proc/self/cgroup")
	must(t, errors.Join(mountsErr, groupsErr))
	top, own := regexp.MustCompile(`(\S+) cgroup2 `).FindSubmatch(mounts), regexp.MustCompile(`(?m)^0::(.*)`).FindSubmatch(groups)
	if top == nil || own == nil {
		testtool.Unavailable(t, errors.New("the containers need cgroup2 to be mounted"))
	}
	group, err := os.MkdirTemp(filepath.Join(string(top[1]), string(own[1])), "npu-e2e-")
	if err != nil {
		testtool.Unavailable(t, fmt.Errorf("the containers need a control group, and root to make it: %w", err))
	}
	t.Cleanup(func() {
		left, _ := filepath.Glob(group + "/*/cgroup.procs") // The pattern is sound.
		for _, file := range append(left, group+"/cgroup.procs") {
			if err := os.Remove(filepath.Dir(file)); err != nil {
				t.Error(err)
			}
		}
	})
	return group
}

func (s *server) findInit() {
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	must(s.t, err)
	must(s.t, unix.Connect(socket, &unix.SockaddrUnix{Name: s.Path(wire.Socket)}))
	peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	must(s.t, errors.Join(err, unix.Close(socket)))
	s.init = int(peer.Pid)
}

// install copies one of this machine's programs to /usr/sbin, with the libraries that the node lacks.
func (s *server) install(program string) {
	source := testtool.Require(s.t, program)
	copies := map[string]string{"/usr/sbin/" + program: source}
	libraries, _ := exec.Command("ldd", source).Output() // It fails for a static program.
	for _, library := range regexp.MustCompile(`/\S+`).FindAllString(string(libraries), -1) {
		copies[library] = library
	}
	for to, from := range copies {
		if _, err := os.Stat(s.Path(to)); err != nil {
			content, err := os.ReadFile(from)
			must(s.t, err)
			s.Program(to, content)
		}
	}
}

// inside calls do on a thread that has joined one of the node's namespaces, and ends with the call.
func (s *server) inside(namespace string, do func() error) error {
	file, err := os.Open("/proc/" + strconv.Itoa(s.init) + "/ns/" + namespace)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		err := unix.Unshare(unix.CLONE_FS)
		if err == nil {
			err = unix.Setns(int(file.Fd()), 0)
		}
		if err == nil {
			err = do()
		}
		result <- err
	}()
	return <-result
}

// mount shows a directory of this machine to the node alone.
func (s *server) mount(dir, target string) {
	must(s.t, os.MkdirAll(s.Path(target), 0o755))
	tree, err := unix.OpenTree(unix.AT_FDCWD, dir, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
	must(s.t, err)
	must(s.t, errors.Join(
		unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Propagation: unix.MS_PRIVATE}),
		s.inside("mnt", func() error { return unix.MoveMount(tree, "", unix.AT_FDCWD, target, unix.MOVE_MOUNT_F_EMPTY_PATH) }),
		unix.Close(tree)))
}

// dial connects to an address on the node's loopback.
func (s *server) dial(ctx context.Context, network, address string) (conn net.Conn, err error) {
	err = s.inside("net", func() (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, network, address)
		return err
	})
	return conn, err
}

// forward makes an address of this machine's loopback answer on the node's.
func (s *server) forward(address string) {
	var listener net.Listener
	must(s.t, s.inside("net", func() (err error) {
		listener, err = net.Listen("tcp", address)
		return err
	}))
	s.t.Cleanup(func() { _ = listener.Close() })
	relay := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // Either end may hang up.
		_ = to.Close()
	}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			if far, err := net.Dial("tcp", address); err != nil {
				_ = near.Close()
			} else {
				go relay(near, far)
				go relay(far, near)
			}
		}
	}()
}
