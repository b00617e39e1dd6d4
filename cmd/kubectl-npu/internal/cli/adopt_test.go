package cli

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

var jobsCRD = kinds.NewID(kinds.CRD, "", "jobs.batch.volcano.sh")

// create makes a file's objects as the operator does: by plain creation, and from
// the object at ownedFrom on with the first one as their owner.
func (w *world) create(file string, ownedFrom int) (made []*kube.Object) {
	w.t.Helper()
	text, err := os.ReadFile(file)
	w.must(err)
	for i, document := range strings.Split(string(text), "\n---\n") {
		object := &kube.Object{}
		w.must(yaml.Unmarshal([]byte(document), object))
		if namespace := object.GetNamespace(); namespace != "" && w.get(kinds.NewID(kinds.Namespace, "", namespace)) == nil {
			w.apply("{apiVersion: v1, kind: Namespace, metadata: {name: " + namespace + "}}")
		}
		labels := map[string]string{testLabel: "x"}
		for key, value := range object.GetLabels() {
			labels[key] = value
		}
		object.SetLabels(labels)
		if i >= ownedFrom {
			object.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(made[0], made[0].GroupVersionKind())})
		}
		resource, err := w.Resource(object.GroupVersionKind(), object.GetNamespace())
		w.must(err)
		object, err = resource.Create(w.ctx, object, metav1.CreateOptions{FieldManager: "old-manager"})
		w.must(err)
		made = append(made, object)
	}
	return made
}

func (w *world) awaitGone(ref kinds.ID) {
	w.t.Helper()
	testtool.Eventually(w.t, func() error {
		if w.get(ref) != nil {
			return fmt.Errorf("%s is still there", ref)
		}
		return nil
	})
}

// awaitPlugins waits until all pods are ready and that many nodes offer their cards.
func (w *world) awaitPlugins(count int) {
	w.t.Helper()
	testtool.Eventually(w.t, func() error {
		pods, err := w.client.Pods(w.ctx, "", "")
		unready := slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !stack.PodReady(pod) })
		plugins := len(slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !simulation.IsDevicePlugin(pod) }))
		if unready || plugins != count {
			return fmt.Errorf("%d device plugins, want %d and every pod ready", plugins, count)
		}
		return err
	})
}

// pluginHistory is the worst that any moment showed.
type pluginHistory struct {
	// Away is the most nodes without a ready device plugin, and Together the most plugins on one node.
	Away, Together int
	// Started counts the device plugins that started on any one node, the first included.
	Started int
}

// watchPlugins follows every change of every pod, from a state in which each node has its plugin.
func (w *world) watchPlugins(nodes int) (history func() pluginHistory) {
	var worst pluginHistory
	live, ever, begun := map[types.UID]*corev1.Pod{}, map[string]map[types.UID]bool{}, false
	stop := watchAll(w, w.Client.CoreV1().Pods("kube-system").Watch, func(pod *corev1.Pod, deleted bool) {
		on := pod.Spec.NodeName
		if !simulation.IsDevicePlugin(pod) || on == "" {
			return
		}
		live[pod.UID] = pod
		if deleted {
			delete(live, pod.UID)
		}
		if ever[on] == nil {
			ever[on] = map[types.UID]bool{}
		}
		ever[on][pod.UID] = true
		served, together := map[string]bool{}, 0
		for _, other := range live {
			if stack.PodReady(other) {
				served[other.Spec.NodeName] = true
			}
			if other.Spec.NodeName == on {
				together++
			}
		}
		begun = begun || len(served) == nodes
		if begun {
			worst = pluginHistory{max(worst.Away, nodes-len(served)), max(worst.Together, together), max(worst.Started, len(ever[on]))}
		}
	})
	return func() pluginHistory { stop(); return worst }
}

