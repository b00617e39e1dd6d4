package status

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"unicode"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
)

// stopDriver leaves node a without a driver, and so with no pod that needs one.
func (f *fleet) stopDriver(state node.StepState) {
	f.a.report.Driver = &node.Step{State: state, Message: "says the step"}
	f.a.notReady(node.ReasonDriverNotReady, 0)
	f.a.offer(ascend910, 0, 0)
	f.a.merged = nil
	f.unready(node.Driver, "a", "")
	f.unready(node.DevicePlugin, "a", "PodInitializing")
	f.unready(node.NodeD, "a", "CrashLoopBackOff")
}

func (f *fleet) shareAddress() {
	f.b.Annotations["baseDeviceInfos"] = strings.Replace(f.b.Annotations["baseDeviceInfos"], "10.0.2.8", "10.0.1.1", 1)
}

func TestEachProblemComesBeforeItsSymptomsWithAdviceThatEndsIt(t *testing.T) {
	for name, c := range map[string]struct {
		change   func(*fleet)
		problems string
		shown    []string
	}{
		"the driver's set-up has failed": {func(f *fleet) { f.stopDriver(node.StepFailed) }, "error DriverNotReady", []string{
			"kubectl exec -n ns driver-a -- /setup/npu-setup retry driver", "driver failed 1/2 SetupFailed",
			"devicePlugin pending 1/2 NodeBlocked", "nodeD pending 1/2 NodeBlocked",
		}},
		"it needs a reboot": {func(f *fleet) { f.stopDriver(node.StepRebootRequired) }, "error DriverNotReady",
			[]string{"next: reboot the node", "driver pending 1/2 SetupBlocked"}},
		"it is under way": {func(f *fleet) { f.stopDriver(node.StepInProgress) },
			"error Rollout, error DriverNotReady, error Rollout, error CrashLoop", []string{"driver deploying", "next: kubectl npu wait"}},
		"it has failed, and another node's pod crashes by itself": {
			func(f *fleet) { f.stopDriver(node.StepFailed); f.unready(node.NodeD, "b", "CrashLoopBackOff") },
			"error DriverNotReady, error CrashLoop", []string{"keeps ending (1 pod on b)"}},
		"it has failed, and an image is missing there too": {
			func(f *fleet) { f.stopDriver(node.StepFailed); f.unready(node.OCIRuntime, "a", "ErrImagePull") },
			"error DriverNotReady, error ImagePull", nil},
		"the runtime's set-up is refused on a node that works": {func(f *fleet) {
			f.b.report.Runtime = &node.Step{State: node.StepUnsupported, Message: "edit it by hand"}
			f.unready(node.OCIRuntime, "b", "")
		}, "error SetupFailed, warning RuntimeUnsupported", []string{"failed: runtime set-up: edit it by hand (on b)", "take the manual step"}},
		"a node is down": {func(f *fleet) { f.b.goDown(); f.unready(node.NodeD, "b", "") },
			"error NodeNotReady", []string{"nodeD pending 1/2 NodeBlocked"}},
		"a node went down in the middle of a step": {
			func(f *fleet) { f.b.goDown(); f.b.report.Runtime = &node.Step{State: node.StepInProgress} },
			"error NodeNotReady", []string{"next: boot the node", "npu-setup job ociRuntime --host-root=/"}},
		"the plugin crashes": {func(f *fleet) {
			f.a.notReady(node.ReasonDevicePluginNotReady, 0)
			f.unready(node.DevicePlugin, "a", "CrashLoopBackOff")
			f.b.goDown()
		}, "error NodeNotReady, error CrashLoop, error DevicePluginNotReady", []string{"(1 pod on a)"}},
		"ClusterD has never run": {func(f *fleet) { f.a.merged, f.b.merged, f.clusterD.Status.AvailableReplicas = nil, nil, 0 },
			"error Rollout, error NotInClusterD", []string{"nodes a, b: ClusterD has not told"}},
		"maintenance": {func(f *fleet) { f.a.Labels[node.LabelMaintenance] = ""; f.a.notReady(node.ReasonMaintenance, 0) },
			"error Maintenance", []string{"kubectl label node a npu.openfuyao.com/maintenance-"}},
		"maintenance, with an older agent": {func(f *fleet) {
			f.a.Labels[node.LabelMaintenance] = ""
			f.a.notReady(node.ReasonDevicesUnhealthy, 0)
		}, "error DevicesUnhealthy, warning Maintenance", []string{"[DevicesUnhealthy] next: when done"}},

		"the type contradicts the pool": {func(f *fleet) { f.pool.AcceleratorType = "module-910b-8"; f.a.Labels["accelerator-type"] = "card" },
			"error LabelConflict", []string{"pool train needs module-910b-8", "kubectl label node a --overwrite accelerator-type=module-910b-8"}},
		"the type contradicts the hardware": {func(f *fleet) { f.a.Labels["accelerator-type"] = "card" }, "warning LabelConflict", nil},
		"the accelerator is another chip's": {func(f *fleet) { f.a.Labels["accelerator"] = "huawei-Ascend310P" }, "error LabelConflict", nil},
		"the accelerator label is absent":   {func(f *fleet) { delete(f.a.Labels, "accelerator") }, "error LabelConflict", nil},
		"it is absent, and nobody reads it": {func(f *fleet) { delete(f.a.Labels, "accelerator"); f.withoutVolcano() }, "", nil},
		"host-arch is wrong":                {func(f *fleet) { f.a.Labels["host-arch"] = "huawei-x86" }, "warning LabelConflict", nil},
		"the cards have two names": {func(f *fleet) { f.a.offer("huawei.com/ascend-1980", 8, 8) },
			"error TwoDevicePlugins", []string{"both as huawei.com/Ascend910 and as huawei.com/ascend-1980"}},
		"a plugin that is gone has left its name": {func(f *fleet) { f.a.offer("huawei.com/ascend-1980", 8, 0) }, "", nil},

		"the chip is not the pool's": {func(f *fleet) { f.pool.Chip = node.Chip910B; f.b.report.Chip = node.Chip910 },
			"warning ChipDiffers", []string{"node b: has the chip 910, and pool train is for 910B"}},
		"two cards share an address": {(*fleet).shareAddress,
			"warning DuplicateAddress", []string{"nodes a, b: the address 10.0.1.1 is on Ascend910-0 of a, Ascend910-7 of b"}},
		"the same where the network is required": {func(f *fleet) { f.shareAddress(); f.pool.Settings.NetworkRequired = true },
			"error DuplicateAddress", nil},
		"the same with a node that is down": {func(f *fleet) { f.shareAddress(); f.b.goDown() }, "error NodeNotReady", nil},
		"an older agent":                    {func(f *fleet) { f.a.report.Version = 0 }, "", nil},
		"an older agent where the network is required": {func(f *fleet) { f.a.report.Version, f.pool.Settings.NetworkRequired = 0, true },
			"warning AgentOutdated", []string{"node a: runs an agent that ignores network.required of pool train"}},
		"k0s before and after 1.36": {func(f *fleet) {
			f.a.Status.NodeInfo.KubeletVersion, f.b.Status.NodeInfo.KubeletVersion = "v1.35.2+k0s", "v1.36.0+k0s"
		}, "warning K0sUpgrade", []string{"node a: k0s 1.36 does not start", "stop k0s, delete that file"}},
		"k0s without our runtime": {func(f *fleet) { f.a.Status.NodeInfo.KubeletVersion, f.pool.Managed = "v1.35.2+k0s", nil }, "", nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			c.change(f)
			report := f.report()
			if got := codes(report); got != c.problems {
				t.Errorf("got %q, want %q:\n%s", got, c.problems, report.Text(Style{}))
			}
			shows(t, report.Text(Style{}), c.shown...)
		})
	}
}

