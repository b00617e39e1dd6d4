package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/test/rig/hosttree"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const stockEndpoint = "unix:///run/containerd/containerd.sock"

// submitJob creates a pod that wants all eight of the node's cards, and returns a
// function that reads it.
func (m *machine) submitJob() func() *corev1.Pod {
	m.tb.Helper()
	_, err := m.cluster.Apply(m.tb.Context(), fmt.Appendf(nil, `
apiVersion: v1
kind: Pod
metadata: {name: job-%[1]s}
spec:
  nodeSelector: {kubernetes.io/hostname: %[1]s}
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  containers:
  - name: train
    image: train
    resources: {limits: {huawei.com/Ascend910: 8}}
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
`, m.name))
	must(m.tb, err)
	return func() *corev1.Pod {
		pod, err := m.cluster.Client.CoreV1().Pods("default").Get(m.tb.Context(), "job-"+m.name, metav1.GetOptions{})
		must(m.tb, err)
		return pod
	}
}

func (m *machine) awaitPlaced(job func() *corev1.Pod) {
	m.tb.Helper()
	testtool.Eventually(m.tb, func() error {
		if pod := job(); pod.Spec.NodeName != m.name {
			return fmt.Errorf("the job is not placed: %v", pod.Status.Conditions)
		}
		return nil
	})
}

func (m *machine) awaitEvents(want ...string) {
	m.tb.Helper()
	testtool.Eventually(m.tb, func() error {
		if got := m.events(); len(got) < len(want) || !slices.Equal(got[len(got)-len(want):], want) {
			return fmt.Errorf("the events are %v, want them to end in %v", got, want)
		}
		return nil
	})
}

