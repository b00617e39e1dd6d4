package testnode

import (
	"os"

	"github.com/npu-render/npu-render/test/rig/testnode/wire"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// Hold starts a process of that name, which keeps /dev/davinci_manager open until released.
func (n *Node) Hold(program string) (release func()) {
	n.t.Helper()
	name := n.name("holder")
	link := "/run/standin/" + name + "/" + program
	n.Symlink(link, wire.Program)
	unit := wire.Unit{Name: name, Argv: []string{link, "/dev/davinci_manager"}, Log: "/var/log/units/" + name}
	n.call(wire.Request{Op: wire.Start, Unit: unit})
	n.Eventually(program+" to open the device", func() bool { return n.Read(unit.Log) == "holding\n" })
	return func() { n.control(wire.Stop, name) }
}

// PauseInstaller holds the driver's installer in the middle of its work until resumed.
func (n *Node) PauseInstaller() (resume func()) { return n.flag(wire.Pause) }

// PauseRuntime holds the Ascend runtime before it starts a container that it has created, until resumed.
func (n *Node) PauseRuntime() (resume func()) { return n.flag(wire.Pause) }

// PauseRestarts holds systemctl restart until resumed.
func (n *Node) PauseRestarts() (resume func()) { return n.flag(wire.PauseRestart) }

// BreakSMI makes npu-smi fail until mended.
func (n *Node) BreakSMI() (mend func()) { return n.flag(wire.SMIFails) }

// BreakReboot makes systemctl reboot fail until mended.
func (n *Node) BreakReboot() (mend func()) { return n.flag(wire.RebootFails) }

// flag makes a file whose presence a stand-in acts on.
func (n *Node) flag(path string) (remove func()) {
	n.t.Helper()
	n.File(path, "")
	return func() { n.Delete(path) }
}

// ReadOnly makes a directory read-only for the node's processes. Pods see this,
// and its undoing, only if they start afterwards.
func (n *Node) ReadOnly(dir string) (undo func()) {
	return n.mount(wire.Request{Op: wire.Bind, Mount: wire.Mount{Source: dir, Target: dir, ReadOnly: true}})
}

// SmallDisk covers a directory with an empty file system of that many bytes. Pods
// see this, and its undoing, only if they start afterwards; the test never does.
func (n *Node) SmallDisk(dir string, size int) (undo func()) {
	testtool.Must(n.t, os.MkdirAll(n.Path(dir), 0o755))
	return n.mount(wire.Request{Op: wire.Tmpfs, Mount: wire.Mount{Target: dir}, Count: size})
}

// FullDisk leaves a file's directory with that file and no room for more.
func (n *Node) FullDisk(file, dir string) (undo func()) {
	n.t.Helper()
	kept := "/run/standin/" + n.name("kept")
	n.call(wire.Request{Op: wire.Bind, Mount: wire.Mount{Source: file, Target: kept}})
	n.call(wire.Request{Op: wire.Tmpfs, Mount: wire.Mount{Target: dir}, Count: 1})
	n.call(wire.Request{Op: wire.Bind, Mount: wire.Mount{Source: kept, Target: file}})
	n.call(wire.Request{Op: wire.Fill, Mount: wire.Mount{Target: dir}})
	return func() { n.call(wire.Request{Op: wire.Unmount, Mount: wire.Mount{Target: dir}}) }
}

func (n *Node) mount(request wire.Request) (undo func()) {
	n.t.Helper()
	n.call(request)
	return func() { n.call(wire.Request{Op: wire.Unmount, Mount: request.Mount}) }
}

// KillAtLine sends SIGKILL, for good, to the main container or host job that
// writes that many log lines from now, before it can write another. Calls then
// lists "killed UNIT". Line 0 calls it off.
func (n *Node) KillAtLine(line int) { n.call(wire.Request{Op: wire.KillAt, Count: line}) }

// CutPowerAtLine is KillAtLine for every process of the node, which then starts none until Boot.
// What an installer has written since the last sync is lost. Line 0 is now.
func (n *Node) CutPowerAtLine(line int) { n.call(wire.Request{Op: wire.CutAt, Count: line}) }

// Boot starts a node whose power was cut: its engine, if that will start, and the
// units that multi-user.target wants. It starts no pod.
func (n *Node) Boot() {
	n.t.Helper()
	n.NewBoot()
	n.call(wire.Request{Op: wire.Boot})
}

// HasProcesses reports whether a transient service has a process, be it only one that it has left behind.
func (n *Node) HasProcesses(unit string) bool {
	return n.call(wire.Request{Op: wire.Show, Unit: wire.Unit{Name: unit}}).Loaded
}

// StopUnit kills a service for good, with all its processes.
func (n *Node) StopUnit(name string) { n.control(wire.Stop, name) }

// CrashUnit kills a service, and leaves the rest to its restart policy.
func (n *Node) CrashUnit(name string) { n.control(wire.Crash, name) }

// RestartUnit restarts a service, as an administrator would.
func (n *Node) RestartUnit(name string) { n.control(wire.Restart, name) }

// Serve serves a directory of the node over HTTPS, on the node's own loopback.
// The node does not trust the certificate unless the test installs it.
func (n *Node) Serve(dir string) (url, certificate string) {
	reply := n.call(wire.Request{Op: wire.ServeTLS, Mount: wire.Mount{Source: dir}})
	return reply.URL, reply.Certificate
}