func TestOneNodesReportLeavesOutTheSymptomsToo(t *testing.T) {
	f := newFleet(t)
	f.stopDriver(node.StepFailed)
	seen := f.observe()
	report := seen.reportOn(seen.Nodes[0], f.pods)
	if got := codes(report); got != "error DriverNotReady" {
		t.Error(got)
	}
	shows(t, report.NodeText(Style{}), "kubectl logs -n ns driver-a", "nodeD ns/nodeD-a container main keeps ending")
}

func TestAnyonesPluginForNPUsIsRecognised(t *testing.T) {
	const sockets, driver = "{hostPath: {path: /var/lib/kubelet/device-plugins/}}", "{hostPath: {path: /usr/local/Ascend/driver}}"
	for _, c := range []struct {
		image, volumes string
		want           bool
	}{
		{"projecthami/ascend-device-plugin:v1.4.1", sockets, true},
		{"example.com/npu-plugin", sockets, true},
		{"example.com/plugin", sockets + "," + driver, true},
		{"ascend.example.com/k8s-device-plugin", sockets, false},
		{"example.com/input-plugin", sockets, false},
		{"example.com/k8s-rdma-shared-dp", sockets + "," + driver, false},
		{"example.com/ascend-monitor", driver, false},
	} {
		set := &appsv1.DaemonSet{}
		if err := yaml.Unmarshal([]byte("volumes: ["+c.volumes+"]"), &set.Spec.Template.Spec); err != nil {
			t.Fatal(err)
		}
		set.Spec.Template.Spec.Containers = []corev1.Container{{Image: c.image}}
		if got := IsNPUPlugin(stack.Workloads(set)[0]); got != c.want {
			t.Errorf("%s with %s: got %t", c.image, c.volumes, got)
		}
	}
}

