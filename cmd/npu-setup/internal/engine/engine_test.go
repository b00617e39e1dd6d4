package engine

import (
	"context"
	"net"
	"strings"
	"testing"

	"google.golang.org/grpc"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/npu-render/npu-render/cmd/internal/hosttree"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
)

func TestTheLayoutFollowsTheDaemonsOwnCommandLine(t *testing.T) {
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
		if got := detect(h, c.program, configFlag(strings.Fields(c.args))); got.kind != c.kind || got.config != c.config || got.units[0] != c.unit {
			t.Errorf("%s as %q: got %v", c.program, c.args, got)
		}
	}
}

type otherEngine struct {
	cri.UnimplementedRuntimeServiceServer
	name string
}

func (e otherEngine) Version(context.Context, *cri.VersionRequest) (*cri.VersionResponse, error) {
	return &cri.VersionResponse{RuntimeName: e.name}, nil
}

func TestAnotherEngineIsRefusedWithItsManualStep(t *testing.T) {
	for name, manual := range map[string]string{"cri-o": "crio.conf.d", "docker": "/etc/docker/daemon.json", "iSulad": "/etc/isulad/daemon.json"} {
		h := host.Host{Root: hosttree.New(t).Root}
		listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", h.Local("/s"))
		if err != nil {
			t.Fatal(err)
		}
		server := grpc.NewServer()
		cri.RegisterRuntimeServiceServer(server, otherEngine{name: name})
		go func() { _ = server.Serve(listener) }()
		_, err = Find(t.Context(), h, "unix:///s", "")
		server.Stop()
		if outcome := step.OutcomeOf(err); outcome.State != node.StepUnsupported || !strings.Contains(outcome.Message, manual) {
			t.Errorf("%s: got %s", name, outcome.String())
		}
	}
}
