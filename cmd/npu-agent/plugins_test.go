package main

import (
	"fmt"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// otherPools follow the policy's two, which keep the device plugin.
const otherPools = `  - name: vnpu
    nodeSelector: {example.com/plugin: vnpu}
    devicePlugin: {managed: false}
    vnpu: {managed: true, clientUpdate: {}, devicePlugin: {deviceSplitCount: 10}}
  - name: dra
    nodeSelector: {example.com/plugin: dra}
    devicePlugin: {managed: false}
    dra: {managed: true, kubeletPlugin: {}}
`

// The subtests have a cluster of their own, since its admission policy allows more.
func TestUnderVNPUAndDRA(t *testing.T) {
	cluster := testcluster.New(t, testcluster.Options{Controllers: shared.Options.Controllers})
	kubelets := simulation.Start(cluster, simulation.Options{})
	t.Cleanup(kubelets.Stop)
	stream, err := manifests(policyWith("") + otherPools)
	must(t, err)
	_, err = cluster.Apply(t.Context(), stream)
	must(t, err)
	add := func(t *testing.T, plugin string) *machine {
		m := join(t, cluster, server(t), testcluster.Node{
			Name: "node", Labels: map[string]string{"example.com/plugin": plugin}, Taints: []corev1.Taint{gate},
		})
		m.reconfigure(otherPools)
		return m
	}
	t.Run("the admission policy is in force", func(t *testing.T) { admissionAllowsOnlyThePluginLabels(add(t, "dra")) })
	t.Run("vNPUs are counted as cards", func(t *testing.T) { vnpusAreCountedAsCards(add(t, "vnpu")) })
	t.Run("slices are counted", func(t *testing.T) { slicesAreCounted(add(t, "dra"), kubelets) })
	t.Run("a node changes once its jobs have ended", func(t *testing.T) { aNodeChangesOnceItsJobsHaveEnded(add(t, "default")) })
}

func admissionAllowsOnlyThePluginLabels(m *machine) {
	nodes := kubernetes.NewForConfigOrDie(m.identity().Config).CoreV1().Nodes()
	label := func(key string) error {
		_, err := nodes.Patch(m.tb.Context(), m.name, types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"labels": {%q: "x"}}}`, key),
			metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	}
	testtool.Eventually(m.tb, func() error { // The API server takes a moment to load a policy.
		if err := label(ascend.LabelDRAMode); !apierrors.IsForbidden(err) {
			return fmt.Errorf("a user's label gives: %w", err)
		}
		return nil
	})
	for _, key := range node.PluginLabels() {
		must(m.tb, label(key))
	}
}

func vnpusAreCountedAsCards(m *machine) {
	agent := m.start()
	m.await(has(node.LabelPlugin, "vnpu"), has(ascend.LabelVNPU, "ready"), reason("ResourceNotRegistered", ""), taints(gate))
	m.pod(catalog.VNPUDevicePlugin, nil)
	plugin := simulation.VNPUPlugin{Client: m.cluster.Client, Node: m.name, Cards: 8, Split: 10}
	must(m.tb, plugin.Offer(m.tb.Context(), 3))
	m.await(reason("DevicesUnhealthy", "7 of 8"), reason("DevicesUnhealthy", "npu-3"), taints(gate))
	must(m.tb, plugin.Offer(m.tb.Context()))
	m.await(reason("Ready", "8 of 8"), taints())

	// A plugin that has not restarted keeps its old count.
	plugin.Split, plugin.Cards = 20, 7
	must(m.tb, plugin.Offer(m.tb.Context()))
	m.await(reason("DevicesMissing", "7 of 8"))
	agent.awaitMetric("npu_agent_api_errors_total", 0)
}

func slicesAreCounted(m *machine, kubelets *simulation.Simulation) {
	m.offer(8, 8) // What an earlier device plugin has left counts for nothing.
	agent := m.start("--hold-down=100ms")
	m.await(has(node.LabelPlugin, "dra"), has(ascend.LabelVNPU, absent), reason("ResourceNotRegistered", ""), taints(gate))
	m.pod(catalog.DRAKubeletPlugin, nil)
	plugin := simulation.DRAPlugin{Client: m.cluster.Client, Node: m.name, Mode: ascend.ModeFull}
	must(m.tb, plugin.Publish(m.tb.Context(), 7))
	m.await(reason("DevicesMissing", "7 of 8"), taints(gate))
	must(m.tb, plugin.Publish(m.tb.Context(), 8))
	m.await(reason("Ready", "8 of 8"), taints())

	// The slice outlasts its plugin.
	kubelets.Overrule(func(pod *corev1.Pod) (simulation.PodFate, bool) {
		return simulation.PodCrashing, simulation.ComponentOf(pod) == catalog.DRAKubeletPlugin
	})
	defer kubelets.Overrule(nil)
	m.await(reason("DevicePluginNotReady", "the DRA plugin's pod"))
	agent.awaitMetric("npu_agent_api_errors_total", 0)
}

// watchPlugins returns the most plugin pods that have been on the node at once, counting those that terminate.
func (m *machine) watchPlugins() (most *atomic.Int32) {
	options := m.podsOptions("")
	options.ResourceVersion = "0"
	changes, err := m.cluster.Client.CoreV1().Pods("").Watch(m.tb.Context(), options)
	must(m.tb, err)
	most = new(atomic.Int32)
	go func() {
		plugins := map[types.UID]bool{}
		for event := range changes.ResultChan() {
			pod, isPod := event.Object.(*corev1.Pod)
			if !isPod || !catalog.OffersCards(simulation.ComponentOf(pod)) {
				continue
			}
			if plugins[pod.UID] = true; event.Type == watch.Deleted {
				delete(plugins, pod.UID)
			}
			most.Store(max(most.Load(), int32(len(plugins))))
		}
	}()
	return most
}

func aNodeChangesOnceItsJobsHaveEnded(m *machine) {
	ctx, most := m.tb.Context(), m.watchPlugins()
	agent := m.start()
	steps := []struct {
		pool, job string
		plugin    node.Plugin
	}{
		{"default", "containers: [{name: a, image: a, resources: {limits: {huawei.com/Ascend910: 1}}}]", node.PluginDefault},
		{"dra", "containers: [{name: a, image: a}], resourceClaims: [{name: a, resourceClaimName: a}]", node.PluginDRA},
		{"vnpu", "containers: [{name: a, image: a, resources: {limits: {huawei.com/vnpu-number: 1}}}]", node.PluginVNPU},
		{"default", "", node.PluginDefault},
	}
	for i, from := range steps[:len(steps)-1] {
		to, running := steps[i+1], m.pod(from.plugin.Component(), nil)
		const job = "{apiVersion: v1, kind: Pod, metadata: {name: job}, spec: {nodeName: %s, %s}}"
		_, err := m.cluster.Apply(ctx, fmt.Appendf(nil, job, m.name, from.job))
		must(m.tb, err)
		m.label(`{"example.com/plugin": "` + to.pool + `"}`)
		m.await(reason(node.ReasonPluginChanging, "to the "+to.plugin.Title()+" once these pods have ended: default/job"))
		m.rest(agent)
		must(m.tb, passes(m.get(), has(node.LabelPool, from.pool)))
		m.pod(from.plugin.Component(), func(pod corev1.Pod) bool { return pod.UID == running.UID && pod.DeletionTimestamp == nil })

		must(m.tb, m.cluster.Client.CoreV1().Pods("default").Delete(ctx, "job", *metav1.NewDeleteOptions(0)))
		m.pod(to.plugin.Component(), nil)
	}
	m.await(has(node.LabelPool, "default"), has(node.LabelPlugin, absent), has(ascend.LabelVNPU, absent))
	if most.Load() != 1 {
		m.tb.Errorf("the node had %d plugins at once", most.Load())
	}
}
