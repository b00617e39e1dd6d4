package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/testcluster"
)

var restFor = flag.Duration("rest", node.Heartbeat+10*time.Second, "how long BenchmarkAgent watches the agent at rest")

const auditTheAgent = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [ResponseStarted, ResponseComplete]
rules:
- {level: Metadata, users: ["system:serviceaccount:` + namespace + `:npu-agent"]}
`

// BenchmarkAgent puts one agent through the same changes in a cluster of 10 nodes
// and of 5,000. Requests are counted by the API server's audit log.
func BenchmarkAgent(b *testing.B) {
	// Without the DaemonSet controller, which would make 25,000 pods.
	cluster := testcluster.New(b, testcluster.Options{Controllers: []string{}, AuditPolicy: auditTheAgent})
	must(b, install(b.Context(), cluster))
	b.Setenv("GOMAXPROCS", "192") // As on an NPU server.

	var memory []float64
	var requests []map[string]int
	var m *machine
	var agent *process
	others := 0
	for _, size := range []int{10, 5000} {
		addOthers(b, cluster, others, size-1)
		others = size - 1
		m = join(b, cluster, server(b).Kubelet(), testcluster.Node{Name: "measured"})
		must(b, addPod(b, cluster, m.name, node.Agent))
		m.offer(8, 8)
		earlier := len(audited(b, cluster))
		agent = m.start()
		m.await(reason("Ready", ""), has(node.LabelInitialized, "true"))

		latencies := m.load(agent, others)
		slices.Sort(latencies)
		counts := map[string]int{}
		for _, request := range audited(b, cluster)[earlier:] {
			counts[request]++
		}
		peak, worst := peakMiB(b, agent), latencies[len(latencies)-1]
		memory, requests = append(memory, peak), append(requests, counts)
		b.Logf("%d nodes: %.1f MiB, %v", size, peak, counts)
		b.ReportMetric(peak, fmt.Sprintf("peak-MiB/%d-nodes", size))
		b.ReportMetric(latencies[len(latencies)/2].Seconds()*1000, fmt.Sprintf("median-ms/%d-nodes", size))
		b.ReportMetric(worst.Seconds()*1000, fmt.Sprintf("worst-ms/%d-nodes", size))
		if peak > 28 || worst > time.Second {
			b.Errorf("%d nodes: %.1f MiB and %v, want at most 28 MiB and 1s", size, peak, worst)
		}
		if size == 10 {
			agent.Kill()
		}
	}
	b.ReportMetric(memory[1]/memory[0], "memory-ratio")
	if memory[1] > 1.1*memory[0] || !maps.Equal(requests[0], requests[1]) {
		b.Error("memory or requests depend on the size of the cluster")
	}

	earlier, cpu := len(audited(b, cluster)), agent.metric("process_cpu_seconds_total")
	time.Sleep(*restFor)
	atRest := audited(b, cluster)[earlier:]
	b.Logf("at rest for %v: %v", *restFor, atRest)
	writes := len(slices.DeleteFunc(atRest, func(request string) bool { return strings.HasPrefix(request, "watch") }))
	b.ReportMetric(float64(writes), "writes-at-rest")
	b.ReportMetric((agent.metric("process_cpu_seconds_total")-cpu)/restFor.Seconds()*1000, "millicores-at-rest")
	b.ReportMetric(peakMiB(b, agent), "peak-MiB-after-rest")
	b.ReportMetric(0, "ns/op")
	for range 10 {
		m.publishEmptyFaults(300_000)
		m.await(reason("Ready", "oversized"))
		m.publishEmptyFaults(260_000)
		m.await(reason("Ready", "malformed"))
	}
	// The agent cannot choose what the API server sends it, so only its pod's limit applies.
	hostile := peakMiB(b, agent)
	b.ReportMetric(hostile, "peak-MiB-with-900-KB-ConfigMaps")
	if hostile > 48 {
		b.Errorf("%.1f MiB with oversized ConfigMaps, want at most half of the pod's limit of 96", hostile)
	}
	if allowed := int((*restFor + 5*time.Second) / node.Heartbeat); writes > allowed {
		b.Errorf("%d writes at rest, want at most %d", writes, allowed)
	}
}

// load makes 120 changes, to the Node's status, the device plugin's ConfigMap and
// the PCI bus in turn, and returns how long each took to show in the condition.
// Between them the metrics are scraped and another node changes.
func (m *machine) load(agent *process, others int) (latencies []time.Duration) {
	watcher, err := m.cluster.Client.CoreV1().Nodes().Watch(m.tb.Context(), metav1.ListOptions{
		FieldSelector: "metadata.name=" + m.name, ResourceVersion: "0",
	})
	must(m.tb, err)
	defer watcher.Stop()
	steps := []struct {
		change func()
		reason node.Reason
	}{
		{func() { m.offer(8, 7) }, "DevicesUnhealthy"}, {func() { m.offer(8, 8) }, "Ready"},
		{func() { m.publish(time.Now(), 3) }, "DevicesUnhealthy"}, {func() { m.publish(time.Now()) }, "Ready"},
		{func() { m.host.Unplug(1) }, "DevicesMissing"}, {func() { m.host.Cards(node.Chip910B, 1) }, "Ready"},
	}
	for i := range 120 {
		step, began := steps[i%len(steps)], time.Now()
		step.change()
		for shown := false; !shown; {
			select {
			case event := <-watcher.ResultChan():
				n, ok := event.Object.(*corev1.Node)
				shown = ok && reason(step.reason, "")(n) == nil
			case <-time.After(time.Minute):
				m.tb.Fatalf("change %d never showed", i)
			}
		}
		latencies = append(latencies, time.Since(began))
		agent.fetch("/metrics")
		_, err := m.cluster.Client.CoreV1().Nodes().Patch(m.tb.Context(), fmt.Sprint("other-", i%others), types.MergePatchType,
			fmt.Appendf(nil, `{"metadata": {"labels": {"round": "%d"}}}`, i), metav1.PatchOptions{})
		must(m.tb, err)
		// Uneven pauses, so that changes fall anywhere between two reads of the host.
		time.Sleep(time.Duration(300+i*37%250) * time.Millisecond)
	}
	return latencies
}

// addOthers adds nodes, each with a runtime pod and a device plugin's ConfigMap.
func addOthers(b *testing.B, cluster *testcluster.Cluster, from, to int) {
	var group errgroup.Group
	group.SetLimit(16)
	for i := from; i < to; i++ {
		group.Go(func() error {
			name := fmt.Sprint("other-", i)
			if _, err := cluster.AddNode(b.Context(), testcluster.Node{Name: name}); err != nil {
				return err
			}
			configMap := &corev1.ConfigMap{
				ObjectMeta: metav1.ObjectMeta{Name: "mindx-dl-deviceinfo-" + name}, Data: map[string]string{"DeviceInfoCfg": "{}"},
			}
			if _, err := cluster.Client.CoreV1().ConfigMaps("kube-system").Create(b.Context(), configMap, metav1.CreateOptions{}); err != nil {
				return err
			}
			return addPod(b, cluster, name, node.OCIRuntime)
		})
	}
	must(b, group.Wait())
}

func addPod(b *testing.B, cluster *testcluster.Cluster, nodeName string, component node.Component) error {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: nodeName, Labels: map[string]string{node.LabelComponent: string(component), node.LabelPool: "default"},
		},
		Spec: corev1.PodSpec{
			NodeName: nodeName, ServiceAccountName: "npu-agent",
			Containers: []corev1.Container{{Name: "main", Image: "main", Command: []string{"/npu-agent", "--node-name=" + nodeName}}},
		},
	}
	_, err := cluster.Client.CoreV1().Pods(namespace).Create(b.Context(), pod, metav1.CreateOptions{})
	return err
}

// audited returns the verb and resource of each request that an agent has sent.
func audited(b *testing.B, cluster *testcluster.Cluster) (requests []string) {
	log, err := os.ReadFile(cluster.AuditLog)
	must(b, err)
	for line := range strings.Lines(string(log)) {
		var event struct {
			Verb      string
			ObjectRef struct{ Resource, Subresource string }
		}
		must(b, json.Unmarshal([]byte(line), &event))
		requests = append(requests, strings.TrimSuffix(event.Verb+" "+event.ObjectRef.Resource+"/"+event.ObjectRef.Subresource, "/"))
	}
	return requests
}

// peakMiB is the most that the agent has had resident, its program's pages included.
func peakMiB(b *testing.B, agent *process) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", agent.cmd.Process.Pid))
	must(b, err)
	kiB, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	must(b, err)
	return kiB / 1024
}
