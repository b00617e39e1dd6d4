package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
	"github.com/npu-render/npu-render/internal/host/driverinfo"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const pluginOnly = noServices + noExtras + "driver: {version: 25.3.RC1}\nnodeD: {managed: false}\nexporter: {managed: false}\n"

// sameNodes fails unless the Nodes are as they were. The kubelet never withdraws a
// resource's name, so the machines start with theirs at 0, and its capacity is left out.
// So is the device plugin's own annotation.
func (w *world) sameNodes(before []*corev1.Node) {
	w.t.Helper()
	after, err := w.client.Nodes(w.ctx)
	w.must(err)
	for _, n := range after {
		delete(n.Annotations, deviceinfo.BaseAnnotation)
	}
	if diff := cmp.Diff(before, after, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(metav1.ObjectMeta{}, "ResourceVersion"),
		cmpopts.IgnoreFields(corev1.NodeStatus{}, "Capacity")); diff != "" {
		w.t.Errorf("the Nodes are not as they were:\n%s", diff)
	}
}

// nodesAtRest lists the Nodes once the controller manager has annotated them.
func (w *world) nodesAtRest() (nodes []*corev1.Node) {
	testtool.Eventually(w.t, func() (err error) {
		nodes, err = w.client.Nodes(w.ctx)
		if slices.ContainsFunc(nodes, func(n *corev1.Node) bool { return n.Annotations["node.alpha.kubernetes.io/ttl"] == "" }) {
			return fmt.Errorf("a node has no TTL yet")
		}
		return err
	})
	return nodes
}

func (w *world) nothingIsLeft() {
	w.t.Helper()
	objects, err := w.stack().Objects(w.ctx, w.client)
	w.must(err)
	if len(objects) > 0 {
		w.t.Errorf("left: %v", kube.IDs(objects))
	}
	pods, err := w.client.Pods(w.ctx, "", "")
	w.must(err)
	if len(pods) > 0 {
		w.t.Errorf("%d pods are left, such as %s", len(pods), pods[0].Name)
	}
	w.npu("uninstall").exits(exitNotInstalled)
}

func TestInstallThenUninstallLeavesNodesAndEngineAsTheyWere(t *testing.T) {
	const engineConfig, original = "/etc/containerd/config.toml", "# Mine.\nversion = 2\n"
	w := newWorld(t)
	engine := server910B("a", map[string]string{"accelerator": "huawei-Ascend910"}).withIdleResource()
	engine.Taints = []corev1.Taint{{Key: "theirs", Effect: corev1.TaintEffectPreferNoSchedule}}
	engine.host = testnode.StartWithEngine(t, testnode.Engine{Files: map[string]string{engineConfig: original}})
	engine.installer = catalog.OCIRuntime
	engine.prepare = func() { engine.host.InstallDriver("25.3.RC1") }
	w.boot(engine, server910B("b", nil).withIdleResource(), cpuServer())
	before := w.nodesAtRest()
	file := w.sync(noExtras + "driver: {version: 25.3.RC1}\nkubernetesVersion: '1.34'\nagent: {gate: continuous}\n" +
		"exporter: {serviceMonitor: {enabled: true}, prometheusRule: {enabled: true}, dashboard: {enabled: true}}\n")
	engine.host.Await(node.OCIRuntime, node.StepReady)
	w.npu("wait", "--nodes", "2").exits(exitOK)
	if !strings.Contains(engine.host.Read(engineConfig), "ascend") {
		t.Fatal("the runtime was not set up")
	}
	// With a faulty card, the agent has put its taint on the node.
	w.offer("b", 7)
	testtool.Eventually(t, func() error {
		if len(w.node("b").Spec.Taints) == 0 {
			return fmt.Errorf("no gate taint yet")
		}
		return nil
	})

	endJob, endGuest := w.job("trainer", "b", eightCards, ""), w.job("guest", "a", "", "runtimeClassName: ascend")
	w.npu("uninstall", "--apply").exits(exitFailed, "default/trainer on b",
		"default/guest on a (runs under RuntimeClass ascend)", "nothing was changed")
	endJob()
	endGuest()
	w.npu("uninstall").exits(exitOK, "The CRDs stay", "jobs.batch.volcano.sh",
		"The namespaces stay", "The driver and firmware stay", "Nothing was changed")
	w.npu("status", "-f", file).exits(exitFailed, "The cluster runs what the policy says")

	// A process that no pod's spec shows holds a card, so the host refuses, and nothing after that step happens.
	release := engine.host.Hold("python")
	w.npu("uninstall", "--apply").exits(exitFailed, "cleaning node a:", "python")
	if w.node("a").Pool() == "" {
		t.Fatal("a node that is not clean has lost its labels")
	}
	release()
	// The agent's DaemonSet is gone by now, and the second run still needs no policy.
	w.npu("uninstall", "--apply").exits(exitOK, "a: clean", "b: clean", "Done.",
		"/user/mindx-dl/ranktable: trainer", "/var/log/mindx-dl/devicePlugin: devicePlugin")

	w.sameNodes(before)
	w.nothingIsLeft()
	rendered := w.rendered(file)
	for _, ref := range kube.IDs(rendered.Objects) {
		if kept, want := w.get(ref) != nil, ref.GroupKind() == kinds.CRD || ref.GroupKind() == kinds.Namespace; kept != want {
			t.Errorf("%s: kept is %t, want %t", ref, kept, want)
		}
	}
	if got := engine.host.Read(engineConfig); got != original {
		t.Errorf("the engine's configuration is now:\n%s", got)
	}
	w.inOrder([]catalog.Name{"devicePlugin", "nodeD", "exporter"}, []catalog.Name{"ociRuntime", "driver", "agent"})
}

