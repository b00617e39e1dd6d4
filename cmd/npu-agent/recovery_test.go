package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

func TestKilledAfterEveryWriteItReachesTheSameStates(t *testing.T) {
	cluster := shared.Get(t)
	add := func(name string) *machine {
		m := join(t, cluster, server(t), testcluster.Node{Name: name, Taints: []corev1.Taint{gate}})
		m.configure("gate: continuous")
		m.offer(8, 8)
		return m
	}
	steady, killed := add("steady"), add("killed")
	steady.start()

	// Each agent's first write takes effect, and the agent dies without the answer.
	written := make(chan int, 1)
	through := killed.intercept(func(_ http.ResponseWriter, r *http.Request, server http.Handler) {
		answer := httptest.NewRecorder()
		server.ServeHTTP(answer, r)
		written <- answer.Code
		<-r.Context().Done()
	})
	agent, kills := killed.start(through), 0
	converge := func(change func(*machine), checks ...check) {
		t.Helper()
		change(steady)
		change(killed)
		want := steady.await(checks...)
		testtool.Eventually(t, func() error {
			select {
			case code := <-written:
				if code == http.StatusForbidden {
					t.Error("a write was refused")
				}
				agent.Kill()
				agent, kills = killed.start(through), kills+1
			default:
			}
			got := killed.get()
			want.Labels[corev1.LabelHostname] = killed.name
			if diff := cmp.Diff(want.Labels, got.Labels) + cmp.Diff(want.Annotations, got.Annotations); diff != "" {
				return fmt.Errorf("after %d kills: %s", kills, diff)
			}
			return passes(got, checks...)
		})
	}
	converge(func(*machine) {}, reason("Ready", ""), taints(), has(node.LabelInitialized, "true"))
	converge(func(m *machine) { m.offer(7, 7) }, reason("DevicesMissing", "7 of 8"), taints(gate))
	converge(func(m *machine) { m.label(`{"example.com/b": "yes"}`) }, has(node.LabelPool, "b"))
	converge(func(m *machine) { m.offer(8, 8) }, reason("Ready", ""), taints())
	if kills < 10 {
		t.Errorf("it was killed only %d times", kills)
	}
	agent.Kill()
	killed.start()
	killed.pod(node.OCIRuntime, func(pod corev1.Pod) bool {
		return pod.Labels[node.LabelPool] == "b" && withEndpoint(stockEndpoint)(pod)
	})
}

func TestADutyThatKeepsFailingHoldsUpNoOther(t *testing.T) {
	m := join(t, shared.Get(t), server(t), testcluster.Node{Name: "failing", Taints: []corev1.Taint{gate}})
	var mended atomic.Bool
	agent := m.start(m.intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if !mended.Load() && !strings.Contains(r.URL.Path, "/nodes/") {
			http.Error(w, "a webhook is down", http.StatusInternalServerError)
			return
		}
		server.ServeHTTP(w, r)
	}))
	agent.logged(`"operation":"patch pods"`)
	m.offer(8, 8)
	m.await(reason("Ready", ""), taints())
	mended.Store(true)
	m.pod(node.OCIRuntime, withEndpoint(stockEndpoint))
	m.awaitEvents("NPUReady", "NPUInitialized")
}

func TestAnAPIServerThatIsAwayIsWaitedFor(t *testing.T) {
	cluster := shared.Get(t)
	running := join(t, cluster, server(t), testcluster.Node{Name: "running"})
	running.offer(8, 8)
	first := running.start()
	running.await(reason("Ready", ""))

	starting := join(t, cluster, server(t), testcluster.Node{Name: "starting"})
	starting.offer(8, 8)
	start := starting.prepare()

	cluster.StopAPIServer()
	running.host.Unplug(1)
	second := start()
	first.logged(`"operation":"patch nodes"`)
	second.logged("request failed")
	for _, probe := range []struct {
		agent *process
		path  string
		want  int
	}{{first, "/healthz", 200}, {first, "/readyz", 200}, {second, "/healthz", 200}, {second, "/readyz", 503}} {
		if got, body := probe.agent.fetch(probe.path); got != probe.want {
			t.Errorf("%s gives %d, want %d: %s", probe.path, got, probe.want, body)
		}
	}
	if first.metric("npu_agent_api_errors_total") == 0 {
		t.Error("no error was counted")
	}
	must(t, cluster.StartAPIServer(t.Context()))

	running.await(reason("DevicesMissing", "the PCI bus shows 7 of the 8"))
	starting.await(reason("Ready", ""))
	running.publish(time.Now(), 7)
	running.await(reason("DevicesMissing", "Ascend910-7"))
	running.offer(7, 6)
	running.await(reason("DevicesMissing", "allocatable 6"))
}