func TestANodesLife(t *testing.T) {
	cluster := shared.Get(t)
	record := func(state node.StepState) string {
		data, err := json.Marshal(hostrecord.Record{Version: hostrecord.Version, Steps: map[node.Component]hostrecord.Step{
			node.Driver: {Step: node.Step{State: state, Message: "driver 25.5.0"}},
		}})
		must(t, err)
		return string(data)
	}
	host := hosttree.New(t).Cards(node.Chip910B, 8).File(hostrecord.Path, record(node.StepInProgress))
	m := join(t, cluster, host, testcluster.Node{Name: "life", Taints: []corev1.Taint{gate}})
	agent := m.start("--hold-down=1h")

	t.Log("it joins tainted, and the resource is absent, then 0, then 8")
	job := m.submitJob()
	m.await(reason("DriverNotReady", "InProgress: driver 25.5.0"), taints(gate), has(node.LabelPool, "default"), has(node.LabelPresent, ""))
	host.Driver("25.5.0").File(hostrecord.Path, record(node.StepReady))
	m.await(reason("ResourceNotRegistered", "huawei.com/Ascend910 is not offered: no device plugin has registered it"))
	m.offer(0, 0)
	m.rest(agent)
	must(t, passes(m.get(), reason("ResourceNotRegistered", ""), taints(gate), has(node.LabelInitialized, absent)))
	if pod := job(); pod.Spec.NodeName != "" {
		t.Fatal("the job was placed before the node was ready")
	}
	m.offer(8, 8)
	first := m.await(reason("Ready", "8 of 8"), taints(), has(node.LabelInitialized, "true"))
	m.awaitPlaced(job)
	m.awaitEvents("NPUResourceNotRegistered", "NPUReady", "NPUInitialized")
	if report := annotation[node.Report](t, first, node.AnnotationReport); report.Chip != node.Chip910B ||
		report.DriverInstalled != "25.5.0" || report.DriverDesired != "25.5.0" || report.Driver.State != node.StepReady {
		t.Errorf("the report is %+v", report)
	}
	rendered, err := render(policyWith(""))
	must(t, err)
	defaultHash := has(node.AnnotationPoolHash, rendered.Agent.Pools[2].Hash)
	must(t, passes(first, defaultHash))
	earlierEvents := m.events()

	t.Log("8 with 7 allocatable; the device plugin names the card")
	m.offer(8, 7)
	m.await(reason("DevicesUnhealthy", "7 of 8"))
	m.publish(time.Now(), 3)
	m.await(reason("DevicesUnhealthy", "card Ascend910-3 has fault 80E01801"), taints())
	for series, want := range map[string]float64{
		`npu_agent_readiness{reason="DevicesUnhealthy"}`: 1, "npu_agent_readiness": 1,
		"npu_agent_devices_expected": 8, "npu_agent_devices_present": 8, "npu_agent_devices_healthy": 7,
		"npu_agent_initializations_total": 1, "npu_agent_time_to_ready_seconds_count": 1,
	} {
		agent.awaitMetric(series, want)
	}

	t.Log("7 of 7, then repaired; a fault of an hour ago is no evidence")
	m.offer(7, 7)
	m.await(reason("DevicesMissing", "7 of 8"))
	m.publish(time.Now().Add(-time.Hour), 3)
	m.await(func(n *corev1.Node) error {
		if faults := annotation[node.Report](t, n, node.AnnotationReport).Faults; len(faults) > 0 {
			return fmt.Errorf("the report still has %v", faults)
		}
		return nil
	})
	m.offer(8, 8)
	m.await(reason("Ready", "8 of 8"))

	t.Log("a kubelet restart changes nothing")
	m.offer(0, 0)
	zeroed := m.get()
	m.rest(agent)
	if now := m.get(); now.ResourceVersion != zeroed.ResourceVersion {
		t.Fatalf("the node was written: %s", cmp.Diff(zeroed, now))
	}
	m.offer(8, 8)

	t.Log("a reboot withdraws readiness until the cards are back")
	agent.Kill()
	host.BootID("second")
	agent = m.start("--hold-down=1h")
	m.await(reason("ResourceNotRegistered", "has rebooted"))
	m.patch("status", `{"status": {"nodeInfo": {"bootID": "second"},
		"capacity": {"huawei.com/Ascend910": "0"}, "allocatable": {"huawei.com/Ascend910": "0"}}}`)
	m.await(reason("ResourceNotRegistered", "no device plugin"))
	m.offer(8, 8)
	m.await(reason("Ready", "8 of 8"))

	t.Log("all cards leave the bus: a fault to report, and no reason to stop pods")
	host.Unplug(8)
	m.await(reason("DevicesMissing", "0 of 8 expected devices are present: no NPU is on the PCI bus"))
	m.awaitEvents("NPUDevicesMissing")
	agent.Kill()
	agent = m.start()
	m.rest(agent)
	if now := m.get(); !maps.Equal(now.Labels, first.Labels) {
		t.Errorf("the labels changed: %s", cmp.Diff(first.Labels, now.Labels))
	}
	host.Cards(node.Chip910B, 8)
	m.await(reason("Ready", "8 of 8"))
	m.awaitEvents(append(earlierEvents, "NPUDevicesUnhealthy", "NPUDevicesMissing", "NPUReady",
		"NPUResourceNotRegistered", "NPUReady", "NPUDevicesMissing", "NPUReady")...)

	t.Log("it changes pool, and never has two pods of one component")
	m.pod(node.DevicePlugin, nil)
	most := m.watchMostPods()
	heldNodes.Store(m.name, true)
	m.label(`{"example.com/b": "yes"}`)
	m.pod(node.DevicePlugin, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	m.rest(agent)
	must(t, passes(m.get(), has(node.LabelPool, absent)))
	heldNodes.Delete(m.name)
	m.await(has(node.LabelPool, "b"), has("accelerator-type", "custom"), defaultHash)
	for _, component := range []node.Component{node.Driver, node.OCIRuntime, node.DevicePlugin} {
		m.pod(component, func(pod corev1.Pod) bool { return pod.Labels[node.LabelPool] == "b" })
	}
	if got := most(); got != 1 {
		t.Errorf("the node had %d pods of one component at once", got)
	}

	t.Log("a second pool matches, and it stays where it is")
	m.label(`{"example.com/a": "yes"}`)
	m.await(reason("PoolConflict", "pools a and b"), has(node.LabelPool, "b"))
	m.awaitEvents("PoolLeft", "PoolJoined", "NPUPoolConflict")

	t.Log("it stops cleanly, having logged only JSON and been refused nothing")
	agent.awaitMetric("npu_agent_api_errors_total", 0)
	must(t, agent.cmd.Process.Signal(syscall.SIGTERM))
	testtool.Eventually(t, func() error {
		if err := agent.Exited(); err == nil || !strings.Contains(err.Error(), "exit status 0") {
			return fmt.Errorf("after SIGTERM: %w", err)
		}
		return nil
	})
	for line := range strings.Lines(agent.output()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("not JSON: %s", line)
		}
	}

	t.Log("applying the manifests again shows no difference")
	stream, err := manifests(policyWith(""))
	must(t, err)
	diff := exec.Command(testtool.Require(t, "kubectl"), "--kubeconfig", cluster.Kubeconfig, "--cache-dir", t.TempDir(),
		"diff", "--server-side", "--field-manager", testcluster.FieldManager, "-f", "-")
	diff.Stdin = strings.NewReader(string(stream))
	if output, err := diff.CombinedOutput(); err != nil {
		t.Errorf("kubectl diff: %v\n%s", err, output)
	}
}

