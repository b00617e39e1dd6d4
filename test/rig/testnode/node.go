// Package testnode runs the real npu-setup, and a real containerd, on a node of
// a test's own: a host tree that is the root of private mount, network and PID
// namespaces, from which nothing else on the machine can be reached.
//
// The service manager, the account and package tools, Huawei's packages and
// npu-smi are stand-ins. A node needs root; without it the test skips,
// or fails where CI=true.
//
//	n := testnode.Start(t)
//	n.Cards(node.Chip910B, 8)
//	n.InstallDriver("24.1.0")
//	n.Put("/tmp/driver_pkg", testnode.Package{Version: "25.3.RC1"}.Zip())
//	pod := n.RunPod(daemonSet.Spec.Template.Spec, nil)
//	n.Await(node.Driver, node.StepUpgradePending)
//	pod.Annotate(node.AnnotationApprovedDriver, "25.3.RC1")
package testnode

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/test/rig/hosttree"
	"github.com/npu-render/npu-render/test/rig/testnode/wire"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// Node is a running node. Through the embedded tree a test reads and writes its files.
type Node struct {
	*hosttree.Host

	t      testing.TB
	serial atomic.Int64
}

// hostPrograms are the names under which a node has the stand-in program.
const hostPrograms = "systemctl systemd-run env sync getent groupadd useradd usermod apt-get dpkg runc " +
	"gcc make lspci ifconfig which update-rc.d chattr lsattr ps rev udevadm"

// Start boots a node with a service manager and the driver's build prerequisites,
// but no NPUs, driver or engine. It ends, with all its processes, when the test does.
func Start(t testing.TB) *Node { return start(t, nil) }

func start(t testing.TB, lent []string) *Node {
	t.Helper()
	testtool.RequireRoot(t)
	// t.TempDir would make the paths of the node's sockets too long for the kernel.
	root, err := os.MkdirTemp("", "node")
	testtool.Must(t, errors.Join(err, os.Chmod(root, 0o755)))
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	n := &Node{Host: hosttree.At(t, root), t: t}
	n.Program(wire.Program, []byte(testtool.ReadFile(t, testtool.RigProgram(t, "testnode/standin"))))
	for _, name := range strings.Fields(hostPrograms) {
		n.Symlink("/usr/bin/"+name, wire.Program)
	}
	n.Symlink("/usr/local/sbin/npu-smi", wire.Program).
		File("/etc/os-release", "ID=ubuntu\n").
		File("/proc/sys/kernel/osrelease", wire.Kernel+"\n").
		File("/lib/modules/"+wire.Kernel+"/build/Makefile", "").
		File(wire.Calls, "")
	for _, dir := range []string{"/run/systemd/system", "/etc/systemd/system/multi-user.target.wants", "/var/log/units", "/tmp"} {
		testtool.Must(n.t, os.MkdirAll(n.Path(dir), 0o755))
	}

	command := exec.Command(n.Path(wire.Program), append([]string{"init", n.Root}, lent...)...)
	command.Env = []string{}
	command.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWNET | syscall.CLONE_NEWPID | syscall.CLONE_NEWIPC | syscall.CLONE_NEWUTS,
	}
	input, err := command.StdinPipe()
	testtool.Must(n.t, err)
	output, err := command.StdoutPipe()
	testtool.Must(n.t, err)
	command.Stderr = command.Stdout
	if err := command.Start(); err != nil {
		testtool.Unavailable(t, fmt.Errorf("this machine gives no namespaces: %w", err))
	}
	t.Cleanup(func() {
		_ = input.Close()
		_ = command.Wait()
		if t.Failed() {
			n.dumpLogs()
		}
	})
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != "up\n" {
		testtool.Unavailable(t, errors.New("the test node did not boot: "+line))
	}
	return n
}

func (n *Node) dumpLogs() {
	logs, _ := filepath.Glob(n.Path("/var/log/units/*"))
	podLogs, _ := filepath.Glob(n.Path("/var/log/pods/*/*"))
	for _, log := range slices.Concat(logs, podLogs, []string{n.Path(wire.Calls)}) {
		text, _ := os.ReadFile(log)
		n.t.Logf("%s:\n%s", filepath.Base(log), text[max(0, len(text)-3000):])
	}
}

func (n *Node) call(request wire.Request) wire.Reply {
	n.t.Helper()
	reply, err := wire.Call(n.Root, request)
	testtool.Must(n.t, err)
	return reply
}

func (n *Node) control(op wire.Op, unit string) {
	n.t.Helper()
	n.call(wire.Request{Op: op, Unit: wire.Unit{Name: unit}})
}

func (n *Node) name(prefix string) string { return fmt.Sprintf("%s-%d", prefix, n.serial.Add(1)) }

// Program writes an executable file.
func (n *Node) Program(hostPath string, content []byte) {
	n.t.Helper()
	testtool.Must(n.t, os.MkdirAll(filepath.Dir(n.Path(hostPath)), 0o755))
	// A child forked by another test would inherit the open file, and keep it from being run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	testtool.Must(n.t, os.WriteFile(n.Path(hostPath), content, 0o755))
}

// Put writes files into a directory of the node.
func (n *Node) Put(dir string, files ...File) {
	n.t.Helper()
	for _, file := range files {
		n.File(path.Join(dir, file.Name), string(file.Data))
	}
}

// Read returns a file of the node, or "" if there is none.
func (n *Node) Read(hostPath string) string {
	n.t.Helper()
	text, err := os.ReadFile(n.Path(hostPath))
	if !errors.Is(err, os.ErrNotExist) {
		testtool.Must(n.t, err)
	}
	return string(text)
}

// Delete removes a file or directory of the node.
func (n *Node) Delete(hostPath string) {
	n.t.Helper()
	testtool.Must(n.t, os.RemoveAll(n.Path(hostPath)))
}

// Calls lists, in order, the commands with the given prefixes that were run to
// change the node, such as "systemctl restart containerd" or "driver 25.3.RC1 --full --quiet".
func (n *Node) Calls(prefixes ...string) []string {
	n.t.Helper()
	var calls []string
	for line := range strings.Lines(n.Read(wire.Calls)) {
		for _, prefix := range prefixes {
			if strings.HasPrefix(line, prefix) {
				calls = append(calls, strings.TrimSpace(line))
			}
		}
	}
	return calls
}

// Eventually waits for a condition.
func (n *Node) Eventually(what string, holds func() bool) {
	n.t.Helper()
	testtool.Must(n.t, testtool.PollFor(context.Background(), testtool.Patience, 20*time.Millisecond, func() error {
		if !holds() {
			return errors.New(what)
		}
		return nil
	}))
}

// Step returns a step's entry in the node's record.
func (n *Node) Step(component node.Component) hostrecord.Step {
	n.t.Helper()
	record, err := hostrecord.Read(n.Root)
	testtool.Must(n.t, err)
	return record.Steps[component]
}

// Await waits until the record shows a step in a state.
func (n *Node) Await(component node.Component, state node.StepState) (step hostrecord.Step) {
	n.t.Helper()
	n.Eventually(fmt.Sprintf("%s to be %s", component, state), func() bool {
		step = n.Step(component)
		return step.State == state
	})
	return step
}

// NewBoot gives the node a new boot id. Its processes keep running.
func (n *Node) NewBoot() { n.BootID(n.name("boot")) }
