package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const (
	oldDriver, newDriver = "25.3.RC1", "25.5.0"
	packages             = "/tmp/driver_pkg"
	driverOnly           = noServices + noExtras + "ociRuntime: {managed: false}\nexporter: {managed: false}\n" +
		"driver: {version: " + newDriver + ", env: [{name: HOST_DRIVER_SOURCE_PATH, value: " + packages + "}]}\n"
)

func driverHost(t *testing.T, name string, next testnode.Package) *machine {
	m := server910B(name, nil)
	m.host, m.installer = testnode.Start(t), catalog.Driver
	m.prepare = func() {
		m.host.InstallDriver(oldDriver)
		next.Version = newDriver
		m.host.Put(packages, next.Zip())
	}
	return m
}

// standing is what an upgrade must give back.
type standing struct {
	Labels map[string]string
	Spec   corev1.NodeSpec
	Held   bool
}

func (w *world) standings(names ...string) map[string]standing {
	all := map[string]standing{}
	for _, name := range names {
		n := w.node(name)
		_, held := n.Annotations[stack.AnnotationUpgrade]
		all[name] = standing{n.Labels, n.Spec, held}
	}
	return all
}

func (w *world) installs(name string) int {
	return len(w.machines[name].host.Calls("driver " + newDriver))
}

// awaitSetup waits for npu-setup's first pass to reach the nodes' reports.
func (w *world) awaitSetup(names ...string) {
	testtool.Eventually(w.t, func() error {
		for _, name := range names {
			if w.node(name).Report.Driver == nil {
				return fmt.Errorf("%s has no report on its driver", name)
			}
		}
		return nil
	})
}

func TestFiveNodesOneBusyOneFailingInterruptedOnce(t *testing.T) {
	w := newWorld(t)
	names := []string{"a-busy", "b-reboots", "c-cordoned", "d-fails", "e-last"}
	w.boot(driverHost(t, "a-busy", testnode.Package{}), driverHost(t, "b-reboots", testnode.Package{Firmware: "7.7.0"}),
		driverHost(t, "c-cordoned", testnode.Package{}), driverHost(t, "d-fails", testnode.Package{Fails: true}),
		driverHost(t, "e-last", testnode.Package{}))
	w.editNode("c-cordoned", func(n *corev1.Node) { n.Spec.Unschedulable = true })
	w.sync(driverOnly)
	w.npu("wait", "--nodes", "5").exits(exitOK)
	w.awaitSetup(names...)
	endJob := w.job("trainer", "a-busy", eightCards, "")
	endMounter := w.job("mounter", "a-busy", "", "volumes: [{name: card, hostPath: {path: /dev/davinci0}}]")
	before := w.standings(names...)
	mostHeld := w.watchHeldNodes()
	untouched := func(names ...string) {
		t.Helper()
		for name, now := range w.standings(names...) {
			if diff := cmp.Diff(before[name], now); diff != "" || w.installs(name) > 0 {
				t.Fatalf("%s was touched: %d installs\n%s", name, w.installs(name), diff)
			}
		}
	}

	// The plan changes nothing.
	w.npu("upgrade").exits(exitOK, "5 nodes, with at most 1 out of service", "b-reboots (pool default): 25.3.RC1 -> 25.5.0; canary",
		"c-cordoned (pool default): 25.3.RC1 -> 25.5.0; stays cordoned", "a-busy (pool default): 25.3.RC1 -> 25.5.0; busy",
		"default/trainer on a-busy (requests 8 huawei.com/Ascend910)",
		"default/mounter on a-busy (mounts /dev/davinci0 without requesting a card)",
		"Nothing was changed")
	untouched(names...)

	// The canary needs a reboot. The run is interrupted in the middle of the next node's installation.
	resume := w.machines["c-cordoned"].host.PauseInstaller()
	r := w.npu("upgrade", "--apply").says("b-reboots: needs a reboot")
	untouched("a-busy", "c-cordoned", "d-fails", "e-last")
	if pods, _ := w.client.PodsOn(w.ctx, "b-reboots"); stack.PodOf(pods, node.DevicePlugin) != nil || stack.PodOf(pods, node.NodeD) != nil {
		t.Fatal("our device users are still on the node that is being upgraded")
	}
	w.machines["b-reboots"].host.NewBoot()
	w.patchStatus("b-reboots", `"nodeInfo":{"bootID":"boot-2"}`)
	r.says("b-reboots: verified: driver 25.5.0, 8 healthy cards", "c-cordoned: driver InProgress").interrupt()
	r.exits(exitInterrupted, "run the same command to carry on")
	w.npu("status", "c-cordoned").says("[UpgradeUnfinished]")
	resume()

	// The second run carries on, and stops at the failure.
	w.npu("upgrade", "--apply").exits(exitFailed, "c-cordoned (pool default)", "begun earlier", "c-cordoned: done; it stays cordoned",
		"stopped with 1 of 4 nodes upgraded: d-fails: the installation failed")
	untouched("a-busy", "e-last")
	if failed := w.standings("d-fails")["d-fails"]; !failed.Held || !failed.Spec.Unschedulable {
		t.Fatalf("the failed node must stay out of service: %+v", failed)
	}
	w.npu("upgrade", "e-last", "--apply").exits(exitFailed, "count against --max-unavailable: d-fails", "blocked")

	// With a sound package it is tried again. The busy node is waited for, and never drained.
	w.machines["d-fails"].host.Put(packages, testnode.Package{Version: newDriver}.Zip())
	r = w.npu("upgrade", "--apply").says("failed earlier", "d-fails: done", "e-last: done",
		"a-busy: waiting for default/mounter", "default/trainer")
	endJob()
	testtool.Eventually(t, func() error {
		if !strings.HasSuffix(r.stdout.String(), "without requesting a card)\n") {
			return fmt.Errorf("not yet waiting for the mounter alone: %s", r)
		}
		return nil
	})
	pods, err := w.client.PodsOn(w.ctx, "a-busy")
	w.must(err)
	if stack.PodOf(pods, node.DevicePlugin) == nil || len(stack.Territory{}.JobsAmong(pods, stack.UsesNPUs)) != 1 || w.installs("a-busy") > 0 {
		t.Fatal("the busy node was disturbed")
	}
	endMounter()
	r.exits(exitOK, "a-busy: done; back in service", "Done.")

	if diff := cmp.Diff(before, w.standings(names...)); diff != "" {
		t.Errorf("the nodes are not as they were:\n%s", diff)
	}
	for name, want := range map[string]int{"a-busy": 1, "b-reboots": 1, "c-cordoned": 1, "d-fails": 2, "e-last": 1} {
		if got, version := w.installs(name), w.node(name).Report.DriverInstalled; got != want || version != newDriver {
			t.Errorf("%s: %d installations and driver %s, want %d and %s", name, got, version, want, newDriver)
		}
	}
	drivers, err := w.client.Pods(w.ctx, "", node.LabelComponent+"=driver")
	w.must(err)
	if slices.ContainsFunc(drivers, func(pod *corev1.Pod) bool { return pod.Annotations[node.AnnotationApprovedDriver] != "" }) {
		t.Error("an approval was left behind")
	}
	if most := mostHeld(); most != 1 {
		t.Errorf("%d nodes were held at once, want 1", most)
	}
	w.npu("upgrade", "--apply").exits(exitOK, "None of the 5 chosen nodes needs")
}

