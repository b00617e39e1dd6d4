package stack

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// nodeWith is a node as its agent leaves it once that plugin has the cards.
func nodeWith(plugin node.Plugin, name, pool string) testcluster.Node {
	n := npuNode(name, pool)
	n.Labels[node.LabelPlugin] = string(plugin)
	return n
}

func TestTheVNPUOverlayGetsItsPodsAndDoesNotDrift(t *testing.T) {
	c := emptyCluster(t)
	addNodes(t, c, nodeWith(node.PluginVNPU, "small", "small"), npuNode("changing", "large"), testcluster.Node{Name: "cpu"})
	stream := npuRender(t, "", "render", testtool.Root(t, "overlays", "vnpu", "policy.yaml"))
	applyTwice(t, c, stream)
	beside := []string{"driver", "ociRuntime", "exporter", "vnpu.clientUpdate", "vnpu.exporter"}
	eventuallyPlaced(t, c, placement{
		"small":    podsOf("small", append(beside, "vnpu.devicePlugin")...),
		"changing": podsOf("large", beside...),
		"cpu":      podsOf("", "vcscheduler", "vccontroller", "volcano.admission"),
	})
	expectNoDrift(t, c, stream)
}

func TestTheDRAOverlayGetsItsPodsAndDoesNotDrift(t *testing.T) {
	c := emptyCluster(t)
	addNodes(t, c, nodeWith(node.PluginDRA, "whole", "whole"), nodeWith(node.PluginDRA, "shared", "shared"),
		npuNode("other", "default"), testcluster.Node{Name: "cpu"})
	stream := npuRender(t, "", "render", testtool.Root(t, "overlays", "dra", "policy.yaml"))
	applyTwice(t, c, stream)
	with := func(more ...string) []string { return append(more, "driver", "ociRuntime", "nodeD", "exporter") }
	eventuallyPlaced(t, c, placement{
		"whole":  podsOf("whole", with("dra.kubeletPlugin")...),
		"shared": podsOf("shared", with("dra.kubeletPlugin", "dra.softVNPU.vcannrtInstaller")...),
		"other":  podsOf("default", with("devicePlugin")...),
		"cpu":    podsOf("", "trainer", "clusterd", "vcscheduler", "vccontroller"),
	})
	expectNoDrift(t, c, stream)

	pods := testtool.Value(c.Client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{
		LabelSelector: node.LabelComponent + "=dra.kubeletPlugin", FieldSelector: "spec.nodeName=whole",
	}))(t)
	asPlugin := kubernetes.NewForConfigOrDie(testtool.Value(c.AsPod(t.Context(), &pods.Items[0]))(t).Config)
	testtool.Must(t, simulation.DRAPlugin{Client: asPlugin, Node: "whole", Mode: "full"}.Publish(t.Context(), 8))
	testtool.Eventually(t, func() error { // The API server takes a moment to load a policy.
		answer := fmt.Sprint(simulation.DRAPlugin{Client: asPlugin, Node: "shared", Mode: "full"}.Publish(t.Context(), 8))
		if !strings.Contains(answer, "only the ResourceSlices of its own node") {
			return fmt.Errorf("a slice of another node gives %s", answer)
		}
		return nil
	})
}

// onlyPlugins leaves the agent, and what hands out cards.
const onlyPlugins = `kubernetesVersion: '1.34', driver: {managed: false}, ociRuntime: {managed: false}, nodeD: {managed: false},
	exporter: {managed: false}, mindiotft: {managed: false}, mindioacp: {managed: false}, trainer: {managed: false},
	clusterd: {managed: false}, rscontroller: {managed: false}, volcano: {flavor: external}, `

// The agent would not write the label so early. Here someone has, and nothing prunes the old DaemonSet.
func TestWhateverTheLabelsSayANodeRunsOnePlugin(t *testing.T) {
	c := emptyCluster(t)
	addNodes(t, c, nodeWith(node.PluginDRA, "npu", "default"))
	apply(t, c, render(t, onlyPlugins))
	eventuallyPlaced(t, c, placement{"npu": podsOf("default", "devicePlugin")})

	apply(t, c, render(t, onlyPlugins+"devicePlugin: {managed: false}, dra: {managed: true, kubeletPlugin: {}}"))
	testtool.Eventually(t, func() error {
		pods := testtool.Value(c.Client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{FieldSelector: "spec.nodeName="}))(t)
		if len(pods.Items) != 1 || !strings.Contains(fmt.Sprint(pods.Items[0].Status.Conditions), "anti-affinity") {
			return fmt.Errorf("the DRA plugin is not kept off by the device plugin: %v", pods.Items)
		}
		return nil
	})
	testtool.Must(t, c.Client.AppsV1().DaemonSets("kube-system").Delete(t.Context(), "ascend-device-plugin", metav1.DeleteOptions{}))
	eventuallyPlaced(t, c, placement{"npu": podsOf("default", "dra.kubeletPlugin")})
}

