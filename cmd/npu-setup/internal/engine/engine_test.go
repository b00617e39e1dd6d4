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

func TestTheLayoutComesFromTheDaemonsOwnCommandLine(t *testing.T) {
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
