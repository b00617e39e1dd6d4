package engine

import (
	"context"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"google.golang.org/grpc"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/hosttree"
)

func TestTheDistributionComesFromTheDaemonsOwnCommandLine(t *testing.T) {
	h := host.Host{Root: hosttree.New(t).File(k0sConfig, "version = 2\n").Root}
	for _, c := range []struct {
		program, args string
		kind          kind
		config, unit  string
	}{
		{"/usr/bin/containerd", "containerd --log-level debug", plain, stockConfig, "containerd"},
		{"/opt/bin/containerd", "containerd --config=/a.toml", plain, "/a.toml", "containerd"},
		{"/data/k3s/data/1a2b/bin/k3s", "containerd", rancher, "/data/k3s" + rancherConfig, "k3s"},
		{"/data/rke2/bin/containerd", "containerd -c /data/rke2" + rancherConfig, rancher, "/data/rke2" + rancherConfig, "k3s"},
		// Without its mark, k0s leaves the file to the user and merges no drop-in.
		{"/var/lib/k0s/bin/containerd", "containerd --config=" + k0sConfig, plain, k0sConfig, "k0sworker"},
	} {
		got := detect(h, c.program, configFlag(strings.Fields(c.args)))
		if got.kind != c.kind || got.config != c.config || got.units[0] != c.unit {
			t.Errorf("%s as %q: got %v", c.program, c.args, got)
		}
	}
}

type namedEngine struct {
	cri.UnimplementedRuntimeServiceServer
	name string
}

func (e namedEngine) Version(context.Context, *cri.VersionRequest) (*cri.VersionResponse, error) {
	return &cri.VersionResponse{RuntimeName: e.name}, nil
}

func (namedEngine) Status(context.Context, *cri.StatusRequest) (*cri.StatusResponse, error) {
	return &cri.StatusResponse{Info: map[string]string{"config": "{}"}}, nil
}

// findNamed has this process answer as an engine of that name.
func findNamed(t *testing.T, tree *hosttree.Host, name string) (*Engine, error) {
	t.Helper()
	h := host.Host{Root: tree.Root}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", h.Local("/s"))
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer()
	cri.RegisterRuntimeServiceServer(server, namedEngine{name: name})
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	return Find(t.Context(), h, "unix:///s", "")
}

func TestAnotherEngineIsRefusedWithItsManualStep(t *testing.T) {
	for name, manual := range map[string]string{
		"cri-o": "crio.conf.d", "docker": "/etc/docker/daemon.json", "iSulad": "/etc/isulad/daemon.json",
	} {
		_, err := findNamed(t, hosttree.New(t), name)
		if outcome := step.OutcomeOf(step.Outcome{}, err); outcome.State != node.StepUnsupported || !strings.Contains(outcome.Message, manual) {
			t.Errorf("%s: got %s", name, outcome.String())
		}
	}
}

func TestK3sRuncIsFoundAfterItHasWipedItsEnvironment(t *testing.T) {
	const bin = "/var/lib/rancher/k3s/data/1a2b/bin"
	proc := fmt.Sprint("/proc/", os.Getpid())
	for environ, want := range map[string]string{"\x00\x00\x00": bin + ":" + host.SearchPath, "PATH=/own\x00": "/own"} {
		e, err := findNamed(t, hosttree.New(t).Symlink(proc+"/exe", bin+"/k3s").File(proc+"/environ", environ), "containerd")
		if err != nil {
			t.Fatal(err)
		}
		if e.SearchPath != want {
			t.Errorf("with %q the PATH is %s, not %s", environ, e.SearchPath, want)
		}
	}
}

func TestAProxyIsRefusedAndContainerdsOwnSocketIsNot(t *testing.T) {
	exe := fmt.Sprint("/proc/", os.Getpid(), "/exe")
	_, err := findNamed(t, hosttree.New(t).Symlink(exe, "/usr/bin/cri-proxy"), "containerd")
	if outcome := step.OutcomeOf(step.Outcome{}, err); outcome.State != node.StepUnsupported {
		t.Errorf("got %s", outcome)
	}
	if _, err := findNamed(t, hosttree.New(t).Symlink(exe, "/usr/bin/containerd"), "containerd"); err != nil {
		t.Error(err)
	}
}

func TestTheBaseTemplateCameWithOnePatchOfEachMinorRelease(t *testing.T) {
	for lacks, versions := range map[bool]string{
		true:  "v1.24.17+k3s1 v1.25.12+k3s1 v1.26.7+k3s1 v1.27.4+rke2r1 v1.28.0+k3s1",
		false: "v1.25.13+k3s1 v1.26.8+k3s1 v1.27.5+rke2r1 v1.28.1+k3s1 v1.29.0+k3s1 unknown",
	} {
		for text := range strings.FieldsSeq(versions) {
			if lacksBaseTemplate(parseVersion("k3s version "+text)) != lacks {
				t.Errorf("%s: want %t", text, lacks)
			}
		}
	}
}

// "make test-containerd" holds these against the real programs; this keeps them between its runs.
func TestEachContainerdIsAskedAndEditedAsItReadsItsFiles(t *testing.T) {
	const version2Table = `[plugins."io.containerd.grpc.v1.cri"]`
	for _, c := range []struct {
		containerd string
		files      []string
		verb       string
		section    int
	}{
		{"1.6.20~ds1", []string{version2Table}, "dump", 1},
		{"v2.0.5", []string{"version = 2"}, "migrate", 2},
		{"v2.0.5-k3s1", []string{""}, "migrate", 3},
		{"2.1.9+unknown", []string{"version = 1"}, "dump", 3},
		{"v2.2.0", []string{"version = 2", "version = 3"}, "dump", 3},
		{"v2.3.0", []string{"version = 2", "version = 3"}, "dump", 2},
		{"v2.3.0", []string{""}, "dump", 1},
		{"v2.4.2", []string{version2Table}, "dump", 2},
	} {
		e := Engine{Live: Live{Version: c.containerd}}
		var files []file
		for _, text := range c.files {
			files = append(files, file{text: text})
		}
		if verb, section := e.dumpVerb(), e.sectionVersion(files, 0); verb != c.verb || section != c.section {
			t.Errorf("%s with %q: got config %s and version %d", c.containerd, c.files, verb, section)
		}
	}
}
