package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/nodetest"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const testedStack = noServices + noExtras + `exporter: {managed: false}
nodeD: {managed: false}
driver: {managed: false}
images: {mirror: mirror.example.com, pullSecrets: [mirror]}
tests: {pytorch: [{chip: 910B}]}
`

func serverWith(name string, test simulation.NodeTest) *machine {
	m := server910B(name, nil)
	m.test = test
	return m
}

func (w *world) testPods() []*corev1.Pod {
	w.t.Helper()
	pods, err := w.client.Pods(w.ctx, "", node.LabelTest)
	w.must(err)
	return pods
}

func (w *world) awaitNoTestPod() {
	w.t.Helper()
	testtool.Eventually(w.t, func() error {
		if left := len(w.testPods()); left > 0 {
			return fmt.Errorf("%d pods of tests are left", left)
		}
		return nil
	})
}

// The scheduler is Kubernetes' own, and each pod's command really runs.
func TestNodesAreTestedThroughTheScheduler(t *testing.T) {
	w := newWorld(t)
	w.boot(cpuServer(), server910B("good", nil), server910B("half", nil), server910B("full", nil), server910B("cordoned", nil),
		serverWith("runc", simulation.NodeTest{Runc: true}), serverWith("short", simulation.NodeTest{Lost: 1}),
		serverWith("smi", simulation.NodeTest{SMI: `printf 'dcmi module\n\033[2Jinitialize failed * ret is -8005\n'; exit 187`}),
		serverWith("hangs", simulation.NodeTest{SMI: `while [ -d "$HOME" ]; do sleep 0.2; done`}))
	w.sync(testedStack)
	w.apply(`{apiVersion: v1, kind: Namespace, metadata: {name: confined, labels: {pod-security.kubernetes.io/enforce: restricted}}}`)
	w.npu("wait", "--nodes", "8").exits(exitOK)
	w.job("five", "half", "resources: {limits: {huawei.com/Ascend910: 5}}", "")
	w.job("eight", "full", eightCards, "")
	for _, name := range []string{"cordoned", "hangs"} {
		w.editNode(name, func(n *corev1.Node) { n.Spec.Unschedulable = true })
	}

	t.Run("without --apply it only plans", func(t *testing.T) {
		w := w.in(t)
		created := 0
		stop := watchAll(w, w.Client.CoreV1().Pods("").Watch, func(pod *corev1.Pod, _ bool) {
			if simulation.IsNodeTest(pod) {
				created++
			}
		})
		w.npu("test").exits(exitOK, "Test 5 of 8 chosen nodes at the level devices", "half (pool default): 3 of 8 cards",
			"full: not tested: jobs hold all of its usable cards", "cordoned: not tested: it is cordoned",
			"namespace npu-system with: mirror.example.com/", "Nothing was changed")
		w.npu("test", "full").exits(exitFailed, "No node can be tested now")
		w.npu("test", "cpu").exits(exitUsage, "no NPU has been seen")
		if stop(); created > 0 {
			t.Error("a pod was made")
		}
	})

	t.Run("each node fails at its own stage", func(t *testing.T) {
		w := w.in(t)
		r := w.npu("test", "--apply", "-n", "confined", "-o", "json").exits(exitFailed)
		got := map[string]string{}
		for _, result := range decode[nodetest.Report](r).Nodes {
			got[result.Node] = result.String()
		}
		const cordoned = "not tested: it is cordoned; name it to test it"
		want := map[string]string{
			"good": "passed on 8 of 8 cards", "half": "passed on 3 of 8 cards", "full": "not tested: jobs hold all of its usable cards",
			"cordoned": cordoned, "hangs": cordoned,
			"short": "failed at devices: the container has 7 cards, and was given 8",
			"smi":   `failed at npu-smi: npu-smi info ended with code 187: dcmi module \x1b[2Jinitialize failed * ret is -8005`,
			"runc":  got["runc"],
		}
		if diff := cmp.Diff(want, got); diff != "" || !strings.HasPrefix(got["runc"], "failed at devices: the container has no /") {
			t.Errorf("%s\n%s", got["runc"], diff)
		}
		text := w.npu("test", "smi", "--apply").exits(exitFailed, "smi default failed npu-smi 8/8", "0 passed, 1 failed, 0 not tested")
		if strings.Contains(r.String()+text.String(), "\x1b") {
			t.Error("a pod's log has reached the terminal raw")
		}
		w.awaitNoTestPod()
	})

	t.Run("a named node is tested despite its cordon, with the documented roles", func(t *testing.T) {
		w := w.in(t)
		w.grant("looker", "npu-status")
		w.npu("test", "good", "--apply", "--as", "looker").exits(exitNoAccess, "create pods in namespace npu-system", "nothing was changed")
		w.grant("tester", "npu-status", "npu-test")
		w.npu("test", "node/cordoned", "good", "--apply", "--as", "tester").exits(exitOK, "2 passed, 0 failed")
		w.npu("test", "good", "full", "--apply").exits(exitFailed, "1 passed, 0 failed, 1 not tested")
		w.npu("test", "good", "--apply", "-n", "absent").exits(exitFailed, `failed create 8/8 namespaces "absent" not found`)
	})

	t.Run("compute takes the policy's image, and here finds no torch_npu", func(t *testing.T) {
		w.in(t).npu("test", "good", "--level", "compute", "--apply", "-n", "confined").
			exits(exitFailed, "mirror.example.com/ascend/torch-npu:", "good default failed torch 8/8")
	})

	t.Run("a pod that hangs is deleted at an interruption", func(t *testing.T) {
		w := w.in(t)
		r := w.npu("test", "hangs", "--apply").says("hangs: running (npu-smi)")
		if secrets := w.testPods()[0].Spec.ImagePullSecrets; len(secrets) != 1 || secrets[0].Name != "mirror" {
			t.Errorf("the pod's pull secrets are %v", secrets)
		}
		r.interrupt()
		r.exits(exitInterrupted)
		w.awaitNoTestPod()
	})

	t.Run("the pods of a pair are restricted too, and a killed run's are deleted", func(t *testing.T) {
		w := w.in(t)
		w.kubelets.Overrule(func(pod *corev1.Pod) (simulation.PodFate, bool) {
			return simulation.PodReady, simulation.IsNodeTest(pod)
		})
		r := w.npu("test", "good", "cordoned", "--level", "collective", "--apply", "-n", "confined").says("cordoned: running; good: running")
		left := w.testPods()[0]
		r.interrupt()
		r.exits(exitInterrupted)
		w.awaitNoTestPod()

		left.ObjectMeta = metav1.ObjectMeta{Name: "left", Labels: left.Labels, Annotations: left.Annotations}
		w.kubelets.Overrule(func(pod *corev1.Pod) (simulation.PodFate, bool) { return simulation.PodReady, pod.Name == "left" })
		_, err := w.Client.CoreV1().Pods("confined").Create(w.ctx, left, metav1.CreateOptions{})
		w.must(err)
		w.npu("test", "good", "cordoned", "--apply", "-n", "confined").exits(exitOK, "earlier tests. confined/left", "2 passed")
		w.awaitNoTestPod()
	})
}
