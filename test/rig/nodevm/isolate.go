package nodevm

import (
	"flag"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

// debianVariable tells an isolated test where the Debian root is. No other process has it.
const debianVariable = "NODEVM_DEBIAN"

// Isolate runs the body of a top-level test in a process with network, mount and PID namespaces of its own. Nothing outside can be
// reached from there, and its temporary files are in memory. However the run ends, the kernel removes every process, address and file.
// Such tests run in parallel.
func Isolate(t *testing.T, body func(*testing.T)) {
	if os.Getenv(debianVariable) != "" {
		prepareNamespaces(t)
		body(t)
		return
	}
	t.Parallel()
	debian, err := build()
	testtool.Must(t, err)
	pattern := "^" + t.Name() + "$"
	if _, subtests, found := strings.Cut(flag.Lookup("test.run").Value.String(), "/"); found {
		pattern += "/" + subtests
	}
	self, err := os.Executable()
	testtool.Must(t, err)
	cmd := exec.Command(self, "-test.v", "-test.run="+pattern)
	cmd.Env = append(os.Environ(), debianVariable+"="+debian, "TMPDIR="+builtPath("tmp"), "GOTMPDIR=", "NO_PROXY=*", "no_proxy=*")
	cmd.Stdout = t.Output()
	cmd.Stderr = cmd.Stdout
	testtool.Must(t, runInNamespaces(cmd, syscall.CLONE_NEWNS|syscall.CLONE_NEWNET))
}

// runInNamespaces runs cmd as the first process of a PID namespace, which ends when cmd or this process does.
// It gets private namespaces of the kinds in others too.
func runInNamespaces(cmd *exec.Cmd, others uintptr) error {
	// The kernel sends the death signal when the parent thread ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID, Unshareflags: others, Pdeathsig: syscall.SIGKILL}
	return cmd.Run()
}

// outerPID is the isolated process's id as the rest of the machine sees it.
var outerPID string

// prepareNamespaces gives the new namespaces their temporary directory and their network.
func prepareNamespaces(t *testing.T) {
	if os.Getpid() != 1 {
		t.Fatalf("%s is for the suite's own use; unset it", debianVariable)
	}
	var err error
	outerPID, err = os.Readlink("/proc/self")
	testtool.Must(t, err)
	testtool.Must(t, syscall.Mount("proc", "/proc", "proc", 0, ""))
	testtool.Must(t, syscall.Mount("tmpfs", os.TempDir(), "tmpfs", 0, "mode=700"))
	for _, args := range []string{
		"link set lo up", "tuntap add " + tap + " mode tap", "address add " + gateway + "/24 dev " + tap, "link set " + tap + " up",
		"route add " + podNetwork + " via " + address,
	} {
		run(t, "ip", strings.Fields(args)...)
	}
}

func run(t *testing.T, program string, args ...string) {
	t.Helper()
	cmd := exec.Command(program, args...)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}
