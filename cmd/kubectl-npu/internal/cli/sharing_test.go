package cli

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testnode/smi"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const (
	poolLabel = "example.com/pool"
	// sharingStack has Volcano, which two of the modes need. Its pods run nothing here.
	sharingStack = noExtras + `release: v26.1.0
driver: {managed: false}
ociRuntime: {managed: false}
exporter: {managed: false}
nodeD: {managed: false}
trainer: {managed: false}
clusterd: {managed: false}
`
)

// sharingHost runs the real npu-setup in its sharing pod, on two cards.
func sharingHost(t *testing.T, name string, chip node.Chip, labels map[string]string) *machine {
	m := &machine{Node: testcluster.Node{Name: name, Labels: labels}, chip: chip, cards: 2}
	m.host, m.installer = testnode.Start(t), catalog.Sharing
	m.prepare = func() {
		m.host.InstallDriver(oldDriver)
		m.host.Devices()
	}
	return m
}

// syncSharing gives the pools infer and soft these further fields, and waits until the cluster is ready with them.
func (w *world) syncSharing(infer, soft string) *run {
	w.t.Helper()
	file := w.sync(sharingStack + fmt.Sprintf(`pools:
- {name: infer, chip: 310P, nodeSelector: {%[1]s: infer}, %[2]s}
- {name: soft, chip: 910B, nodeSelector: {%[1]s: soft}, allowEmpty: true, taints: [{key: soft, effect: NoSchedule}], %[3]s}`,
		poolLabel, infer, soft))
	return w.npu("wait", "-f", file, "--nodes", "2").exits(exitOK)
}

func (w *world) hasChips(name string, want int) {
	w.t.Helper()
	if got := smi.Host(w.machines[name].Host.Root).Describe(); len(got) != want {
		w.t.Fatalf("want %d slices, shared chips and switches on %s, got %q", want, name, got)
	}
}

// acceptMove follows the advice for a node that was initialised in another pool.
func (w *world) acceptMove(name string) {
	hash := w.stack().Pool(w.node(name).Pool()).Hash
	w.npu("status", name).exits(exitOK, "[PoolDrift]", node.AnnotationPoolHash+"="+hash)
	w.editNode(name, func(n *corev1.Node) { n.Annotations[node.AnnotationPoolHash] = hash })
}

func (w *world) pluginOn(name string) types.UID {
	pods, err := w.client.PodsOn(w.ctx, name)
	w.must(err)
	return stack.PodOf(pods, node.DevicePlugin).UID
}

