package main

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/npu-agent/internal/readiness"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testcluster"
)

func (m *machine) report(health simulation.Health) {
	m.tb.Helper()
	must(m.tb, m.plugin().Annotate(m.tb.Context(), health))
	must(m.tb, m.plugin().Publish(m.tb.Context(), health, time.Now()))
}

// reconfigure mounts the ConfigMap that is rendered with these lines at the end of the policy.
func (m *machine) reconfigure(lines string) {
	m.tb.Helper()
	m.mount(agentObject(m.tb, policyWith("")+lines, "ConfigMap"))
}

func TestALinkThatIsDownCountsAsItDoesForTheScheduler(t *testing.T) {
	m := join(t, shared.Get(t), server(t), testcluster.Node{Name: "links"})
	m.offer(8, 8)
	m.report(simulation.Health{NetworkFaults: []int{0, 1, 2, 3, 4, 5, 6, 7}})
	agent := m.start()
	withheld := reason("NetworkNotReady", "0 of 8 devices are usable")
	m.await(withheld)
	agent.awaitMetric("npu_agent_devices_healthy", 0)
	const notice = "a job of several pods gets no card whose link is down"
	for lines, severalPodsRefused := range map[string]bool{
		"  release: v26.1.0\n":           true,
		"  clusterd: {managed: false}\n": true,
		"  vcscheduler: {managed: false}\n  vccontroller: {managed: false}\n": false,
	} {
		m.reconfigure(lines)
		n := m.await(reason("Ready", "8 of 8 devices are healthy"), reason("Ready", "Ascend910-0 has fault 81078603"))
		if message := readiness.Condition(n, node.ConditionReady).Message; strings.Contains(message, notice) != severalPodsRefused {
			t.Errorf("with %q the message is: %s", lines, message)
		}
		m.reconfigure("")
		m.await(withheld)
	}
}

func TestAPoolThatRequiresTheNetworkStaysGatedWithoutIt(t *testing.T) {
	m := join(t, shared.Get(t), server(t), testcluster.Node{Name: "network", Taints: []corev1.Taint{gate}})
	m.reconfigure("  - {name: default, network: {required: true}}\n  release: v26.1.0\n")
	m.offer(8, 8)
	agent := m.start()
	m.await(reason("NetworkNotReady", "does not tell whether the links are up"))
	m.report(simulation.Health{NetworkFaults: []int{6}, Addresses: map[int]string{2: ""}})
	m.await(reason("NetworkNotReady", "no link on Ascend910-6; no address on Ascend910-2"))
	m.report(simulation.Health{Addresses: map[int]string{2: ""}})
	m.await(reason("NetworkNotReady", "requires the network: no address on Ascend910-2"))
	m.rest(agent)
	must(t, passes(m.get(), taints(gate), has(node.LabelInitialized, absent)))
	m.report(simulation.Health{})
	m.await(reason("Ready", "8 of 8"), taints())
}

func TestAMomentOfFullAllocatableDoesNotLiftTheGate(t *testing.T) {
	m := join(t, shared.Get(t), server(t), testcluster.Node{Name: "moment", Taints: []corev1.Taint{gate}})
	m.offer(8, 7)
	agent := m.start("--settle=1h")
	m.await(reason("DevicesUnhealthy", "7 of 8"))
	m.offer(8, 8)
	m.await(reason("Ready", "8 of 8"))
	m.rest(agent)
	must(t, passes(m.get(), taints(gate), has(node.LabelInitialized, absent)))
	agent.Kill()
	m.start("--settle=1s")
	m.await(taints(), has(node.LabelInitialized, "true"))
}

func TestAnOversizedConfigMapIsNoEvidenceAndIsSaidToBeSo(t *testing.T) {
	m := join(t, shared.Get(t), server(t), testcluster.Node{Name: "oversized"})
	m.offer(8, 8)
	m.publish(time.Now(), 3)
	m.start()
	m.await(reason("DevicesUnhealthy", "Ascend910-3"))
	m.publishEmptyFaults(300_000)
	m.await(reason("Ready", "the device plugin's ConfigMap is no evidence, as it is oversized"))
}

// publishEmptyFaults replaces the device plugin's ConfigMap. Each fault takes three bytes.
func (m *machine) publishEmptyFaults(count int) {
	m.tb.Helper()
	text := `{"DeviceInfo":{"UpdateTime":1,"DeviceList":{"huawei.com/Ascend910-Fault":"[{}` + strings.Repeat(",{}", count-1) + `]"}}}`
	_, err := m.cluster.Client.CoreV1().ConfigMaps(ascend.DeviceInfo.Namespace).Update(m.tb.Context(), &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: ascend.DeviceInfo.Prefix + m.name}, Data: map[string]string{deviceinfo.Key: text},
	}, metav1.UpdateOptions{})
	must(m.tb, err)
}
