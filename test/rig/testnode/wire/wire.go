// Package wire is what a test and the stand-in programs of its node say to each other.
package wire

import (
	"encoding/json"
	"errors"
	"net"
	"path/filepath"
)

// Paths on a test node.
const (
	// Program is the one stand-in program. It acts on the name it is called by.
	Program = "/usr/lib/standin"
	// Socket is where the node's init listens.
	Socket = "/run/systemd/private"
	// Calls lists the commands that changed the node, one a line.
	Calls = "/run/standin/calls"
	// Pause, while it exists, holds a driver installer or the Ascend runtime in the middle of its work.
	Pause = "/run/standin/pause"
	// PauseRestart, while it exists, holds systemctl restart before it has stopped the unit.
	PauseRestart = "/run/standin/pause-restart"
	// SMIFails, while it exists, makes npu-smi fail.
	SMIFails = "/run/standin/npu-smi-fails"
	// RebootFails, while it exists, makes systemctl reboot fail.
	RebootFails = "/run/standin/reboot-fails"
	// Unsynced lists the files that an installer has written since the last sync. A power cut empties them.
	Unsynced = "/run/standin/unsynced"
	// DaemonPID holds the id of the process that an installer has left in the background.
	DaemonPID = "/run/standin/daemon.pid"
	// ControlGroups is where a node with an engine has a control group of its own.
	ControlGroups = "/sys/fs/cgroup"
	// RuntimeLog has a line for each call of the Ascend runtime.
	RuntimeLog = "/var/log/ascend-docker-runtime/runtime-run.log"
	// K3sVersion holds the version that k3s prints.
	K3sVersion = "/run/standin/k3s-version"
	// Directory holds the files passwd and group of a directory service, such as LDAP.
	Directory = "/run/standin/directory"
	// Kernel is the release of the node's kernel.
	Kernel = "5.10.0-test"
)

// Op is a request's verb.
type Op string

// What init can do.
const (
	Start    Op = "start"
	Restart  Op = "restart"
	Stop     Op = "stop"
	Crash    Op = "crash" // SIGKILL, after which the unit's restart policy applies
	Show     Op = "show"
	Bind     Op = "bind"
	Tmpfs    Op = "tmpfs"
	Unmount  Op = "unmount"
	Fill     Op = "fill"
	KillAt   Op = "kill-at"
	ServeTLS Op = "serve-tls"
	CutAt    Op = "cut-at" // KillAt for every unit at once; with no Count, now
	Boot     Op = "boot"
)

// Request asks init for one operation.
type Request struct {
	Op    Op
	Unit  Unit
	Mount Mount
	// Count is the size in bytes for Tmpfs, and the log line for KillAt and CutAt.
	Count int
}

// Reply describes the request's unit.
type Reply struct {
	Error  string
	Active bool
	// Loaded is true for a unit that is installed, or that still has a process.
	Loaded    bool
	PID, Exit int
	KillMode  string
	// URL and Certificate answer ServeTLS.
	URL, Certificate string
}

// Unit is a service or a container.
type Unit struct {
	Name      string
	Argv, Env []string
	Log       string
	KillMode  string
	// Socket, if set, must accept a connection before the unit counts as started.
	Socket         string
	RestartOnCrash bool
	// Transient units end with the boot. KeepsChildren is KillMode=process for one.
	Transient, KeepsChildren bool
	// Counted units' log lines count towards KillAt.
	Counted bool

	// Root, if set, makes the unit a container with these mounts.
	Root                  string
	Mounts                []Mount
	HostPID, ReadOnlyRoot bool
}

// Mount is a bind mount.
type Mount struct {
	Source, Target string
	ReadOnly       bool
}

// Installer follows the first line of a stand-in driver or firmware package.
type Installer struct {
	Firmware, Reboot, Fails, FailsLate, Damaged, Daemon, NoStatus bool
	Version                                                       string
}

// Supervisor is a distribution's way of starting containerd.
type Supervisor struct {
	// Kind is k3s, k0s or microk8s.
	Kind string
	// Base is the distribution's own configuration; Output is what it generates.
	Base, Output string
	Argv         []string
	// NoBaseTemplate is a k3s whose templates cannot call Base.
	NoBaseTemplate bool
}

// Call sends one request to the init of the node at root.
func Call(root string, request Request) (Reply, error) {
	conn, err := net.Dial("unix", filepath.Join(root, Socket))
	if err != nil {
		return Reply{}, err
	}
	defer func() { _ = conn.Close() }()
	if err := json.NewEncoder(conn).Encode(request); err != nil {
		return Reply{}, err
	}
	var reply Reply
	if err := json.NewDecoder(conn).Decode(&reply); err != nil {
		return Reply{}, err
	}
	if reply.Error != "" {
		return reply, errors.New(reply.Error)
	}
	return reply, nil
}

// DriverFiles is what an installed driver consists of. Its devices are plain files.
func DriverFiles(prefix, version string) map[string]string {
	return map[string]string{
		"/etc/ascend_install.info":                 "Driver_Install_Path_Param=" + prefix + "\nDriver_Install_Status=complete\n",
		"/etc/ld.so.conf.d/ascend_driver_so.conf":  prefix + "/driver/lib64/driver\n",
		prefix + "/driver/version.info":            "Version=" + version + "\npackage_version=" + version + "\n",
		prefix + "/driver/lib64/driver/libdcmi.so": "",
		prefix + "/driver/script/uninstall.sh":     "#!" + Program + " uninstaller\n",
		"/usr/local/dcmi/libdcmi.so":               "",
		"/dev/davinci_manager":                     "",
		"/dev/hisi_hdc":                            "",
		"/dev/devmm_svm":                           "",
		"/dev/davinci0":                            "",
	}
}
