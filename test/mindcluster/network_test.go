//go:build vendorsuite

package mindcluster

import (
	"bytes"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// trainingNetworkCounts starts from faultsWithoutClusterD: train-3 has no link and is ready, as it takes jobs of one pod.
func (s *suite) trainingNetworkCounts(t *testing.T) {
	const withoutLinks, withoutAddress = "train-3", "train-1"
	s.awaitCondition(t, withoutLinks, corev1.ConditionTrue, node.ReasonReady, "a job of several pods gets no card whose link is down")
	const selector = "nodeSelector: {"
	onThatServer := []byte(selector + corev1.LabelHostname + ": " + withoutLinks + ", ")
	job := s.submitGang(t, bytes.Replace(readJob(t, "volcano-job.yaml"), []byte(selector), onThatServer, 1))
	s.gangIsRefused(t, job)

	// The device plugin keeps an address that it has once read.
	s.Servers[withoutAddress].SetCards(cards{2: {NoAddress: true}})
	s.restartPlugin(t, withoutAddress)
	s.networkRequired = true
	s.applyPolicy(t)
	s.awaitCondition(t, withoutLinks, corev1.ConditionFalse, node.ReasonNetworkNotReady, "no link on Ascend910-0")
	s.awaitCondition(t, withoutAddress, corev1.ConditionFalse, node.ReasonNetworkNotReady, "no address on Ascend910-2")

	s.Servers[withoutLinks].SetCards(nil)
	s.Servers[withoutAddress].SetCards(nil)
	s.awaitCondition(t, withoutLinks, corev1.ConditionTrue, node.ReasonReady, "8 of 8")
	s.awaitCondition(t, withoutAddress, corev1.ConditionTrue, node.ReasonReady, "8 of 8")
	s.awaitGang(t, job, 4)
}

// gangIsRefused lets the scheduler see both of a job's pods, and fails if it places one.
func (s *suite) gangIsRefused(t *testing.T, job string) {
	testtool.Eventually(t, func() error {
		pods, err := s.Client.CoreV1().Pods(jobs).List(t.Context(), metav1.ListOptions{LabelSelector: "gang=" + job})
		if err == nil && len(pods.Items) != 2 {
			err = fmt.Errorf("the job has %d of its 2 pods", len(pods.Items))
		}
		return err
	})
	for range quietRounds {
		s.awaitSchedulerRound(t)
	}
	if placed := s.admittedPods(t); len(placed) > 0 {
		t.Fatalf("%s was placed on %s", placed[0].Name, placed[0].Spec.NodeName)
	}
}

func (s *suite) restartPlugin(t *testing.T, server string) {
	pods := s.Client.CoreV1().Pods(ascend.DevicePluginNamespace)
	testtool.Must(t, pods.DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{
		LabelSelector: node.LabelComponent + "=" + string(node.DevicePlugin), FieldSelector: "spec.nodeName=" + server,
	}))
}

func (s *suite) awaitCondition(t *testing.T, server string, status corev1.ConditionStatus, reason node.Reason, inMessage string) {
	t.Helper()
	testtool.Eventually(t, func() error {
		n, err := s.Client.CoreV1().Nodes().Get(t.Context(), server, metav1.GetOptions{})
		if err != nil {
			return err
		}
		return hasCondition(n, status, reason, inMessage)
	})
}
