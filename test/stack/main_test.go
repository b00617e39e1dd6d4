// Package stack applies the rendered stack to a real control plane, and
// measures the built program against kustomize.
package stack

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// The tests share the cluster, and so run one after another.
var shared = testcluster.Shared{Options: testcluster.Options{Restricted: true}}

func TestMain(m *testing.M) { os.Exit(shared.Run(m)) }

const header = "apiVersion: npu.openfuyao.com/v1\nkind: NPUClusterPolicy\nmetadata: {name: cluster}\n"

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

// output runs a program and returns what it prints.
func output(tb testing.TB, command *exec.Cmd, stdin string) []byte {
	tb.Helper()
	var stderr bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(stdin), &stderr
	out, err := command.Output()
	if err != nil {
		tb.Fatalf("%s: %v\n%s%.2000s", command, err, &stderr, out)
	}
	return out
}

func npuRender(tb testing.TB, stdin string, args ...string) []byte {
	tb.Helper()
	return output(tb, exec.Command(testtool.Program(tb, "npu-render"), args...), stdin)
}

func render(tb testing.TB, spec string) []byte {
	tb.Helper()
	return npuRender(tb, header+"spec: {"+spec+"}", "render", "-")
}

// fresh returns the cluster without the workloads and nodes of earlier tests, and
// with a stand-in for the kubelets.
func fresh(t *testing.T) *testcluster.Cluster {
	c, _ := freshWithKubelets(t)
	return c
}

func freshWithKubelets(t *testing.T) (*testcluster.Cluster, *simulation.Simulation) {
	c := shared.Get(t)
	kubelets := simulation.Start(c, simulation.Options{})
	t.Cleanup(kubelets.Stop)
	everything, how := metav1.ListOptions{}, metav1.DeleteOptions{}
	for _, namespace := range must(c.Client.CoreV1().Namespaces().List(t.Context(), everything))(t).Items {
		must(0, c.Client.AppsV1().DaemonSets(namespace.Name).DeleteCollection(t.Context(), how, everything))(t)
		must(0, c.Client.AppsV1().Deployments(namespace.Name).DeleteCollection(t.Context(), how, everything))(t)
	}
	// Nothing serves them here.
	must(0, c.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().DeleteCollection(t.Context(), how, everything))(t)
	must(0, c.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().DeleteCollection(t.Context(), how, everything))(t)
	eventuallyPlaced(t, c, placement{})
	must(0, c.Client.CoreV1().Nodes().DeleteCollection(t.Context(), how, everything))(t)
	return c, kubelets
}

func npuNode(name, pool string, taints ...corev1.Taint) testcluster.Node {
	return testcluster.Node{
		Name: name, Labels: map[string]string{node.LabelPool: pool, node.LabelPresent: ""},
		Taints: append(taints, corev1.Taint{Key: node.DefaultGateTaint, Effect: corev1.TaintEffectNoSchedule}),
	}
}