// inOrder checks that each group's pods stopped before the next group's, and all before a host was cleaned.
func (w *world) inOrder(groups ...[]catalog.Name) {
	reached, events := -1, w.kubelets.Events()
	for _, event := range events {
		stage := slices.IndexFunc(groups, func(group []catalog.Name) bool { return event.Stop && slices.Contains(group, event.Component) })
		if !event.Stop && isCleaner(event.Pod) {
			stage = len(groups)
		}
		if stage >= 0 && stage < reached {
			w.t.Errorf("%+v came too late in %+v", event, events)
		}
		reached = max(reached, stage)
	}
	if reached != len(groups) {
		w.t.Errorf("no host was cleaned: %+v", events)
	}
}

func TestUninstallAfterAPruneNeedsThePolicyAndWaitsForANodeThatIsDown(t *testing.T) {
	w := newWorld(t)
	down := server910B("b", nil).withIdleResource()
	down.host = testnode.Start(t)
	down.prepare = func() { down.host.InstallDriver("25.3.RC1") }
	w.boot(server910B("a", nil).withIdleResource(), down)
	before := w.nodesAtRest()
	file := w.sync(strings.Replace(pluginOnly, "trainer: {managed: false}\n", "", 1) + "namespace: pruned\n")
	w.npu("wait", "--nodes", "2").exits(exitOK)
	var onRequest []kinds.ID
	for _, kind := range []schema.GroupKind{kinds.CRD, kinds.Namespace} {
		objects, err := w.client.List(w.ctx, kind, metav1.ListOptions{})
		w.must(err)
		onRequest = append(onRequest, kube.IDs(slices.DeleteFunc(objects, func(o *kube.Object) bool { return !stack.Generated(o) }))...)
	}
	objects, err := w.stack().Objects(w.ctx, w.client)
	w.must(err)
	for _, ref := range kube.IDs(objects) {
		if ref.GroupKind() != kinds.RuntimeClass {
			w.must(w.client.Delete(w.ctx, ref, metav1.DeletePropagationBackground))
		}
	}
	w.npu("uninstall", "--apply").exits(exitFailed, "Name the policy")

	w.patchStatus("b", `"conditions":[{"type":"Ready","status":"Unknown"}]`)
	w.npu("uninstall", file, "--apply").exits(exitFailed, "a: clean",
		"not Ready, and keep their set-up", "except for the nodes that were left out")
	w.patchStatus("b", `"conditions":[{"type":"Ready","status":"True"}]`)
	w.npu("uninstall", "--apply", "--delete-crds", "--delete-namespaces", "--remove-driver").exits(exitOK, "b: clean", "The firmware stays")
	if driver, err := driverinfo.Read(down.host.Root, "/usr/local/Ascend"); err != nil || driver.Version != "" {
		t.Errorf("the driver is still installed: %+v, %v", driver, err)
	}
	for _, ref := range onRequest {
		w.awaitGone(ref)
	}
	w.sameNodes(before)
	w.nothingIsLeft()
}

