package cli

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/status"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testcluster"
)

const fleet = noExtras + `
driver: {version: 25.3.RC1}
nodeD: {env: [{name: UPLOAD_TOKEN, value: hunter2}]}
pools:
- {name: infer, chip: 310P}
- {name: spare, nodeSelector: {rack: z}}
- {name: train, nodeSelector: {rack: a}, devices: 8, acceleratorType: module-910b-8}
`

// The subtests build on each other: one fleet is started, looked at, and then broken.
func TestAFleetFromStartToTrouble(t *testing.T) {
	w := newWorld(t)
	rackA := map[string]string{"rack": "a"}
	odd := server910B("odd", nil)
	odd.cards = 4
	w.boot(server910B("train-1", rackA), server910B("train-2", rackA), odd, cpuServer(),
		&machine{Node: testcluster.Node{Name: "infer-1"}, chip: node.Chip310P, cards: 2})
	file := policyFile(t, fleet)
	for _, step := range []struct {
		name string
		test func(*world, string)
	}{
		{"wait outlasts the installation", waitOutlastsTheInstallation},
		{"status reports on a working fleet", statusReportsOnAWorkingFleet},
		{"the documented roles are enough", theDocumentedRolesAreEnough},
		{"a tenant's look-alikes change nothing", lookAlikesChangeNothing},
		{"nodes and pools are completed", nodesAndPoolsAreCompleted},
		{"status compares the cluster with the policy", statusComparesWithThePolicy},
		{"ClusterD's isolation counts in status and wait", clusterDsIsolationCounts},
		{"status names each node's fault", statusNamesEachNodesFault},
		{"a node whose installer cannot be followed is not taken out of service", upgradeNeedsTheInstallersReport},
		{"status names each component's cause", statusNamesEachComponentsCause},
		{"a bundle has the evidence and no secret", aBundleHasTheEvidenceAndNoSecret},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.test(w.in(t), file) }) {
			return
		}
	}
}

func waitOutlastsTheInstallation(w *world, file string) {
	waiting := w.npu("wait", "--policy", file, "--nodes", "4").says("not installed")
	w.sync(fleet)
	waiting.exits(exitOK, "Ready: 4 of 4 NPU nodes ready, 22 of 22 cards healthy.")
	w.npu("wait", "--pool", "train").exits(exitOK, "2 of 2 NPU nodes")
	w.npu("wait", "--pool", "train", "--nodes", "3", "--timeout", "1ms").exits(exitFailed, "gave up", "2 of 3 NPU nodes have joined")
	w.npu("wait", "--for", "synced", "-f", file).exits(exitOK, "Synced. The cluster runs what the policy says")
	w.npu("wait", "--pool", "spare", "--timeout", "1ms").exits(exitFailed, "pool spare: has no node")
	w.npu("wait", "--pool", "trian", "--timeout", "1ms").exits(exitUsage, `no pool "trian"; the cluster has default, infer, spare, train`)
}

func statusReportsOnAWorkingFleet(w *world, _ string) {
	w.npu("status").exits(exitOK,
		"WARNING pool spare: has no node [PoolEmpty]",
		"WARNING node odd: has no accelerator-type label", "next: set acceleratorType on pool default",
		"devicePlugin running 4/4", "agent running 5/5", "vcscheduler running 1/1", "mindiotft unmanaged",
		"train 910B 2/2 16 16 16 0 16 25.3.RC1 0 0", "infer-1 infer 310P True Ready 2/2 0 2 25.3.RC1 ..")
	w.npu("status", "--strict").exits(exitFailed)
	w.npu("status", "-o", "wide").exits(exitOK, "kube-system/ascend-device-plugin-train running 2/2",
		"module-910b-8 false unix:///run/containerd/containerd.sock")
	w.npu("status", "-o", "yaml").exits(exitOK, "ready: true", "driverInstalled: 25.3.RC1")
	report := decode[status.Report](w.npu("status", "--pool", "infer", "-o", "json").exits(exitOK))
	want := []status.Node{{
		Name: "infer-1", Pool: "infer", Chip: node.Chip310P, Ready: "True", Reason: "Ready",
		Cards:           status.Cards{Expected: 2, Present: 2, Healthy: 2, Free: 2},
		Usable:          []string{"Ascend310P-0", "Ascend310P-1"},
		DriverInstalled: "25.3.RC1", DriverDesired: "25.3.RC1", Endpoint: "unix:///run/containerd/containerd.sock",
	}}
	if diff := cmp.Diff(want, report.Nodes, cmpopts.IgnoreUnexported(status.Node{}),
		cmpopts.IgnoreFields(status.Node{}, "Message", "Heartbeat", "EndpointSource", "Devices")); diff != "" || len(report.Problems) > 0 {
		w.t.Errorf("%s\nproblems: %v", diff, report.Problems)
	}
	w.npu("status", "cpu").exits(exitUsage, "no NPU has been seen on node cpu")
	w.npu("status", "nobody").exits(exitUsage, `there is no node "nobody"`)
}