func TestWhatANodeOrATenantWroteIsPrintedEscaped(t *testing.T) {
	const hostile = "1\x1b[2J\u009b\u202e\nFAKE\tFAKE"
	f := newFleet(t)
	f.a.notReady(hostile, 7)
	f.a.own, f.a.Status.Conditions[1].Message, f.a.Annotations[node.AnnotationEndpoint] = nil, hostile, hostile
	faults := []node.Fault{{Card: hostile}, {Card: "Ascend910-1", Code: hostile, Level: hostile}}
	f.a.report = node.Report{
		Chip: hostile, Expected: 9, Present: 8, DriverInstalled: hostile, DriverDesired: "25.5.0", Lost: []string{hostile},
		Faults: faults, Warnings: faults, Driver: &node.Step{State: hostile, Message: hostile},
	}
	f.job("job", "a", ascend910, 1, hostile)
	f.pods[0].OwnerReferences[0].Kind, f.pods[0].OwnerReferences[0].Name = hostile, hostile
	report, seen := f.report(), f.observe()
	unmet := report.Unmet(Goal{Ready: true})
	for _, text := range []string{report.Text(Style{Wide: true}), unmet, seen.reportOn(seen.Nodes[0], f.pods).NodeText(Style{})} {
		raw := strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) })
		if raw || strings.Contains(text, "\nFAKE") {
			t.Errorf("printed raw:\n%q", text)
		}
		shows(t, text, `1\x1b[2J\u009b\u202e FAKE`)
	}
}

func TestColourAddsNothingButColour(t *testing.T) {
	f := newFleet(t)
	f.a.breakCard(0, "80E3A201", "SeparateNPU")
	f.isolate()
	report := f.report()
	coloured := report.Text(Style{Colour: true})
	shows(t, coloured, "\x1b[1;31mX\x1b[0m", "\x1b[1;33m!\x1b[0m")
	if got, want := regexp.MustCompile("\x1b[^m]*m").ReplaceAllString(coloured, ""), report.Text(Style{}); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestSomeoneWhoMayNotListEverythingStillGetsAVerdict(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/readyz" {
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer server.Close()
	limited, err := kube.New(&rest.Config{Host: server.URL}, 0)
	if err != nil {
		t.Fatal(err)
	}
	seen := observe(newFleet(t).observe().Stack, now)
	if err := errors.Join(seen.read(t.Context(), limited, ""), seen.readUsage(t.Context(), limited)); err != nil {
		t.Fatal(err)
	}
	if got := codes(seen.report("", nil)); got != "warning NotPermitted, warning NotPermitted" {
		t.Error(got)
	}
}

func TestAnEmptyPoolIsAProblemOnlyWhereNodesAreExpected(t *testing.T) {
	for name, c := range map[string]struct {
		allowEmpty, only string
		disabled         bool
		problems         string
		rows             int
	}{
		"a named pool":            {"", "", false, "warning PoolEmpty", 1},
		"one that scales to zero": {"true", "", false, "", 1},
		"the same, asked for":     {"true", "train", false, "error PoolEmpty", 1},
		"one that is off":         {"", "", true, "", 0},
	} {
		f := newFleet(t)
		f.pool.Settings.Disabled = c.disabled
		f.workloads[node.Driver].Annotations = map[string]string{node.AnnotationAllowEmpty: c.allowEmpty}
		var found problems
		pools := f.observe().pools(c.only, []Node{{Pool: "another"}}, &found)
		if got := codes(&Report{Problems: found.sorted()}); got != c.problems || len(pools) != c.rows {
			t.Errorf("%s: got %q and %v", name, got, pools)
		}
	}
}