// watchMostPods returns a function that ends the watch and gives the most pods
// that any component had on the node at once, terminating ones included.
func (m *machine) watchMostPods() func() int {
	m.tb.Helper()
	options := m.podsOptions("")
	options.ResourceVersion = "0"
	watcher, err := m.cluster.Client.CoreV1().Pods("").Watch(m.tb.Context(), options)
	must(m.tb, err)
	result := make(chan int, 1)
	go func() {
		most, live := 0, map[string][]string{}
		for event := range watcher.ResultChan() {
			if pod, ok := event.Object.(*corev1.Pod); ok {
				component := pod.Labels[node.LabelComponent]
				live[component] = slices.DeleteFunc(live[component], func(name string) bool { return name == pod.Name })
				if event.Type != watch.Deleted {
					live[component] = append(live[component], pod.Name)
				}
				most = max(most, len(live[component]))
			}
		}
		result <- most
	}()
	return func() int { watcher.Stop(); return <-result }
}

func TestOnANodeThatNeverHadAnNPUNothingIsWritten(t *testing.T) {
	m := join(t, shared.Get(t), hosttree.New(t).Kubelet(), testcluster.Node{Name: "cpu", Taints: []corev1.Taint{gate}})
	before := m.get()
	agent := m.start()
	m.rest(agent)
	if after := m.get(); after.ResourceVersion != before.ResourceVersion {
		t.Error(cmp.Diff(before, after))
	}
	if _, text := agent.fetch("/metrics"); strings.Contains(text, "npu_agent_readiness") || strings.Contains(text, "pods") {
		t.Errorf("it reports on NPUs, or watches pods:\n%s", text)
	}
	if status, _ := agent.fetch("/healthz"); status != http.StatusOK {
		t.Errorf("/healthz gives %d", status)
	}
	m.host.Cards(node.Chip310P, 1)
	m.await(has("accelerator", "huawei-Ascend310P"))
}

func TestTheOwnedListHoldsWhatTheAgentWroteAndNothingElse(t *testing.T) {
	m := join(t, shared.Get(t), server(t), testcluster.Node{
		Name: "owned",
		Labels: map[string]string{
			"workerselector": "dls-worker-node", "accelerator-type": "by-hand", node.LabelPool: "default", "host-arch": "huawei-arm",
		},
		Annotations: map[string]string{node.AnnotationOwned: `{"labels": {"host-arch": "huawei-arm"}}`},
	})
	m.offer(8, 8)
	m.start()
	m.await(has(node.LabelInitialized, "true"), has("nodeDEnable", "on"))
	m.label(`{"nodeDEnable": "off", "accelerator": null}`)
	n := m.await(has("accelerator", "huawei-Ascend910"), has("nodeDEnable", "off"), has("accelerator-type", "by-hand"))
	want := node.Owned{
		Labels: map[string]string{
			node.LabelPool: "default", node.LabelInitialized: "true", node.LabelPresent: "", node.LabelRuntime: "containerd",
			"accelerator": "huawei-Ascend910", "host-arch": "huawei-arm",
		},
		Annotations: []string{node.AnnotationEndpointSource, node.AnnotationPoolHash, node.AnnotationReport, node.AnnotationEndpoint},
	}
	if diff := cmp.Diff(want, annotation[node.Owned](t, n, node.AnnotationOwned)); diff != "" {
		t.Error(diff)
	}
}

func TestWithoutNodeLabelsOnlyThePoolLabelIsWritten(t *testing.T) {
	m := join(t, shared.Get(t), server(t), testcluster.Node{Name: "unlabelled"})
	m.configure("nodeLabels: false")
	want := m.get().Labels
	want[node.LabelPool] = "default"
	m.start()
	if diff := cmp.Diff(want, m.await(has(node.LabelPool, "default")).Labels); diff != "" {
		t.Error(diff)
	}
}