func nodesAndPoolsAreCompleted(w *world, _ string) {
	for line, want := range map[string]string{
		"status tr": "train-1\ntrain-2\n", "upgrade --pool s": "spare\n", "adopt --canary o": "odd\n", "status -o ": "wide\njson\nyaml\n",
	} {
		var out strings.Builder
		argv := append([]string{"/bin/kubectl_complete-npu", "--kubeconfig", w.Kubeconfig}, strings.Split(line, " ")...)
		Run(w.ctx, argv, genericiooptions.IOStreams{Out: &out, ErrOut: io.Discard})
		if got, _, _ := strings.Cut(out.String(), ":"); got != want {
			w.t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func statusComparesWithThePolicy(w *world, file string) {
	w.npu("status", "-f", file).exits(exitOK, "The cluster runs what the policy says")
	other := policyFile(w.t, strings.Replace(fleet, "name: spare", "name: reserve", 1))
	w.npu("status", "-f", other).exits(exitFailed, "[OutOfSync]", "ConfigMap npu-system/npu-agent outdated",
		"DaemonSet mindx-dl/noded-reserve missing", "DaemonSet mindx-dl/noded-spare extra")
	w.npu("wait", "--for", "synced", "-f", other, "--timeout", "1ms").exits(exitFailed, "gave up after 1ms: not synced: ConfigMap")
	spare := kinds.NewID(kinds.DaemonSet, "mindx-dl", "noded-spare")
	w.must(w.client.Patch(w.ctx, spare, types.JSONPatchType,
		[]byte(`[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"by-hand"}]`)))
	w.npu("status", "-f", file).exits(exitFailed, "DaemonSet mindx-dl/noded-spare edited spec.template.spec.containers[0].image")
	w.npu("adopt", file).exits(exitOK, "Everything has been adopted", "It will change these: DaemonSet mindx-dl/noded-spare")
}

func clusterDsIsolationCounts(w *world, _ string) {
	w.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: clusterd-manual-info-cm, namespace: cluster-system, labels: {test: x}},
 data: {train-2: '{"Total":["Ascend910-3"],"Detail":{"Ascend910-3":[{"FaultCode":"80E3A201"}]}}'}}`)
	w.npu("wait", "--timeout", "1ms", "--as", "viewer").exits(exitFailed, "21 of 22 cards healthy", "has isolated Ascend910-3")
	w.npu("wait", "--min-ready", "75%").exits(exitOK, "3 of 4 NPU nodes ready, and --min-ready 75% asks for 3 (not ready: train-2)")
	w.npu("wait", "--min-ready", "76%", "--timeout", "1ms").exits(exitFailed, "gave up after 1ms: too few ready nodes", "asks for 4")
	w.npu("status", "train-2").exits(exitFailed, "Ascend910-3 held back CardsIsolated 80E3A201")
	w.must(w.Client.CoreV1().ConfigMaps("cluster-system").Delete(w.ctx, "clusterd-manual-info-cm", metav1.DeleteOptions{}))
}

func statusNamesEachNodesFault(w *world, _ string) {
	w.machines["train-1"].simulated.SetHealth(simulation.Health{Faults: map[int]string{3: "80E01801", 5: "81A3880C"}, NetworkFaults: []int{6}})
	w.apply(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: other-plugin, namespace: kube-system, labels: {test: x}},
 spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}},
   spec: {nodeSelector: {kubernetes.io/hostname: odd}, containers: [{name: a, image: "example.com/ascend-device-plugin:v1"}],
     volumes: [{name: sockets, hostPath: {path: /var/lib/kubelet/device-plugins}}]}}}}`)
	w.job("trainer", "train-1", eightCards, "")
	w.sync(strings.Replace(fleet, "devices: 8", "devices: 8, driver: {version: 25.5.0}, startupTaints: [{key: a, effect: NoSchedule}]", 1))

	w.must(w.machines["infer-1"].Freeze())
	w.patchStatus("infer-1",
		fmt.Sprintf(`"conditions":[{"type":"NPUReady","lastHeartbeatTime":%q}]`, time.Now().Add(-time.Hour).Format(time.RFC3339)))

	r := w.eventually([]string{"status"}, exitFailed,
		"Not ready: 2 of 4 NPU nodes ready, 18 of 22 cards healthy.",
		"train-1 train 910B False DevicesUnhealthy 6/8 8 0 25.3.RC1 -> 25.5.0 ###X ##!#", "default/trainer Pod 8 1 train-1",
		"infer-1 infer 310P Unknown AgentStale", "spec.nodeName=infer-1", "with a notice: Ascend910-5:81A3880C [CardWarning]",
		"node odd: runs more than one device plugin", "kube-system/other-plugin-",
		"nodes train-1, train-2: has driver 25.3.RC1, and the policy names 25.5.0 [UpgradePending] next: kubectl npu upgrade",
		"nodes train-1, train-2: was initialised under other settings of pool train [PoolDrift]",
		"train 910B 1/2 16 16 14 8 8 25.5.0 2 2")
	text := r.stdout.String()
	precedes := func(first, second string) bool { return strings.LastIndex(text, first) <= strings.Index(text, second) }
	if !precedes("ERROR", "WARNING") || !precedes("WARNING", "COMPONENT") {
		w.t.Errorf("errors, then warnings, must come first:\n%s", text)
	}
	w.eventually([]string{"status", "train-1"}, exitFailed, "Ascend910-3 faulty DevicesUnhealthy 80E01801 RestartBusiness",
		"Cards: 8 expected, 8 present, 6 healthy, 8 used, 0 free",
		"In use by: default/trainer on train-1 (requests 8 huawei.com/Ascend910)", "devicePlugin kube-system/ascend-device-plugin-train-")
	w.eventually([]string{"status", "train-2"}, exitOK, "NPUs ready: True (Ready)")
}

