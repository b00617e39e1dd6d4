package cli

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// deploy makes a Deployment whose pods are in the PodGroup of its name, as Volcano's controller would have it.
func (w *world) deploy(name string, replicas, minMember int, container string) {
	testtool.Eventually(w.t, func() error {
		_, err := w.Apply(w.ctx, fmt.Appendf(nil, "{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, "+
			"metadata: {name: %s, namespace: default}, spec: {minMember: %d}}", name, minMember))
		return err
	})
	w.apply(fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: default, labels: {test: x}},
 spec: {replicas: %d, selector: {matchLabels: {app: %[1]s}}, template: {
   metadata: {labels: {app: %[1]s}, annotations: {scheduling.k8s.io/group-name: %[1]s}},
   spec: {containers: [{name: a, image: a, %[3]s}]}}}}`, name, replicas, container))
}

// awaitPods waits until an app's pods are ready on exactly those nodes; "" stands for a pod that is not.
func (w *world) awaitPods(app string, want ...string) {
	w.t.Helper()
	testtool.Eventually(w.t, func() error {
		pods, err := w.client.Pods(w.ctx, "default", "app="+app)
		got := make([]string, len(pods))
		for i, pod := range pods {
			if stack.PodReady(pod) {
				got[i] = pod.Spec.NodeName
			}
		}
		if slices.Sort(got); err == nil && !slices.Equal(got, want) {
			return fmt.Errorf("the pods of %s are on %q, want %q", app, got, want)
		}
		return err
	})
}

func TestADrainKeepsToItsBudgetAndWaitsForAGangAndTheNodeRebootsOnce(t *testing.T) {
	w := newWorld(t)
	m := driverHost(t, "a", testnode.Package{Firmware: "7.7.0"})
	w.boot(m, server910B("spare", nil))
	w.editNode("spare", func(n *corev1.Node) { n.Spec.Unschedulable = true })
	w.sync(driverOnly)
	for _, object := range w.rendered(policyFile(t, "driver: {version: "+newDriver+"}")).Objects {
		if object.GetName() == "podgroups.scheduling.volcano.sh" {
			text, err := object.MarshalJSON()
			w.must(err)
			w.apply(string(text))
		}
	}
	w.npu("wait", "--nodes", "2").exits(exitOK)
	w.awaitSetup("a")
	const oneCard = "resources: {limits: {huawei.com/Ascend910: 1}}"
	w.deploy("serve", 2, 1, oneCard)
	w.deploy("ranks", 2, 2, oneCard)
	w.deploy("web", 1, 1, "")
	w.apply(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: serve, namespace: default},
 spec: {minAvailable: 1, selector: {matchLabels: {app: serve}}}}`)
	w.awaitPods("serve", "a", "a")
	w.awaitPods("ranks", "a", "a")
	w.awaitPods("web", "a")
	before := w.standings("a")

	// Each missing right is found before anything is changed.
	unattended := []string{"upgrade", "a", "--drain", "--reboot", "--apply", "--as", "operator"}
	w.grant("operator", "npu-status")
	w.eventually(unattended, exitNoAccess, "get nodes patch nodes patch pods in namespace npu-system "+
		"create pods/eviction list podgroups.scheduling.volcano.sh", "nothing was changed")
	if diff := cmp.Diff(before, w.standings("a")); diff != "" {
		t.Fatal(diff)
	}
	w.grant("operator", "npu-upgrade")
	w.eventually([]string{"upgrade", "a", "--as", "operator"}, exitOK, "Nothing was changed. Add --apply")
	w.grant("operator", "npu-upgrade-drain")
	w.eventually([]string{"upgrade", "a", "--drain", "--as", "operator"}, exitOK, "Nothing was changed. Add --apply",
		"never evicted: default/ranks-", "a member of a gang", "within their disruption budgets: default/serve-")

	// The first replica has nowhere to go, so the budget keeps the second.
	r := w.npu(unattended...).says("a: evicted default/serve-", "The disruption budget serve needs 1 healthy pods and has 1 currently")
	w.awaitPods("serve", "", "a")
	w.editNode("spare", func(n *corev1.Node) { n.Spec.Unschedulable = false })
	w.awaitPods("serve", "spare", "spare")
	w.awaitPods("ranks", "a", "a")
	w.awaitPods("web", "a")
	r.interrupt()
	r.exits(exitInterrupted, "progress: 0 of 1 done, 1 held, 0 waiting; held: a")
	if w.installs("a") > 0 {
		t.Fatal("the driver was installed under the gang")
	}

	r = w.npu(append(unattended, "--evict", "app=ranks")...)
	r.says("a: evicted default/ranks-", "a: evicted default/web-", "the node is rebooting")
	w.awaitPods("web", "spare")
	m.host.NewBoot()
	w.patchStatus("a", `"nodeInfo":{"bootID":"boot-2"}`)
	r.exits(exitOK, "a: verified: driver 25.5.0, 8 healthy cards", "progress: 1 of 1 done, 0 held, 0 waiting")
	if diff := cmp.Diff(before, w.standings("a")); diff != "" {
		t.Error(diff)
	}
	if reboots := m.host.Calls("systemctl reboot"); len(reboots) != 1 || w.installs("a") != 1 {
		t.Errorf("%d reboots and %d installations, want one of each", len(reboots), w.installs("a"))
	}
}
