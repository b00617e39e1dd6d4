package settings

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
)

// exporter is a DaemonSet whose container has some more fields.
func exporter(t *testing.T, fields string) *Side {
	var daemonSet appsv1.DaemonSet
	text := fmt.Sprintf(`{metadata: {name: npu-exporter}, spec: {selector: {}, template: {spec: {
		containers: [{name: main, image: "r/npu-exporter:v7.3.0", %s}],
		volumes: [{name: directory, hostPath: {path: /run/containerd}},
			{name: socket, hostPath: {path: /var/run/containerd/c.sock}}]}}}}`, fields)
	if err := yaml.Unmarshal([]byte(text), &daemonSet); err != nil {
		t.Fatal(err)
	}
	return NewSide(stack.Workloads(&daemonSet)[0])
}

func TestADifferenceIsInWhatTheProgramGetsAndNotInHowItIsSpelt(t *testing.T) {
	verdicts := map[Verdict]string{Lost: "lost", Downgrade: "downgrade", Upgrade: "upgrade", Replaced: "replaced", Added: "added"}
	digest := "@sha256:" + strings.Repeat("0", 64)
	for _, c := range []struct{ live, rendered, want string }{
		{`command: [bash, -c, "umask 027; exec npu-exporter --port 0x2000 2>&1"]`, `args: [-port=8192]`, ""},
		{`resources: {limits: {cpu: 1000m, memory: 1024Mi}}`, `resources: {limits: {cpu: 1, memory: 1073741824}}`, ""},
		{`volumeMounts: [{name: socket, mountPath: /var/run/containerd/c.sock}]`,
			`volumeMounts: [{name: directory, mountPath: /run/containerd/}]`, ""},
		{``, `args: [-port=8082]`, ""},
		{``, `args: [-port=9100]`, "lost: flag port changes from its default 8082 to 9100"},
		{``, `args: [-cacheSize=5]`, "added: flag cacheSize (5) is added"},
		{`args: [-containerMode=docker]`, `args: [-containerMode=docker, -endpoint=/a.sock]`,
			`lost: flag endpoint changes from its default "" to /a.sock`},
		{`env: [{name: TOKEN, value: secret}]`, `env: [{name: TOKEN, value: other}]`, "lost: variable TOKEN changes"},
		{`volumeMounts: [{name: directory, mountPath: /a}]`, `volumeMounts: [{name: directory, mountPath: /a, readOnly: true}]`,
			"lost: mount at /a changes from the host's /run/containerd to the host's /run/containerd, read-only"},
		{`ports: [{containerPort: 1, hostPort: 1}]`, ``, `lost: container field ports ([{"hostPort":1,"containerPort":1}]) is dropped`},
		{`securityContext: {runAsUser: 0}`, `securityContext: {runAsUser: 9000}`, "replaced: security context: runAsUser changes from 0 to 9000"},
		{``, `image: "r/npu-exporter:v26.1.0"`, "upgrade: image of main changes from r/npu-exporter:v7.3.0 to r/npu-exporter:v26.1.0"},
		{``, `image: "r/npu-exporter:v7.2.RC1"`, "downgrade: image of main changes from r/npu-exporter:v7.3.0 to r/npu-exporter:v7.2.RC1"},
		{``, `image: "s/npu-exporter:v26.1.0"`, "lost: image of main changes from r/npu-exporter:v7.3.0 to s/npu-exporter:v26.1.0"},
		{`image: "r/npu-exporter:v7.3.0` + digest + `"`, ``,
			"lost: image of main changes from r/npu-exporter:v7.3.0" + digest + " to r/npu-exporter:v7.3.0"},
	} {
		var got []string
		for _, d := range Compare([]Pair{{exporter(t, c.live), exporter(t, c.rendered)}}, nil, nil) {
			got = append(got, verdicts[d.Verdict]+": "+d.change())
		}
		if text := strings.Join(got, "\n"); text != c.want {
			t.Errorf("from %s\nto %s\n got %q\nwant %q", c.live, c.rendered, text, c.want)
		}
	}
}

func TestTheSchedulersFileIsComparedBySetting(t *testing.T) {
	file := func(text string) map[string]string { return map[string]string{"volcano-scheduler.conf": text} }
	differences := compareData(
		file(`{actions: "enqueue,allocate", tiers: [{plugins: [{name: gang, enableJobOrder: false}, {name: volcano-npu_own}]}],
			configurations: [{name: init-params, arguments: {a: 1, b: "2"}}]}`),
		file(`{actions: "enqueue, allocate", tiers: [{plugins: [{name: gang}, {name: volcano-npu_x}, {name: volcano-npu_y}, {name: drf}]}],
			configurations: [{name: init-params, arguments: {a: "1"}}]}`))
	var got []string
	for _, d := range differences {
		got = append(got, d.change())
	}
	want := []string{
		`scheduler's plugin gang changes from tier 1 {"enableJobOrder":false} to tier 1 {}`,
		"scheduler's order of plugins changes from gang,volcano-npu to gang,volcano-npu,drf",
		"argument b (2) is dropped",
		"name of the NPU plugin changes from volcano-npu_own to volcano-npu_x or volcano-npu_y",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