func TestTheDRAWebhookGetsItsPodAndStopsOnlyClaimsWithParameters(t *testing.T) {
	c := emptyCluster(t)
	addNodes(t, c, testcluster.Node{Name: "cpu"})
	stream := npuRender(t, "", "render", testtool.Root(t, "testdata", "render", "dra", "policy.yaml"))
	applyTwice(t, c, stream)
	eventuallyPlaced(t, c, placement{"cpu": podsOf("", "trainer", "clusterd", "vcscheduler", "vccontroller", "dra.webhook")})
	expectNoDrift(t, c, stream)

	// Its certificate is none, so the API server fails before it calls.
	claim := func(name, driver string) error {
		_, err := c.Apply(t.Context(), fmt.Appendf(nil, `{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: %s},
 spec: {devices: {requests: [{name: npu, exactly: {deviceClassName: a}}],
  config: [{opaque: {driver: %s, parameters: {}}}]}}}`, name, driver))
		return err
	}
	if answer := fmt.Sprint(claim("ours", "npu.example.com")); !strings.Contains(answer, "failed calling webhook") {
		t.Errorf("a claim with parameters for the driver gives %s", answer)
	}
	testtool.Must(t, claim("theirs", "gpu.example.com"))
}

// allocations waits until that many pods of a namespace are placed, and counts their claims by node and card.
func allocations(t *testing.T, c *testcluster.Cluster, namespace string, placed, waiting int) map[string]int {
	t.Helper()
	testtool.Eventually(t, func() error {
		pods := testtool.Value(c.Client.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{}))(t).Items
		unplaced := slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool { return pod.Spec.NodeName != "" })
		refused := slices.DeleteFunc(slices.Clone(unplaced), func(pod corev1.Pod) bool {
			return !strings.Contains(fmt.Sprint(pod.Status.Conditions), "cannot allocate all claims")
		})
		if len(pods) != placed+waiting || len(unplaced) != waiting || len(refused) != waiting {
			return fmt.Errorf("%s has %d pods, and these are not placed: %v", namespace, len(pods), unplaced)
		}
		return nil
	})
	cards := map[string]int{}
	for _, claim := range testtool.Value(c.Client.ResourceV1().ResourceClaims(namespace).List(t.Context(), metav1.ListOptions{}))(t).Items {
		if claim.Status.Allocation == nil {
			continue
		}
		for _, result := range claim.Status.Allocation.Devices.Results {
			cards[result.Pool+"/"+result.Device]++
		}
	}
	return cards
}

func TestTheSchedulerAllocatesTheExamplesClaimsThroughOurClasses(t *testing.T) {
	c := testcluster.New(t, testcluster.Options{FeatureGates: "DRAConsumableCapacity=true"})
	const pool = "{name: %s, chip: 910B, nodeSelector: {vnpu-mode: %s, schedulingPolicy: %s}}, "
	modes := map[string][2]string{
		"full": {"full", "none"}, "hard": {"hard", "none"},
		"elastic": {"soft", "elastic"}, "fixed": {"soft", "fixed-share"}, "best-effort": {"soft", "best-effort"},
	}
	pools := ""
	for _, name := range slices.Sorted(maps.Keys(modes)) {
		mode, policy := modes[name][0], modes[name][1]
		pools += fmt.Sprintf(pool, name, mode, policy)
		labels := map[string]string{node.LabelPool: name, "vnpu-mode": mode, "schedulingPolicy": policy}
		addNodes(t, c, testcluster.Node{Name: name, Labels: labels})
		testtool.Must(t, simulation.DRAPlugin{Client: c.Client, Node: name, Mode: mode, Policy: policy}.Publish(t.Context(), 1))
	}
	spec := onlyPlugins + "devicePlugin: {managed: false}, dra: {managed: true, kubeletPlugin: {}, deviceClasses: {}, softVNPU: {}}, " +
		"pools: [" + pools + "]"
	apply(t, c, render(t, spec))

	// Each node has one card, which holds this many of the example's claims.
	for name, fit := range map[string]int{"full": 1, "hard": 4, "elastic": 2, "fixed": 2, "best-effort": 2} {
		apply(t, c, []byte("{apiVersion: v1, kind: Namespace, metadata: {name: "+name+"}}"))
		example := npuRender(t, header+"spec: {"+spec+"}", "example", "-", "--pool="+name, "--kind=pod")
		template, pod, _ := strings.Cut(string(example), "---\n")
		apply(t, c, []byte(strings.Replace(template, "metadata:\n", "metadata:\n  namespace: "+name+"\n", 1)))
		for i := range fit + 1 {
			// Without its selector, only the class keeps the pod off the other nodes.
			var copied corev1.Pod
			testtool.Must(t, yaml.UnmarshalStrict([]byte(pod), &copied))
			if copied.Name += fmt.Sprint(i); i > 0 {
				copied.Spec.NodeSelector = nil
			}
			testtool.Value(c.Client.CoreV1().Pods(name).Create(t.Context(), &copied, metav1.CreateOptions{}))(t)
		}
		testtool.Equal(t, "claims by card", allocations(t, c, name, fit, 1), map[string]int{name + "/npu-0": fit})
	}
}