func TestLeftoversAreFoundAndCleanedOnlyOnRequest(t *testing.T) {
	w := newWorld(t)
	const current = pluginOnly +
		"pools:\n- {name: vendor-os, nodeSelector: {os: vendor}, driver: {managed: false}, ociRuntime: {managed: false}}\n"
	moved := server910B("moved", map[string]string{"os": "vendor"})
	moved.prepare = func() { moved.Host.File(hostrecord.Path, `{"version":1,"steps":{"ociRuntime":{"state":"Ready"}}}`) }
	w.boot(server910B("a", nil), moved)
	w.sync(current + "- {name: retired, nodeSelector: {rack: z}}\n")
	file := w.sync(current)
	w.npu("wait", "--nodes", "2").exits(exitOK)
	for _, name := range []string{"a", "scrapped"} {
		w.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: mindx-dl-deviceinfo-" + name + ", " +
			"namespace: kube-system, labels: {test: x}}}")
	}
	report := func(name string) *kube.Object {
		return w.get(kinds.NewID(kinds.ConfigMap, "kube-system", "mindx-dl-deviceinfo-"+name))
	}
	w.eventually([]string{"status"}, exitOK, "[Leftovers]",
		"ascend-device-plugin-retired of the removed pool retired", "kubectl npu uninstall --leftovers")
	w.npu("uninstall", "--leftovers").exits(exitOK, "mindx-dl-deviceinfo-scrapped", "restarts the engine. moved")
	if report("scrapped") == nil {
		t.Fatal("the plan alone removed something")
	}
	w.npu("uninstall", "--leftovers", "--apply").exits(exitOK)
	if report("scrapped") != nil || report("a") == nil {
		t.Error("want only the scrapped node's report gone")
	}
	w.eventually([]string{"status", "--strict", "-f", file}, exitOK)
	w.npu("uninstall", "--leftovers").exits(exitOK, "No removed pool or node has left anything")
}

func TestUninstallRefusesWhileAGitOpsControllerWouldPutThingsBack(t *testing.T) {
	const (
		argo = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: npu, namespace: default}, "
		flux = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: npu, namespace: default}, "

		argoMark = `"annotations":{"argocd.argoproj.io/tracking-id":"npu:apps/DaemonSet:npu-system/npu-agent"}`
		fluxMark = `"labels":{"kustomize.toolkit.fluxcd.io/name":"npu","kustomize.toolkit.fluxcd.io/namespace":"default"}`
		helmMark = `"labels":{"helm.toolkit.fluxcd.io/name":"npu","helm.toolkit.fluxcd.io/namespace":"default"}`
	)
	w := newWorld(t)
	w.sync(pluginOnly)
	agent := kinds.NewID(kinds.DaemonSet, "npu-system", "npu-agent")
	for _, c := range []struct{ mark, controller, flag, want string }{
		{
			argoMark, argo + "spec: {syncPolicy: {automated: {}}}}", "--gitops-paused",
			"Application default/npu would put DaemonSet npu-system/npu-agent back",
		},
		{argoMark, argo + "spec: {syncPolicy: {automated: {enabled: false}}}}", "", ""},
		{argoMark, argo + "spec: {}}", "", ""},
		{argoMark, argo + "spec: {syncPolicy: {automated: {}}}, " +
			"status: {resources: [{group: apps, kind: DaemonSet, namespace: npu-system, name: npu-agent, requiresPruning: true}]}}", "", ""},
		{`"labels":{"app.kubernetes.io/instance":"npu"}`, argo + "spec: {syncPolicy: {automated: {}}}}", "", "patch application.argoproj.io npu"},
		{fluxMark, flux + "status: {inventory: {entries: [{id: npu-system_npu-agent_apps_DaemonSet}]}}}", "", `'{"spec":{"suspend":true}}'`},
		{fluxMark, flux + "status: {inventory: {entries: [{id: other_thing__ConfigMap}]}}}", "", ""},
		{fluxMark, flux + "spec: {suspend: true}}", "", ""},
		{helmMark, "", "", "HelmRelease default/npu applied DaemonSet npu-system/npu-agent, and cannot be read from here"},
		{helmMark, "", "--gitops-paused", ""},
	} {
		w.apply(c.controller)
		w.must(w.client.Patch(w.ctx, agent, types.MergePatchType, []byte(`{"metadata":{`+c.mark+`}}`)))
		if c.want == "" {
			w.npu(strings.Fields("uninstall " + c.flag)...).exits(exitOK)
		} else {
			w.npu(strings.Fields("uninstall --apply "+c.flag)...).exits(exitFailed, c.want, "blocked")
		}
		unmark := strings.NewReplacer(`:"npu"`, ":null", `:"default"`, ":null", `:"npu:apps/DaemonSet:npu-system/npu-agent"`, ":null")
		w.must(w.client.Patch(w.ctx, agent, types.MergePatchType, []byte(`{"metadata":{`+unmark.Replace(c.mark)+`}}`)))
	}
}
