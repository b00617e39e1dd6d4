package nodevm

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/npu-render/npu-render/test/rig/engineer"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// needs pairs each program with what brings it.
var needs = [][2]string{
	{"qemu-system-x86_64", "Debian's qemu-system-x86"}, {"mmdebstrap", "Debian's mmdebstrap"}, {"mke2fs", "Debian's e2fsprogs"},
	{"dpkg-deb", "Debian's dpkg"}, {"ip", "Debian's iproute2"}, {"ssh", "Debian's openssh-client"},
	{"kubelet", "make test-node"}, {"kube-apiserver", "make test-node"}, {"kubectl", "make test-node"},
}

func checkNeeds() error {
	var problems []error
	if runtime.GOARCH != "amd64" {
		problems = append(problems, errors.New("the node runs this machine's programs, so it needs an amd64 machine"))
	}
	if os.Geteuid() != 0 {
		problems = append(problems, errors.New("the node's network and disk need root"))
	}
	if _, err := os.Stat("/dev/net/tun"); err != nil {
		problems = append(problems, fmt.Errorf("the node's network needs a tap device: %w", err))
	}
	for _, need := range needs {
		if _, err := testtool.Find(need[0]); err != nil {
			problems = append(problems, fmt.Errorf("%s is not installed; it comes with %s", need[0], need[1]))
		}
	}
	return errors.Join(problems...)
}

// builtPath returns a path among what is built for the nodes.
func builtPath(elem ...string) string {
	root, _ := testtool.FindRoot() // build has reported the error.
	return filepath.Join(append([]string{root, "bin", "node"}, elem...)...)
}

// Dist is the directory with the project's archive and images, which the nodes run.
func Dist() string { return builtPath("dist") }

// build makes what all nodes share, and returns the Debian root.
var build = sync.OnceValues(func() (string, error) {
	root, err := testtool.FindRoot()
	if err := errors.Join(err, checkNeeds()); err != nil {
		return "", err
	}
	debian, err := debianRoot(cmp.Or(os.Getenv("TOOLS"), filepath.Join(root, ".tools")), os.Stderr)
	if err != nil {
		return "", err
	}
	if err := errors.Join(os.MkdirAll(builtPath("tmp"), 0o755), os.MkdirAll(builtPath("logs"), 0o755)); err != nil {
		return "", err
	}
	standIns := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", builtPath(),
		"./test/rig/testnode/standin", "./test/rig/nodevm/deviceplugin", "./test/rig/nodevm/ociruntime")
	standIns.Dir, standIns.Env = root, append(os.Environ(), "CGO_ENABLED=0")
	if output, err := standIns.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the stand-ins: %w\n%s", err, output)
	}
	return debian, engineer.BuildPackages(Dist())
})