// watchInstallers lists the components that change hosts, each with a node for which a pod of it was ever made.
func (w *world) watchInstallers() (made func() []string) {
	seen := map[string]bool{}
	stop := watchAll(w, w.Client.CoreV1().Pods("").Watch, func(pod *corev1.Pod, _ bool) {
		if stack.RoleOf(pod) == catalog.Installer && pod.Labels[stack.Adopting] == "" {
			// The controller names the node in the pod's affinity, before the pod is bound.
			on := pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchFields[0].Values[0]
			seen[fmt.Sprintf("%s on %s", stack.ComponentOf(pod), on)] = true
		}
	})
	return func() []string { stop(); return slices.Sorted(maps.Keys(seen)) }
}

// asRendered checks that each live workload has the spec which a new one would
// get from the rendered manifest, and that the old manager owns nothing.
func (w *world) asRendered(file string) {
	w.t.Helper()
	for _, want := range w.rendered(file).Objects {
		ref := kinds.IDOf(want)
		live := w.get(ref)
		if live == nil {
			w.t.Fatalf("%s is missing", ref)
		}
		for _, entry := range live.GetManagedFields() {
			editedWithKubectl := entry.Manager == "kubectl" && entry.Operation != metav1.ManagedFieldsOperationApply
			if entry.Manager == "old-manager" || editedWithKubectl {
				w.t.Errorf("%s still has fields of %s (%s)", ref, entry.Manager, entry.Operation)
			}
		}
		if _, marked := live.GetAnnotations()[stack.Adopting]; marked {
			w.t.Errorf("%s is still marked", ref)
		}
		if ref.GroupKind() != kinds.DaemonSet && ref.GroupKind() != kinds.Deployment && ref.GroupKind() != kinds.ConfigMap {
			continue
		}
		resource, err := w.client.Resource(w.ctx, ref.GroupKind(), ref.Namespace)
		w.must(err)
		want.SetName("fresh")
		fresh, err := resource.Create(w.ctx, want, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		w.must(err)
		for _, field := range []string{"spec", "data"} {
			if diff := cmp.Diff(fresh.Object[field], live.Object[field]); diff != "" {
				w.t.Errorf("%s is not as rendered:\n%s", ref, diff)
			}
		}
	}
}

func (w *world) oldPluginMay(verb, resource string) bool {
	review, err := w.Client.AuthorizationV1().SubjectAccessReviews().Create(w.ctx, &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{
			User:               "system:serviceaccount:kube-system:old-plugin",
			ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Resource: resource},
		},
	}, metav1.CreateOptions{})
	w.must(err)
	return review.Status.Allowed
}

func discovered(name string, chip node.Chip, device, kind string) *machine {
	labels := map[string]string{
		"feature.node.kubernetes.io/pci-1200_19e5_" + device + ".present": "true", node.LabelPresent: "", node.LabelRuntime: "containerd",
		"accelerator": chip.Accelerator(), "workerselector": "dls-worker-node", "node-role.kubernetes.io/worker": "worker",
	}
	if kind != "" {
		labels[ascend.LabelAcceleratorType] = kind
	}
	return &machine{Node: testcluster.Node{Name: name, Labels: labels}, chip: chip, cards: 8}
}