func upgradeNeedsTheInstallersReport(w *world, _ string) {
	before := w.standings("train-2")
	w.npu("upgrade", "node/train-2", "--apply").exits(exitFailed, "train-2: npu-setup has not reported on its driver")
	if diff := cmp.Diff(before, w.standings("train-2")); diff != "" {
		w.t.Error(diff)
	}
}

func statusNamesEachComponentsCause(w *world, _ string) {
	fates := map[catalog.Name]simulation.PodFate{
		catalog.NodeD: simulation.PodCrashing, catalog.VCController: simulation.PodNotReady, catalog.Trainer: simulation.PodHeld,
	}
	w.kubelets.Overrule(func(pod *corev1.Pod) (simulation.PodFate, bool) {
		fate, applies := fates[simulation.ComponentOf(pod)]
		return fate, applies
	})
	pods, err := w.client.Pods(w.ctx, "mindx-dl", node.LabelComponent+"=trainer")
	w.must(err)
	const cannotPull = `{"status":{"phase":"Pending","conditions":[],
		"containerStatuses":[{"name":"manager","image":"gone:v1","state":{"waiting":{"reason":"ImagePullBackOff"}}}]}}`
	_, err = w.Client.CoreV1().Pods("mindx-dl").Patch(w.ctx, pods[0].Name,
		types.MergePatchType, []byte(cannotPull), metav1.PatchOptions{}, "status")
	w.must(err)
	w.sync(fleet + "clusterd: {nodeSelector: {rack: none}}\nexporter: {priorityClassName: absent}\n")
	w.eventually([]string{"status"}, exitFailed,
		"trainer failed 0/1 ImagePull", "cannot pull gone:v1",
		"nodeD failed 0/4 CrashLoop", "(1 pod on odd)", "-c noded --previous",
		"clusterd pending", "Unschedulable", "didn't match",
		"exporter failed", "PodRefused", "no PriorityClass with name absent",
		"vccontroller deploying 0/1")
}

func TestWithoutTheAgentStatusGoesByTheKubeletsCounts(t *testing.T) {
	w := newWorld(t)
	w.boot(server910B("a", map[string]string{node.LabelPool: node.DefaultPool}))
	w.sync(pluginOnly + "agent: {managed: false}\nociRuntime: {managed: false}\n")
	w.eventually([]string{"status"}, exitOK, "Ready: 1 of 1 NPU node ready, 8 of 8 cards healthy.", "agent unmanaged", "True Offered")
	w.npu("upgrade").exits(exitFailed, "the agent is not managed")
	w.offer("a", 7)
	w.eventually([]string{"status"}, exitFailed, "7 of 8 NPUs are allocatable; no agent runs", "[NotOffered]")
}

func TestAPoolThatIsOffOrMayBeEmptyIsNoProblemButANodeInNoPoolIs(t *testing.T) {
	w := newWorld(t)
	w.boot(server910B("member", map[string]string{"rack": "a"}), server910B("stray", nil))
	w.sync(pluginOnly + `pools:
- {name: default, enabled: false}
- {name: spare, nodeSelector: {rack: z}, allowEmpty: true}
- {name: train, nodeSelector: {rack: a}}
`)
	w.eventually([]string{"status"}, exitFailed, "1 of 2 NPU nodes ready", "node stray: no pool selects this node",
		"[NoPool] next: label the node for a pool")
	w.editNode("stray", func(n *corev1.Node) { n.Labels["rack"] = "a" })
	report := decode[status.Report](w.eventually([]string{"status", "--strict", "-o", "json"}, exitOK))
	var pools []string
	for _, pool := range report.Pools {
		pools = append(pools, fmt.Sprint(pool.Name, "=", pool.Nodes))
	}
	if got, want := strings.Join(pools, " "), "spare=0 train=2"; got != want {
		t.Errorf("the pools are %q, want %q", got, want)
	}
}
