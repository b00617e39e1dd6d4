// Package stack applies the rendered stack to a real control plane, and
// measures the built program against kustomize.
package stack

import (
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// The tests share the cluster, and so run one after another.
var shared = testcluster.Shared{Options: testcluster.Options{Restricted: true}}

func TestMain(m *testing.M) { os.Exit(shared.Run(m)) }

const header = "apiVersion: npu.openfuyao.com/v1\nkind: NPUClusterPolicy\nmetadata: {name: cluster}\n"

func testdata(t *testing.T, dir, name string) []byte {
	t.Helper()
	return []byte(testtool.ReadFile(t, testtool.Root(t, "testdata", dir, name)))
}

func apply(t *testing.T, c *testcluster.Cluster, stream []byte) []*unstructured.Unstructured {
	t.Helper()
	return testtool.Value(c.Apply(t.Context(), stream))(t)
}

// emptyCluster returns the cluster without the workloads and nodes of earlier tests, and
// with a stand-in for the kubelets.
func emptyCluster(t *testing.T) *testcluster.Cluster {
	c, _ := emptyClusterAndKubelets(t)
	return c
}

func emptyClusterAndKubelets(t *testing.T) (*testcluster.Cluster, *simulation.Simulation) {
	c := shared.Get(t)
	kubelets := simulation.Start(c, simulation.Options{})
	t.Cleanup(kubelets.Stop)
	everything, how := metav1.ListOptions{}, metav1.DeleteOptions{}
	for _, namespace := range testtool.Value(c.Client.CoreV1().Namespaces().List(t.Context(), everything))(t).Items {
		testtool.Must(t, c.Client.AppsV1().DaemonSets(namespace.Name).DeleteCollection(t.Context(), how, everything))
		testtool.Must(t, c.Client.AppsV1().Deployments(namespace.Name).DeleteCollection(t.Context(), how, everything))
	}
	// Nothing serves them here.
	testtool.Must(t, c.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().DeleteCollection(t.Context(), how, everything))
	testtool.Must(t, c.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().DeleteCollection(t.Context(), how, everything))
	eventuallyPlaced(t, c, placement{})
	testtool.Must(t, c.Client.CoreV1().Nodes().DeleteCollection(t.Context(), how, everything))
	return c, kubelets
}

func npuNode(name, pool string, taints ...corev1.Taint) testcluster.Node {
	return testcluster.Node{
		Name: name, Labels: map[string]string{node.LabelPool: pool, node.LabelPresent: ""},
		Taints: append(taints, corev1.Taint{Key: node.DefaultGateTaint, Effect: corev1.TaintEffectNoSchedule}),
	}
}