func TestAdoptingFromTheOperatorLosesNothing(t *testing.T) {
	const base = `
driver: {version: 25.3.RC1}
pools: [{name: infer, chip: 310P}]
nodeD: {managed: false}
exporter: {managed: false}
trainer: {managed: false}
clusterd: {managed: false}
rscontroller: {managed: false}
mindioacp: {managed: false}
`
	w := newWorld(t)
	w.boot(discovered("a-busy", node.Chip910B, "d802", "module-910b-8"), discovered("b", node.Chip910B, "d802", "module-910b-8"),
		discovered("c", node.Chip910B, "d802", "module-910b-8"), discovered("infer", node.Chip310P, "d500", ""), cpuServer())
	w.must(w.client.Delete(w.ctx, jobsCRD, metav1.DeletePropagationBackground))
	w.awaitGone(jobsCRD)
	old := w.create("testdata/operator.yaml", 3)
	testtool.Eventually(t, func() error {
		job, err := w.Apply(w.ctx, volcanoJob("weeks"))
		old = append(old, job...)
		return err
	})
	flux := "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, " +
		"metadata: {name: operator, namespace: default}, spec: {suspend: %t}}"
	w.apply(fmt.Sprintf(flux, false))
	w.job("trainer", "a-busy", eightCards, "")
	old = append(old, w.get(kinds.NewID(schema.GroupKind{Kind: "Pod"}, "default", "trainer")))
	w.awaitPlugins(4)
	history, backups := w.watchPlugins(4), t.TempDir()
	adopt := func(file string, flags ...string) *run {
		return w.npu(append([]string{"adopt", file, "--backup-dir", backups, "--settle", "0s", "--accept-losses"}, flags...)...)
	}

	// The first plan is blocked, and prints the settings that the policy needs.
	adopt(policyFile(t, base), "--apply").exits(exitFailed,
		"from openFuyao's operator", "The old policy owns 14 objects", "spec.fromANewerVolcano", "ServiceAccount kube-system/old-plugin",
		"DaemonSet kube-system/ascend-device-plugin selects app=old-plugin; the rendered one selects name=ascend-device-plugin-ds",
		"DaemonSet default/npu-driver would be duplicated by DaemonSet npu-system/npu-driver",
		"spec: pools: - acceleratorType: module-910b-8 name: default", "node-role.kubernetes.io/worker",
		"devicePlugin on 4 nodes, node by node", "The old mindiotft pod ends on these nodes, and the policy puts none in its place: cpu",
		"they stay as they are: Deployment mindx-dl/resilience-controller",
		"Kustomization default/operator would put Deployment default/npu-operator back", "nothing was changed")
	if made, _ := os.ReadDir(backups); len(made) > 0 || w.node("b").Pool() != "" {
		t.Fatal("a blocked run changed something")
	}
	w.apply(fmt.Sprintf(flux, true))
	blocked := decode[plan.Plan](adopt(policyFile(t, base), "-o", "json").exits(exitFailed))
	if len(blocked.Blockers) != 1 {
		t.Fatalf("want the selectors and namespace as the one blocker: %+v", blocked.Blockers)
	}
	file := policyFile(t, base+strings.ReplaceAll(strings.TrimPrefix(blocked.Blockers[0].Snippet, "spec:"), "\n  ", "\n"))

	var ends []func()
	for _, name := range []string{"b", "c", "infer"} {
		ends = append(ends, w.job("short-"+name, name, eightCards, ""))
	}
	adopt(file).exits(exitFailed, "No NPU node is idle")
	for _, end := range ends {
		end()
	}
	adopt(file, "--operator", "default/typo").exits(exitUsage, "there is no Deployment default/typo")

	// It is interrupted while old pods have no owner, and then goes as far as the canary.
	r := adopt(file, "--apply")
	testtool.Eventually(t, func() error {
		if marked, err := w.client.Pods(w.ctx, "", stack.Adopting); len(marked) == 0 {
			return fmt.Errorf("no pod is marked (%w): %s", err, r)
		}
		return nil
	})
	r.interrupt()
	r.exits(exitInterrupted)
	adopt(file, "--apply", "--canary-only").exits(exitOK, "b: moved", "without --canary-only")
	left, err := w.client.Pods(w.ctx, "kube-system", stack.Adopting)
	w.must(err)
	if len(left) != 3 || !w.oldPluginMay("get", "endpoints") {
		t.Fatalf("%d old device plugins are left, want 3, with their old rights", len(left))
	}
	w.npu("status").says("[AdoptionUnfinished]")
	adopt(file, "--apply").exits(exitOK, "a-busy: moved", "cpu: moved",
		"kubectl delete npuclusterpolicy cluster", "helm uninstall -n default npu",
		"To go back")
	events := w.kubelets.Events()
	stopped := func(prefix string) int {
		return slices.IndexFunc(events, func(event simulation.Event) bool { return event.Stop && strings.HasPrefix(event.Pod, prefix) })
	}
	if operator, discovery := stopped("npu-operator"), stopped("npu-feature-discovery"); operator < 0 || discovery < operator {
		t.Errorf("want the operator stopped, then npu-feature-discovery: %+v", events)
	}

	// An object that the policy still owns shows when the garbage collector has done its work.
	control := w.apply(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: control, namespace: default, "+
		"ownerReferences: [{apiVersion: npu.openfuyao.com/v1, kind: NPUClusterPolicy, name: cluster, uid: %q}]}}", old[0].GetUID()))
	w.must(w.client.Delete(w.ctx, kinds.IDOf(old[0]), metav1.DeletePropagationForeground))
	w.awaitGone(kinds.IDOf(control[0]))
	w.awaitGone(kinds.IDOf(old[0]))
	for _, was := range old[1:] {
		now := w.get(kinds.IDOf(was))
		// A binding's role cannot be changed, so that one was made again.
		replaced := now != nil && now.GetUID() != was.GetUID() && was.GetName() != "volcano-scheduler-role"
		if now == nil || now.GetDeletionTimestamp() != nil || replaced {
			t.Errorf("%s did not survive", kinds.IDOf(was))
		}
	}
	w.asRendered(file)
	w.apply(string(manifests(t, file)))
	w.npu("wait", "-f", file).exits(exitOK)
	if got, want := history(), (pluginHistory{Away: 1, Together: 1, Started: 2}); got != want {
		t.Errorf("device plugins: %+v, want %+v", got, want)
	}
	revisions, err := kube.All[*appsv1.ControllerRevision](w.ctx, w.Client.AppsV1().ControllerRevisions("").List, metav1.ListOptions{})
	w.must(err)
	if slices.ContainsFunc(revisions, func(r *appsv1.ControllerRevision) bool {
		return strings.Contains(string(r.Data.Raw), stack.HoldAccount)
	}) {
		t.Error("a rollout could be undone to a template that is on hold")
	}
	if w.oldPluginMay("get", "endpoints") {
		t.Error("the old rights are still granted")
	}
	adopt(file, "--apply").exits(exitOK, "Everything has been adopted")
	w.goBack(backups, old[1:])
}

