package upgrade

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/nodetest"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/interleave"
)

var deviceTest = nodetest.Settings{Level: nodetest.Devices, Image: "shell"}

func (f *fleet) testPods() []*corev1.Pod {
	return slices.DeleteFunc(interleave.List[*corev1.Pod](f.Cluster), func(pod *corev1.Pod) bool { return pod.Labels[node.LabelTest] == "" })
}

// runTests plays the scheduler in one tick, and the container in a later one.
func (m *machine) runTests(n *corev1.Node) {
	cordon := &corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	for _, pod := range m.testPods() {
		selected, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(n)
		if !selected || stack.Finished(pod) {
			continue
		}
		interleave.Edit(m.Cluster, pod.Namespace, pod.Name, func(pod *corev1.Pod) {
			admitted := !n.Spec.Unschedulable || corev1helpers.TolerationsTolerateTaint(klog.Background(), pod.Spec.Tolerations, cordon, false)
			switch {
			case pod.Spec.NodeName == "" && admitted && m.ownPod(node.DevicePlugin) != nil:
				pod.Spec.NodeName = m.name
			case pod.Spec.NodeName == "", m.Chance(0.7):
			case m.failsTest:
				ended := &corev1.ContainerStateTerminated{ExitCode: 1, Message: "npu-test: failed at npu-smi: no answer"}
				pod.Status.Phase = corev1.PodFailed
				pod.Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Terminated: ended}}}
			default:
				pod.Status.Phase, m.proven = corev1.PodSucceeded, m.state == node.StepReady
			}
		})
	}
}

func (f *fleet) checkNoTestPod() {
	f.Do(func() {
		for _, pod := range f.testPods() {
			f.Failf("%s is left", pod.Name)
		}
	})
}

func TestANodeThatFailsItsTestIsNotGivenBackByAnyRunButAnAbort(t *testing.T) {
	withFleet(t, "a b c", func(f *fleet) { f.machine("b").failsTest = true }, func(f *fleet) {
		f.ends(f.begin(Options{Test: deviceTest}), "b: test devices: failed at npu-smi: no answer; the node stays cordoned",
			"verify, test (devices, in namespace kube-system), restore", "a: test devices: passed on 8 of 8 cards")
		f.checkNoTestPod()
		f.ends(f.begin(Options{}), "blocked", "were begun with --test")
		f.Do(func() {
			if !f.machine("b").node().Spec.Unschedulable || f.machine("c").installs > 0 {
				f.Failf("the failure has not stopped the run with its node cordoned")
			}
			f.machine("b").failsTest = false
		})
		f.ends(f.begin(Options{Test: deviceTest}), "", "b: test devices: passed", "c: test devices: passed")
		f.checkUpgraded("a", "b", "c")
	})
}

func TestThePodOfAKilledRunsTestIsDeletedAndNotWaitedFor(t *testing.T) {
	withFleet(t, "a", func(*fleet) {}, func(f *fleet) {
		killed := f.says(f.begin(Options{Test: deviceTest}), "created pod")
		f.Do(func() {
			killed.Kill()
			// No machine runs it, so it never ends.
			interleave.Edit(f.Cluster, stackNamespace, f.testPods()[0].Name, func(pod *corev1.Pod) {
				pod.Spec.NodeName, pod.Spec.NodeSelector = "a", map[string]string{"no": "node"}
			})
		})
		f.ends(f.begin(Options{Test: deviceTest}), "", "the pod of an earlier test", "test devices: passed on 8 of 8")
		f.checkUpgraded("a")
		f.checkNoTestPod()
	})
}

func TestATestThatCannotRunBlocksTheUpgradeBeforeItBegins(t *testing.T) {
	withFleet(t, "a", func(*fleet) {}, func(f *fleet) {
		f.ends(f.begin(Options{Test: nodetest.Settings{Level: nodetest.Compute}}), "blocked", "a: the policy has no PyTorch image for the 910B")
		f.Do(func() {
			f.Answer = func(r interleave.Request) (any, error) {
				if r.Verb == "create" && r.Resource == "pods" {
					return nil, apierrors.NewBadRequest("not here")
				}
				return nil, nil
			}
		})
		f.ends(f.begin(Options{Test: deviceTest}), "blocked", "pool default: not here")
		f.checkUpgraded()
	})
}

func TestANodeInSomeoneElsesMaintenanceGoesBackToItUntested(t *testing.T) {
	withFleet(t, "a", func(f *fleet) {
		f.machine("a").edit(func(n *corev1.Node) { metav1.SetMetaDataLabel(&n.ObjectMeta, node.LabelMaintenance, "repair") })
	}, func(f *fleet) {
		f.ends(f.begin(Options{Test: deviceTest}), "", "not tested: the node was already in maintenance")
		f.checkUpgraded("a")
	})
}
