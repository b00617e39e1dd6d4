package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testcluster"
)

const softPool = `  - {name: soft, chip: 910B, nodeSelector: {example.com/soft: "yes"}, sharing: {mode: soft}}
  release: v26.0.0
`

// recordLayout writes what npu-setup would.
func (m *machine) recordLayout(state node.StepState, applied string) {
	step := hostrecord.Step{Step: node.Step{State: state, Version: "soft"}, Installed: applied}
	data, err := json.Marshal(hostrecord.Record{Version: hostrecord.Version, Steps: map[catalog.Name]hostrecord.Step{catalog.Sharing: step}})
	must(m.tb, err)
	m.host.File(hostrecord.Path, string(data))
}

func layoutIs(applied, desired, nextPool string) check {
	return func(n *corev1.Node) error {
		var report node.Report
		_ = json.Unmarshal([]byte(n.Annotations[node.AnnotationReport]), &report) // It may not be there yet.
		if s := report.Sharing; s == nil || s.Applied != applied || s.Desired != desired || s.NextPool != nextPool {
			return fmt.Errorf("want %s, %s and %q, got %+v", applied, desired, nextPool, s)
		}
		return nil
	}
}

// It has a cluster of its own, since its admission policy allows the soft label.
func TestANodeThatOffersCardsChangesPoolsAndLabelsOnlyWithItsLayout(t *testing.T) {
	cluster := testcluster.New(t, testcluster.Options{Controllers: shared.Options.Controllers})
	t.Cleanup(simulation.Start(cluster, simulation.Options{}).Stop)
	stream, err := manifests(policyWith("") + softPool)
	must(t, err)
	_, err = cluster.Apply(t.Context(), stream)
	must(t, err)
	m := join(t, cluster, server(t), testcluster.Node{Name: "node", Labels: map[string]string{sharing.SoftLabel: "false"}})
	m.reconfigure(softPool)
	m.offer(8, 8)
	agent := m.start()
	m.await(has(node.LabelPool, "default"), reason("Ready", "8 of 8"))
	plugin := m.pod(node.DevicePlugin, nil)

	m.label(`{"example.com/soft": "yes"}`)
	m.await(layoutIs("none", "soft", "soft"), reason("Ready", "soft is desired, in pool soft"))
	m.label(fmt.Sprintf(`{%q: "yes"}`, node.LabelUpgrade))
	m.await(has(node.LabelPool, "default"), has(sharing.SoftLabel, "false"))
	m.pod(node.DevicePlugin, func(pod corev1.Pod) bool { return pod.UID == plugin.UID && pod.DeletionTimestamp == nil })

	m.label(fmt.Sprintf(`{%q: "driver-upgrade"}`, node.LabelMaintenance))
	m.await(has(node.LabelPool, "soft"), layoutIs("none", "soft", ""), has(sharing.SoftLabel, "false"))
	m.recordLayout(node.StepReady, "soft")
	m.label(fmt.Sprintf(`{%q: null, %q: null}`, node.LabelMaintenance, node.LabelUpgrade))
	m.pod(node.DevicePlugin, func(pod corev1.Pod) bool { return strings.Contains(pod.Name, "-soft-") })
	m.offer(800, 800)
	m.await(has(sharing.SoftLabel, "true"), reason("Ready", "8 of 8"))

	// The way back leads through the old pool's sharing pod.
	m.label(`{"example.com/soft": null}`)
	m.await(layoutIs("soft", "none", "default"), has(node.LabelPool, "soft"), has(sharing.SoftLabel, "true"))
	m.recordLayout(node.StepUpgradePending, "none")
	m.await(has(node.LabelPool, "default"), has(sharing.SoftLabel, absent))
	agent.awaitMetric("npu_agent_api_errors_total", 0)
}
