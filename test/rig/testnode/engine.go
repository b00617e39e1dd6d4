package testnode

import (
	"cmp"
	"encoding/json"
	"os"
	"path"
	"slices"
	"strings"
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

// Releases returns these two, and the programs that the variable MORE_CONTAINERDS names.
// Their names start with containerd1 or containerd2, as in containerd1.7.
func Releases() []Release {
	releases := []Release{Containerd1, Containerd2}
	for name := range strings.FieldsSeq(os.Getenv("MORE_CONTAINERDS")) {
		releases = append(releases, Release(name))
	}
	return releases
}

// IsVersion1 reports whether the release is a 1.x.
func (r Release) IsVersion1() bool { return !strings.HasPrefix(string(r), string(Containerd2)) }

// shim names the program that is the release's containerd-shim-runc-v2. Debian's serves all but the newest.
func (r Release) shim() string {
	if r == Containerd2 {
		return "shim2"
	}
	return "containerd-shim-runc-v2"
}

// Engine says how a node runs containerd. The zero value is the stock set-up.
type Engine struct {
	Release Release
	// Program, Socket and Unit default to those of the stock package.
	Program, Socket, Unit string
	// Config is passed as --config, if set.
	Config string
	// State is passed as --state, if set.
	State string
	// KillMode defaults to process.
	KillMode string
	// Files are written before the daemon starts, by path.
	Files map[string]string
	// Distribution, if set, is k3s, k0s or microk8s: a stand-in for it generates
	// the file Generated from Base and the user's files, and runs containerd.
	Distribution, Base, Generated string
	K3s                           K3s
}

// K3s describes the release and the settings of k3s.
type K3s struct {
	// Version defaults to that of a recent release.
	Version string
	// NoBaseTemplate is true of old releases. LogFile puts one more process between the unit and containerd.
	NoBaseTemplate, LogFile bool
}

// Endpoint is the engine's CRI endpoint, as a kubelet names it.
func (e Engine) Endpoint() string {
	return "unix://" + e.socket()
}

func (e Engine) socket() string { return cmp.Or(e.Socket, "/run/containerd/containerd.sock") }

// StartWithEngine is Start, with a real containerd running as a service. It can run containers, through
// a real shim and runc. Those cannot use SystemdCgroup, as the node has no real systemd.
func StartWithEngine(t testing.TB, engine Engine) *Node {
	t.Helper()
	const runc = "/usr/lib/runc"
	program := cmp.Or(engine.Program, "/usr/bin/containerd")
	lent := slices.Concat(
		lend(t, string(cmp.Or(engine.Release, Containerd1)), program),
		lend(t, engine.Release.shim(), "/usr/bin/containerd-shim-runc-v2"),
		lend(t, "runc", runc),
		// The group is made first, so that it is removed after the node's processes are gone.
		[]string{wire.ControlGroups + "=" + newControlGroup(t)},
	)
	slices.Sort(lent)
	n := start(t, slices.Compact(lent))
	n.Delete("/usr/bin/runc")
	n.Symlink("/usr/bin/runc", runc)
	for file, text := range engine.Files {
		n.File(file, text)
	}
	testtool.Must(n.t, os.MkdirAll(n.Path(path.Dir(engine.socket())), 0o755))

	argv := []string{program, "--address", engine.socket()}
	if engine.Config != "" {
		argv = append(argv, "--config", engine.Config)
	}
	if engine.State != "" {
		argv = append(argv, "--state", engine.State)
	}
	if engine.Distribution != "" {
		argv = n.supervisor(engine, argv)
	}
	name := cmp.Or(engine.Unit, "containerd")
	n.call(wire.Request{Op: wire.Start, Unit: wire.Unit{
		Name: name, Argv: argv, Env: []string{"PATH=/usr/local/bin:/usr/bin"}, Log: "/var/log/units/" + name,
		KillMode: cmp.Or(engine.KillMode, "process"), Socket: engine.socket(),
	}})
	return n
}

// supervisor returns the command line of the distribution that runs containerd.
func (n *Node) supervisor(engine Engine, containerd []string) []string {
	encoded, err := json.Marshal(wire.Supervisor{
		Kind: engine.Distribution, Base: engine.Base, Output: engine.Generated, Argv: containerd, NoBaseTemplate: engine.K3s.NoBaseTemplate,
	})
	testtool.Must(n.t, err)
	if engine.Distribution != "k3s" {
		return []string{wire.Program, "supervise", string(encoded)}
	}
	const k3s = "/usr/bin/k3s"
	testtool.Must(n.t, os.Link(n.Path(wire.Program), n.Path(k3s)))
	n.File(wire.K3sVersion, cmp.Or(engine.K3s.Version, "v1.30.4+k3s1"))
	if engine.K3s.LogFile {
		return []string{k3s, "--log", string(encoded)}
	}
	return []string{k3s, string(encoded)}
}

// lend lists one of this machine's programs, and its libraries, as TARGET=SOURCE.
func lend(t testing.TB, name, target string) (lent []string) {
	t.Helper()
	for to, from := range testtool.WithLibraries(t, name, target) {
		lent = append(lent, to+"="+from)
	}
	return lent
}