func TestLayoutsChangeOnlyThroughAnUpgradeAndStatusFollows(t *testing.T) {
	const (
		halves = "sharing: {mode: static, slices: [{template: vir04_3c, count: 2}]}"
		soft   = "sharing: {mode: soft}"
		slice  = "huawei.com/Ascend310P-4c.3cpu"
	)
	w := newWorld(t)
	a, b := sharingHost(t, "a", node.Chip310P, map[string]string{poolLabel: "infer"}), sharingHost(t, "b", node.Chip910B, nil)
	w.boot(a, b)
	w.grant("operator", "npu-status", "npu-upgrade")
	upgrade := func(args ...string) *run {
		return w.npu(append([]string{"upgrade", "--as", "operator", "--max-unavailable", "2"}, args...)...)
	}
	status := []string{"status"}
	w.syncSharing("", "")

	// A sync changes neither a node that is to be cut, nor one that is to move.
	endJob := w.job("serve", "a", "resources: {limits: {huawei.com/Ascend310P: 1}}", "")
	plugins := []types.UID{w.pluginOn("a"), w.pluginOn("b")}
	w.syncSharing(halves, soft)
	testtool.Eventually(t, func() error { return upgrade().wait().lacks("a (pool infer): layout none -> static=2xvir04_3c") })
	w.editNode("b", func(n *corev1.Node) { n.Labels[poolLabel] = "soft" })
	w.eventually(status, exitOK, "node a: has whole cards, and the policy names 2 x vir04_3c on every chip [LayoutPending]",
		"node b: has whole cards, and the policy names soft shares, in pool soft", "infer huawei.com/Ascend310P cards 2 2 1 1")
	w.npu("wait").exits(exitOK, "Still to do: node a")
	upgrade().exits(exitOK, "b (pool default): layout none -> soft, moves to pool soft", "kubectl taint node b soft:NoSchedule",
		"Nothing was changed")
	if w.pluginOn("a") != plugins[0] || w.pluginOn("b") != plugins[1] {
		t.Fatal("a device plugin was replaced without an upgrade")
	}

	r := upgrade("--apply").says("a: waiting for default/serve", "b: verified: soft shares, 2 healthy cards", "b: done")
	w.npu("status").exits(exitOK, "node a: is held by an upgrade", "infer huawei.com/Ascend310P cards 2 2 1 0",
		"soft huawei.com/Ascend910 percent 200 200 0 200")
	w.hasChips("a", 0)
	endJob()
	r.exits(exitOK, "a: verified: 2 x vir04_3c on every chip, 2 healthy cards")
	w.hasChips("a", 4)
	w.acceptMove("b")
	endJob = w.job("small", "a", "resources: {limits: {"+slice+": 1}}", "")
	w.eventually([]string{"status", "--strict"}, exitOK, "4 of 4 cards healthy, of which the shared ones offer 200 percent and 4 slices",
		"FREE infer "+slice+" slices 4 4 1 3 soft", "default/small Pod 1 slice")
	w.npu("test", "a", "--apply").exits(exitOK, "a infer passed")
	endJob()
	if w.node("b").Labels[sharing.SoftLabel] != "true" {
		t.Error("b lacks the label for soft shares")
	}

	// Any other change of the plugin waits too, and none is left to make once it is reverted.
	w.syncSharing(halves+", devicePlugin: {flags: {hotReset: '0'}}", soft).says("[PluginOutdated]")
	upgrade().exits(exitOK, "Upgrade 1 node", "a (pool infer): a new device plugin pod")
	w.syncSharing(halves, soft)
	upgrade().exits(exitOK, "None of the 2 chosen nodes needs")

	// One chip fails. The other is in use once the node is given back. The last pool with soft shares goes, and so must the label.
	w.syncSharing("sharing: {mode: static, slices: [{template: vir02, count: 3}]}", "sharing: {mode: none}")
	w.eventually([]string{"upgrade"}, exitOK, "Upgrade 2 nodes", "layout soft -> none")
	upgrade("b", "--apply").exits(exitOK, "b: verified: whole cards, 2 healthy cards")
	if w.hasChips("b", 0); w.node("b").Labels[sharing.SoftLabel] != "" {
		t.Error("b keeps the label for soft shares")
	}
	a.host.File(smi.BrokenChip(1), "")
	upgrade("--apply").exits(exitFailed, "a: the change of its layout failed", "chip 1")
	upgrade("--abort", "--apply").exits(exitOK)
	w.eventually(status, exitFailed, "[LayoutFailed] next: fix the cause in the message, then kubectl npu upgrade a",
		"infer huawei.com/Ascend310P-2c slices 3 3 0 3")
	a.host.Delete(smi.BrokenChip(1))
	upgrade("--apply").exits(exitOK, "layout static=3xvir02, which has failed", "a: done")
	w.eventually([]string{"status", "--strict"}, exitOK, "FREE infer huawei.com/Ascend310P-2c slices 6 6 0 6 soft")

	// The node leaves the pool, whose pod first undoes the layout, and comes back to another mode.
	w.editNode("a", func(n *corev1.Node) { delete(n.Labels, poolLabel) })
	w.eventually([]string{"upgrade"}, exitOK, "layout static=3xvir02 -> none, moves to pool default")
	upgrade("--apply").exits(exitOK, "a: approved the layout none", "a: verified: whole cards, 2 healthy cards")
	w.hasChips("a", 0)
	w.syncSharing("sharing: {mode: shared, count: 4}", soft)
	w.editNode("a", func(n *corev1.Node) { n.Labels[poolLabel] = "infer" })
	w.eventually([]string{"upgrade"}, exitOK, "layout none -> shared=4, moves to pool infer", "layout none -> soft")
	upgrade("--apply").exits(exitOK, "a: verified: each card shared by 4 pods, 2 healthy cards")
	w.eventually([]string{"status", "--strict"}, exitOK, "infer huawei.com/Ascend310P shares 8 8 0 8")

	w.npu("uninstall", "--apply").exits(exitOK, "get their whole cards back: a: each card shared by 4 pods", "Done.")
	for _, name := range []string{"a", "b"} {
		w.hasChips(name, 0)
		for key := range w.node(name).Labels {
			if key == sharing.SoftLabel || strings.HasPrefix(key, "npu.openfuyao.com/") {
				t.Errorf("%s keeps the label %s", name, key)
			}
		}
	}
}
