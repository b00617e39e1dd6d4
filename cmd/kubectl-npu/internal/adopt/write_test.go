package adopt

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
)

func decoded(t *testing.T, text string) *kube.Object {
	t.Helper()
	var object kube.Object
	if err := yaml.Unmarshal([]byte("{"+text+"}"), &object.Object); err != nil {
		t.Fatal(err)
	}
	return &object
}

func TestOnlyWhatCannotBeUpdatedAndHoldsNoUsersDataIsRecreated(t *testing.T) {
	const (
		binding = "apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {name: %s}"
		crd     = "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {scope: %s}"
		daemons = "apiVersion: apps/v1, kind: DaemonSet, spec: {selector: {matchLabels: {app: %s}}}"
		job     = "apiVersion: batch/v1, kind: Job, metadata: {annotations: {" + node.AnnotationHash + ": %s}}"
	)
	for format, want := range map[string]bool{binding: true, job: true, crd: false, daemons: false} {
		rendered, other := decoded(t, fmt.Sprintf(format, "a")), decoded(t, fmt.Sprintf(format, "b"))
		if got := mustRecreate(rendered, other); got != want {
			t.Errorf("%s: got %t, want %t", rendered.GetKind(), got, want)
		}
		if mustRecreate(rendered, rendered) {
			t.Errorf("%s is recreated although it is as rendered", rendered.GetKind())
		}
	}
}

func TestEachOldPodGoesToTheDaemonSetThatIsMostLikeIt(t *testing.T) {
	const format = "apiVersion: %s, kind: %s, metadata: {name: %s, labels: {" + node.LabelComponent + ": nodeD}}, " +
		"spec: {template: {spec: {containers: [{name: main, image: new.example/%s}]}}}"
	wanted, err := stack.DecodeWorkloads(
		decoded(t, fmt.Sprintf(format, "batch/v1", "Job", "once", "probe")),
		decoded(t, fmt.Sprintf(format, "apps/v1", "DaemonSet", "first", "daemon")),
		decoded(t, fmt.Sprintf(format, "apps/v1", "DaemonSet", "second", "probe")))
	if err != nil {
		t.Fatal(err)
	}
	for image, want := range map[string]string{"old.example/daemon:v1": "first", "old.example/probe:v1": "second", "other": "first"} {
		pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "old", Image: image}}}}
		pod.Labels = map[string]string{stack.Adopting: string(node.NodeD)}
		if got, found := successorOf(pod, wanted, &corev1.Node{}); !found || got.GetName() != want {
			t.Errorf("%s: got %v, want %s", image, got, want)
		}
	}
}
