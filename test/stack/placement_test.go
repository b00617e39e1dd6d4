package stack

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// placement lists each node's pods by component, and by pool where they have one.
type placement map[string][]string

// eventuallyPlaced waits until the cluster's pods are exactly those wanted.
func eventuallyPlaced(t *testing.T, c *testcluster.Cluster, want placement) {
	t.Helper()
	for _, pods := range want {
		slices.Sort(pods)
	}
	testtool.Eventually(t, func() error {
		pods, err := c.Client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		got := placement{}
		for _, pod := range pods.Items {
			at := pod.Spec.NodeName
			got[at] = append(got[at], strings.TrimSuffix(pod.Labels[node.LabelComponent]+"/"+pod.Labels[node.LabelPool], "/"))
			slices.Sort(got[at])
		}
		return testtool.Diff("pods by node", got, want)
	})
}

// podsOf lists the agent and a pool's components.
func podsOf(pool string, components ...string) []string {
	pods := []string{"agent"}
	for _, component := range components {
		pods = append(pods, strings.TrimSuffix(component+"/"+pool, "/"))
	}
	return pods
}

var (
	nodePods    = []string{"driver", "ociRuntime", "devicePlugin", "nodeD", "exporter", "mindiotft", "mindioacp"}
	controlPods = []string{"trainer", "clusterd", "rscontroller", "vcscheduler", "vccontroller"}
)

func addNodes(t *testing.T, c *testcluster.Cluster, nodes ...testcluster.Node) {
	for _, n := range nodes {
		testtool.Value(c.AddNode(t.Context(), n))(t)
	}
}

// applyTwice applies with strict validation, and checks that doing it again changes nothing.
func applyTwice(t *testing.T, c *testcluster.Cluster, stream []byte) {
	t.Helper()
	first := apply(t, c, stream)
	for i, again := range apply(t, c, stream) {
		// Controllers write the status of these, which moves only the resource version.
		hasStatus := again.GetGeneration() > 0
		rewritten := !hasStatus && again.GetResourceVersion() != first[i].GetResourceVersion()
		if rewritten || again.GetGeneration() != first[i].GetGeneration() {
			t.Errorf("a second apply changed %s %s", again.GetKind(), again.GetName())
		}
	}
}

func expectNoDrift(t *testing.T, c *testcluster.Cluster, stream []byte) {
	t.Helper()
	if out := kubectl(t, c, stream, "diff", "--server-side", "--field-manager="+testcluster.FieldManager); len(out) > 0 {
		t.Errorf("kubectl diff shows\n%s", out)
	}
}

func TestTheWholeStackGetsItsPodsUnderRestrictedPodSecurity(t *testing.T) {
	const controlPlane = "node-role.kubernetes.io/control-plane"
	for _, release := range []string{"v7.3.0", "v26.1.0"} {
		t.Run(release, func(t *testing.T) {
			c := emptyCluster(t)
			addNodes(t, c, npuNode("npu-1", "default"), npuNode("npu-2", "default"), testcluster.Node{Name: "cpu"})
			want := placement{"npu-1": podsOf("default", nodePods...), "npu-2": podsOf("default", nodePods...), "cpu": podsOf("", controlPods...)}
			// One release runs with a control-plane node, and one without.
			if release == "v7.3.0" {
				addNodes(t, c, testcluster.Node{
					Name: "control", Labels: map[string]string{controlPlane: ""}, Taints: []corev1.Taint{{Key: controlPlane, Effect: "NoSchedule"}},
				})
				want["control"], want["cpu"] = want["cpu"], podsOf("")
			}
			stream := render(t, "kubernetesVersion: '1.34', driver: {version: 25.5.0}, release: "+release)
			applyTwice(t, c, stream)
			eventuallyPlaced(t, c, want)

			expectNoDrift(t, c, stream)

			testtool.Value(c.Client.CoreV1().Nodes().Patch(t.Context(), "npu-2", types.MergePatchType,
				[]byte(`{"metadata":{"labels":{"`+node.LabelMaintenance+`":"true"}}}`), metav1.PatchOptions{}))(t)
			want["npu-2"] = podsOf("default", "driver", "ociRuntime", "mindiotft", "mindioacp")
			eventuallyPlaced(t, c, want)
		})
	}
}

func TestEachNodeGetsThePodsOfItsOwnPoolThroughItsTaints(t *testing.T) {
	c := emptyCluster(t)
	dedicated := corev1.Taint{Key: "example.com/train", Value: "true", Effect: "NoExecute"}
	starting := corev1.Taint{Key: "example.com/cni", Effect: "NoSchedule"}
	const long = "a-name-so-long-that-every-name-derived-from-it-must-be-cut-off"
	addNodes(t, c, npuNode("train-1", "train", dedicated), npuNode("train-2", "train", dedicated), npuNode("infer", "infer", starting),
		npuNode("long", long), npuNode("rest", "default"), testcluster.Node{Name: "cpu"})
	applyTwice(t, c, render(t, `driver: {version: 25.5.0}, mindiotft: {managed: false}, mindioacp: {managed: false}, pools: [
		{name: train, chip: 910B, taints: [{key: example.com/train, value: "true", effect: NoExecute}], mindiotft: {managed: true}},
		{name: infer, chip: 310P, startupTaints: [{key: example.com/cni, effect: NoSchedule}],
			exporter: {managed: false}, driver: {version: 25.5.1}},
		{name: `+long+`, chip: A3, nodeD: {imageSpec: {tag: v26.1.0}}}]`))
	eventuallyPlaced(t, c, placement{
		"train-1": podsOf("train", nodePods[:6]...), "train-2": podsOf("train", nodePods[:6]...), "infer": podsOf("infer", nodePods[:4]...),
		"long": podsOf(long, nodePods[:5]...), "rest": podsOf("default", nodePods[:5]...), "cpu": podsOf("", controlPods...),
	})
}

func TestAnExportGivesTheSameStackThroughKustomizeAndGetsItsPods(t *testing.T) {
	export := testdata(t, "export", "policy.yaml")
	stream := npuRender(t, string(export), "render", "-")
	env := installPlugin(t)
	direct := output(t, kustomize(t, env, "resources", stream), "")
	if generated := output(t, kustomize(t, env, "generators", export), ""); string(generated) != string(direct) {
		t.Errorf("kustomize gives other objects:\n%s", cmp.Diff(string(direct), string(generated)))
	}

	c := emptyCluster(t)
	addNodes(t, c, npuNode("npu", "default"), testcluster.Node{Name: "cpu"})
	applyTwice(t, c, stream)
	eventuallyPlaced(t, c, placement{"npu": podsOf("default", nodePods[:5]...), "cpu": podsOf("", controlPods...)})
}
