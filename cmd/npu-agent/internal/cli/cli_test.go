package cli

import (
	"context"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/test/rig/hosttree"
)

func TestWhatCannotWorkStopsTheAgentAtStart(t *testing.T) {
	const good = `{apiVersion: npu.openfuyao.com/v1, kind: NPUAgentConfig, namespace: npu, gate: none, gateTaint: a,
		pools: [{name: default, kubeletRoot: /k, driverPath: /d}]}`
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	host := hosttree.New(t).File("good.yaml", good).File("bad.yaml", strings.Replace(good, "none", "never", 1)).File("empty", "")
	valid := []string{"--node-name=n1", "--config", host.Path("good.yaml"), "--host-root", host.Root}
	with := func(more ...string) []string { return append(valid[:len(valid):len(valid)], more...) }
	for _, c := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{"--help"}, 0, "--node-name"},
		{[]string{"version"}, 0, "npu-agent "},
		{nil, 2, "--node-name is required"},
		{[]string{"--node-name=n1"}, 2, "--config is required"},
		{with("--node-name=$(NODE_NAME)"), 2, `--node-name "$(NODE_NAME)"`},
		{with("--hold-down=soon"), 2, "--hold-down"},
		{with("--hold-down=-1s"), 2, "--hold-down"},
		{with("--settle=-1s"), 2, "--settle"},
		{with("run"), 2, `unexpected argument "run"`},
		{with("--config", host.Path("bad.yaml")), 1, `bad.yaml: gate: Unsupported value: "never"`},
		{with("--config", host.Path("absent.yaml")), 1, "absent.yaml"},
		{with("--host-root", t.TempDir()), 1, "--host-root"},
		{with("--kubeconfig", host.Path("empty")), 1, "--kubeconfig"},
		{valid, 1, "--kubeconfig is required"},
	} {
		var output strings.Builder
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		if code := Run(ended, c.args, &output, &output); code != c.code || !strings.Contains(output.String(), c.want) {
			t.Errorf("%q: exit %d, want %d with %q:\n%s", c.args, code, c.code, c.want, &output)
		}
	}
}
