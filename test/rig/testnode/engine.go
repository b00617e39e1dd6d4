package testnode

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path"
	"regexp"
	"testing"

	"github.com/npu-render/npu-render/test/rig/testnode/wire"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// Release names a real containerd program on PATH.
type Release string

// The releases. Containerd1 is Debian's; Containerd2 is built from the module in
// the containerd2 directory.
const (
	Containerd1 Release = "containerd"
	Containerd2 Release = "containerd2"
)

// Engine says how a node runs containerd. The zero value is the stock set-up.
type Engine struct {
	Release Release
	// Program, Socket and Unit default to those of the stock package.
	Program, Socket, Unit string
	// Config is passed as --config, if set.
	Config string
	// KillMode defaults to process.
	KillMode string
	// Files are written before the daemon starts, by path.
	Files map[string]string
	// Distribution, if set, is k3s, k0s or microk8s: a stand-in for it generates
	// the file Generated from Base and the user's files, and runs containerd.
	Distribution, Base, Generated string
}

// Endpoint is the engine's CRI endpoint, as a kubelet names it.
func (e Engine) Endpoint() string {
	return "unix://" + e.socket()
}

func (e Engine) socket() string { return cmp.Or(e.Socket, "/run/containerd/containerd.sock") }

// StartWithEngine is Start, with a real containerd running as a service.
func StartWithEngine(t testing.TB, engine Engine) *Node {
	t.Helper()
	source := testtool.Require(t, string(cmp.Or(engine.Release, Containerd1)))
	program := cmp.Or(engine.Program, "/usr/bin/containerd")
	lent := []string{program + "=" + source}
	libraries, _ := exec.CommandContext(context.Background(), "ldd", source).Output() // It fails for a static program.
	for _, library := range regexp.MustCompile(`/\S+`).FindAllString(string(libraries), -1) {
		lent = append(lent, library+"="+library)
	}
	n := start(t, lent)
	for file, text := range engine.Files {
		n.File(file, text)
	}
	n.must(os.MkdirAll(n.Path(path.Dir(engine.socket())), 0o755))

	argv := []string{program, "--address", engine.socket()}
	if engine.Config != "" {
		argv = append(argv, "--config", engine.Config)
	}
	if engine.Distribution != "" {
		encoded, err := json.Marshal(wire.Supervisor{Kind: engine.Distribution, Base: engine.Base, Output: engine.Generated, Argv: argv})
		n.must(err)
		argv = []string{wire.Program, "supervise", string(encoded)}
	}
	name := cmp.Or(engine.Unit, "containerd")
	n.call(wire.Request{Op: wire.Start, Unit: wire.Unit{
		Name: name, Argv: argv, Env: []string{"PATH=/usr/local/bin:/usr/bin"}, Log: "/var/log/units/" + name,
		KillMode: cmp.Or(engine.KillMode, "process"), Socket: engine.socket(),
	}})
	return n
}
