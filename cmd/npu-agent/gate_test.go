package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/testcluster"
)

func TestTheGateInItsThreeModes(t *testing.T) {
	sameKey := corev1.Taint{Key: gateKey, Effect: corev1.TaintEffectPreferNoSchedule}
	m := join(t, shared.Get(t), server(t), testcluster.Node{Name: "gate", Taints: []corev1.Taint{sameKey, gate}})
	m.offer(8, 8)

	t.Log("none leaves it alone")
	m.configure("gate: none")
	agent := m.start("--hold-down=1s")
	m.await(reason("Ready", ""), has(node.LabelInitialized, "true"))
	m.rest(agent)
	must(t, passes(m.get(), taints(sameKey, gate)))

	t.Log("startup removes it, again if it is written back, and never adds it")
	m.configure("gate: startup")
	m.await(taints(sameKey))
	must(t, m.addTaint(gate))
	m.await(taints(sameKey))
	m.offer(8, 7)
	m.await(reason("DevicesUnhealthy", ""))
	m.rest(agent)
	must(t, passes(m.get(), taints(sameKey)))

	t.Log("continuous puts it back, also when a hold-down runs out")
	m.configure("gate: continuous")
	if owned := annotation[node.Owned](t, m.await(taints(sameKey, gate)), node.AnnotationOwned); owned.Taint != gateKey {
		t.Errorf("the taint is not listed as the agent's: %+v", owned)
	}
	m.offer(8, 8)
	m.await(reason("Ready", ""), taints(sameKey))
	m.offer(0, 0)
	m.await(reason("ResourceNotRegistered", ""), taints(sameKey, gate))

	t.Log("switching the gate off takes the agent's own taint away")
	m.configure("gate: none")
	m.await(taints(sameKey))
	agent.awaitMetric("npu_agent_api_errors_total", 0)
}

func TestInstallingOnABusyHealthyNodeTaintsAndEvictsNothing(t *testing.T) {
	m := join(t, shared.Get(t), server(t), testcluster.Node{Name: "busy"})
	m.offer(8, 8)
	job := m.submitJob()
	m.awaitPlaced(job)

	m.configure("gate: continuous")
	m.offer(8, 0) // The install is restarting the device plugin.
	agent := m.start("--hold-down=1h", m.intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if changesTaints(t, r) || r.Method == http.MethodDelete {
			t.Errorf("the agent taints or deletes: %s %s", r.Method, r.URL)
		}
		server.ServeHTTP(w, r)
	}))
	m.await(reason("DevicesUnhealthy", "0 of 8"))
	m.rest(agent)
	m.offer(8, 8)
	m.await(reason("Ready", "driver 25.2.0 is installed and 25.5.0 is desired"), has(node.LabelInitialized, "true"), taints())
	m.pod(node.OCIRuntime, withEndpoint(stockEndpoint))
	m.awaitEvents("NPUInitialized")
	if job().DeletionTimestamp != nil {
		t.Error("the job is being deleted")
	}

	t.Log("at rest it sends no request")
	m.rest(agent)
	before := agent.metric("npu_agent_api_requests_total")
	m.rest(agent)
	if after := agent.metric("npu_agent_api_requests_total"); after != before {
		t.Errorf("%v requests became %v", before, after)
	}
}

func changesTaints(t *testing.T, r *http.Request) bool {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		t.Log("the agent's request was cut short:", err)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	return bytes.Contains(body, []byte(`"taints"`))
}

func TestATaintThatAnotherWriterAddsMidWriteSurvives(t *testing.T) {
	m := join(t, shared.Get(t), server(t), testcluster.Node{Name: "race", Taints: []corev1.Taint{gate}})
	m.configure("gate: continuous")
	foreign := func(i int32) corev1.Taint {
		return corev1.Taint{Key: fmt.Sprint("example.com/other-", i), Effect: corev1.TaintEffectPreferNoSchedule}
	}
	// The second writer gets in between the agent's read and its write, two times in three.
	var tries, added atomic.Int32
	agent := m.start(m.intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if changesTaints(t, r) && tries.Add(1)%3 != 0 {
			if err := m.addTaint(foreign(added.Add(1))); err != nil {
				t.Error(err)
			}
		}
		server.ServeHTTP(w, r)
	}))
	for _, allocatable := range []int{8, 7, 8, 7, 8} {
		m.offer(8, allocatable)
		m.await(func(n *corev1.Node) error {
			if gated, want := slices.Contains(n.Spec.Taints, gate), allocatable < 8; gated != want {
				return fmt.Errorf("with %d allocatable, the taints are %v", allocatable, n.Spec.Taints)
			}
			return nil
		})
	}
	var want []corev1.Taint
	for i := range added.Load() {
		want = append(want, foreign(i+1))
	}
	must(t, passes(m.get(), taints(want...)))
	if len(want) < 5 {
		t.Errorf("the writers raced only %d times", len(want))
	}
	// The admission policy would refuse a lost taint too, but as an error and not as a conflict.
	agent.awaitMetric("npu_agent_api_errors_total", 0)
}
