package upgrade

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

func exporterMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "n", Name: name, Labels: map[string]string{node.LabelComponent: string(node.Exporter)}}
}

func exporterPod(ownerKind, owner string, phase corev1.PodPhase, ready corev1.ConditionStatus) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: exporterMeta(owner + "-x")}
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: ownerKind, Name: owner, Controller: new(true)}}
	if ownerKind == kinds.Job.Kind {
		pod.OwnerReferences[0].APIVersion = "batch/v1"
	}
	pod.Status = corev1.PodStatus{Phase: phase, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}}
	return pod
}

func readyPod(daemonSet string) *corev1.Pod {
	return exporterPod("DaemonSet", daemonSet, corev1.PodRunning, corev1.ConditionTrue)
}

func unreadyPod(daemonSet string) *corev1.Pod {
	return exporterPod("DaemonSet", daemonSet, corev1.PodRunning, corev1.ConditionFalse)
}

func TestADeviceUserHasLeftWhenNoneOfItsNodePodsRuns(t *testing.T) {
	for name, c := range map[string]struct {
		pods []*corev1.Pod
		want string
	}{
		"two DaemonSets": {[]*corev1.Pod{readyPod("first"), readyPod("second")}, "exporter"},
		"a running Job":  {[]*corev1.Pod{exporterPod("Job", "once", corev1.PodRunning, corev1.ConditionTrue)}, "exporter"},
		"a finished Job": {[]*corev1.Pod{exporterPod("Job", "once", corev1.PodSucceeded, corev1.ConditionFalse)}, ""},
		"a Deployment":   {[]*corev1.Pod{exporterPod("ReplicaSet", "hub", corev1.PodRunning, corev1.ConditionTrue)}, ""},
	} {
		if got := strings.Join(deviceUsersAmong(c.pods), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestEveryDeviceUserThatWasReadyMustComeBack(t *testing.T) {
	u := &upgrader{}
	for _, name := range []string{"first", "second", "broken"} {
		u.workloads = append(u.workloads, stack.Workloads(&appsv1.DaemonSet{ObjectMeta: exporterMeta(name)})...)
	}
	before := []*corev1.Pod{readyPod("first"), readyPod("second"), unreadyPod("broken")}
	a := &attempt{upgrader: u, hold: &hold{DeviceUsers: u.readyDeviceUsers(before)}}
	for want, pods := range map[string][]*corev1.Pod{
		"waiting for the pod of DaemonSet n/second":            {readyPod("first")},
		"waiting for the pod of DaemonSet n/second: not ready": {readyPod("first"), unreadyPod("second")},
		"": {readyPod("first"), readyPod("second")},
	} {
		if got := a.missingDeviceUser(&corev1.Node{}, pods); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