func TestAdoptingFromMindClusterNeverRunsTwoPluginsAndCanBeUndone(t *testing.T) {
	const spec = noExtras + `
driver: {version: 25.3.RC1}
exporter: {managed: false}
trainer: {managed: false}
vccontroller: {managed: false}
vcscheduler: {managed: false}
devicePlugin: {updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 2}}}
`
	w := newWorld(t)
	var machines []*machine
	for _, name := range []string{"a", "b", "c", "d", "infer"} {
		m := server910B(name, nil)
		if name == "infer" {
			m.chip = node.Chip310P
		}
		m.Labels = map[string]string{"accelerator": m.chip.Accelerator(), "workerselector": "dls-worker-node"}
		machines = append(machines, m)
	}
	w.boot(machines...)
	old := w.create("testdata/mindcluster.yaml", 99)
	w.awaitPlugins(5)
	history, backups, file := w.watchPlugins(5), t.TempDir(), policyFile(t, spec)
	adopt := func(flags ...string) *run {
		return w.npu(append([]string{"adopt", file, "--backup-dir", backups, "--settle", "0s", "--accept-losses"}, flags...)...)
	}
	adopt().exits(exitFailed, "from MindCluster's manifests", "ascend-device-plugin-daemonset-910, by ascend-device-plugin",
		"Pass --recreate to replace them: Deployment mindx-dl/clusterd selects app in (clusterd)")
	w.editNode("d", func(n *corev1.Node) {
		n.Spec.Taints = []corev1.Taint{{Key: "team", Effect: corev1.TaintEffectNoSchedule}}
	})
	adopt("--recreate").exits(exitFailed, "would lose their device plugin", "d (pool default)")
	w.editNode("d", func(n *corev1.Node) { n.Spec.Taints = nil })

	// A canary whose new device plugin crashes holds up every other node, in a second run too. No installer starts on those.
	installers := w.watchInstallers()
	w.kubelets.Overrule(func(pod *corev1.Pod) (simulation.PodFate, bool) {
		isNew := simulation.ComponentOf(pod) == catalog.DevicePlugin && pod.Labels[stack.Adopting] == ""
		return simulation.PodCrashing, isNew && pod.DeletionTimestamp == nil
	})
	r := adopt("--recreate", "--apply", "--canary", "c").says("keeps ending")
	r.interrupt()
	r.exits(exitInterrupted)
	left, err := w.client.Pods(w.ctx, "kube-system", stack.Adopting)
	w.must(err)
	if len(left) != 4 {
		t.Fatalf("%d old device plugins are left, want 4", len(left))
	}
	adopt("--recreate").exits(exitOK, "Finish the nodes that an earlier run began. c ", "Move the other nodes, 2 at a time")
	w.kubelets.Overrule(nil)
	w.awaitPlugins(5)
	for range 2 {
		adopt("--recreate", "--apply", "--canary-only").exits(exitOK)
	}
	if got, want := installers(), []string{"driver on c", "ociRuntime on c"}; !slices.Equal(got, want) {
		t.Errorf("installers were made as %q, want %q", got, want)
	}
	// The old DaemonSets are gone, and their pods still show what another policy would lose.
	w.npu("adopt", policyFile(t, spec+"release: v7.2.RC1"), "--recreate", "--accept-losses").exits(exitFailed,
		"--allow-downgrade: ", "DaemonSet kube-system/ascend-device-plugin-daemonset-910: image of device-plugin-01 changes")
	w.npu("export").exits(exitFailed, "an adoption is unfinished")
	adopt("--recreate", "--apply").exits(exitOK, "Never uninstall the Helm release mindcluster", "owner=helm,name=mindcluster")

	w.asRendered(file)
	w.npu("wait", "-f", file).exits(exitOK)
	if got := history(); got.Away > 2 || got.Together != 1 || got.Started != 2 {
		t.Errorf("device plugins: %+v, want at most 2 away, never 2 together, and one restart", got)
	}
	if w.get(kinds.IDOf(old[0])) != nil || w.get(kinds.IDOf(old[1])) != nil || w.get(kinds.IDOf(old[2])).GetUID() != old[2].GetUID() {
		t.Error("want the old device plugins gone, and NodeD kept")
	}

	w.goBack(backups, old)
}