func TestAnUpgradeThatLosesACardFailsAndCanBeAborted(t *testing.T) {
	w := newWorld(t)
	m := driverHost(t, "a", testnode.Package{})
	w.boot(m)
	w.sync(driverOnly)
	// The user's own exporter is no job to wait for, since the maintenance label sends it away.
	w.apply(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: own-exporter, namespace: default, labels: {test: x}},
 spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {
   containers: [{name: a, image: a}], volumes: [{name: a, hostPath: {path: /dev/davinci_manager}}],
   affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
     {matchExpressions: [{key: npu.openfuyao.com/maintenance, operator: DoesNotExist}]}]}}}}}}}`)
	w.npu("wait").exits(exitOK)
	w.awaitSetup("a")
	w.eventually([]string{"status", "a"}, exitOK, "In use by: default/own-exporter-")
	before := w.standings("a")

	end := w.job("trainer", "a", eightCards, "")
	w.npu("upgrade", "--apply", "--job-timeout", "1ms").exits(exitFailed, "gave up", "default/trainer", "given back untouched")
	if diff := cmp.Diff(before, w.standings("a")); diff != "" {
		t.Fatal(diff)
	}
	end()

	m.simulated.Undetected.Store(1)
	r := w.npu("upgrade", "--apply").says("7 of 8 allocatable")
	r.interrupt()
	r.exits(exitInterrupted)
	w.npu("upgrade", "--apply", "--timeout", "1ms").exits(exitFailed, "7 of 8 allocatable", "stays cordoned")
	w.npu("upgrade", "--abort", "--apply").exits(exitOK, "Give back 1 node")
	if diff := cmp.Diff(before, w.standings("a")); diff != "" {
		t.Error(diff)
	}

	// An agent that has not read the next version yet must not pass for "nothing to upgrade".
	w.must(m.Freeze())
	w.sync(strings.Replace(driverOnly, newDriver, "25.5.1", 1))
	w.npu("upgrade", "--apply").exits(exitFailed, "a: its agent has not yet read the synced configuration")
}

// watchHeldNodes follows every change of the nodes, and returns the most that were held at once.
func (w *world) watchHeldNodes() (most func() int) {
	held, peak := map[string]bool{}, 0
	stop := watchAll(w, w.Client.CoreV1().Nodes().Watch, func(n *corev1.Node, _ bool) {
		_, held[n.Name] = n.Annotations[stack.AnnotationUpgrade]
		if !held[n.Name] {
			delete(held, n.Name)
		}
		peak = max(peak, len(held))
	})
	return func() int { stop(); return peak }
}