// goBack runs the commands that adopt prints, on the first backup, and checks that the old objects are as they were.
func (w *world) goBack(backups string, old []*kube.Object) {
	t := w.t
	t.Helper()
	first, err := filepath.Glob(backups + "/npu-adopt-*")
	w.must(err)
	if nodes, err := os.ReadFile(first[0] + "/nodes.yaml"); !strings.Contains(string(nodes), "workerselector: dls-worker-node") {
		t.Errorf("the backup lacks the nodes' labels (%v)", err)
	}
	for _, step := range []string{
		"delete --ignore-not-found --cascade=foreground -f created.yaml", "replace -f replaced.yaml", "create -f deleted.yaml",
	} {
		command := exec.CommandContext(w.ctx, testtool.Require(t, "kubectl"),
			append(strings.Fields(step), "--kubeconfig", w.Kubeconfig, "--cache-dir", t.TempDir())...)
		command.Dir = first[0]
		if text, err := command.CombinedOutput(); err != nil {
			t.Fatalf("kubectl %s: %v\n%s", step, err, text)
		}
	}
	for _, was := range old {
		now := w.get(kinds.IDOf(was))
		for _, field := range []string{"spec", "data", "rules", "roleRef", "subjects"} {
			if diff := cmp.Diff(was.Object[field], now.Object[field]); diff != "" {
				t.Errorf("%s was not restored:\n%s", kinds.IDOf(was), diff)
			}
		}
	}
}
