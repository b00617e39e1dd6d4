package testcluster_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

var shared = testcluster.Shared{Options: testcluster.Options{
	Restricted:  true,
	AuditPolicy: "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata, resources: [{resources: [pods]}]}]",
}}

func TestMain(m *testing.M) { os.Exit(shared.Run(m)) }

func pod(namespace string) []byte {
	return fmt.Appendf(nil, "{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: %s}, spec: {containers: [{name: c, image: i}]}}",
		namespace)
}

func TestApplyRefusesWhatAStrictRestrictedClusterRefuses(t *testing.T) {
	c := shared.Get(t)
	for stream, want := range map[string]string{
		string(pod("default")): "violates PodSecurity",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, date: {}}":           "date",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: b, a: c}}": "already set",
	} {
		if _, err := c.Apply(t.Context(), []byte(stream)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("applying %s: got %v, want an error with %q", stream, err, want)
		}
	}
}

func TestACustomResourceCanFollowItsDefinition(t *testing.T) {
	applied := testtool.Value(shared.Get(t).Apply(t.Context(), []byte(`# Only a comment.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Thing, plural: things}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
{apiVersion: example.com/v1, kind: Thing, metadata: {name: one}}
`)))(t)
	if len(applied) != 2 || applied[1].GetNamespace() != "default" {
		t.Errorf("applied %v, want the CRD and a Thing in the default namespace", applied)
	}
}

func TestAPodIsScheduledAndFollowsItsFate(t *testing.T) {
	c, ctx := shared.Get(t), t.Context()
	testtool.Value(c.AddNode(ctx, testcluster.Node{Name: "worker"}))(t)
	testtool.Value(c.Apply(ctx, pod("kube-system")))(t)
	kubelets := simulation.Start(c, simulation.Options{})
	defer kubelets.Stop()

	pods := c.Client.CoreV1().Pods("kube-system")
	await := func(f simulation.PodFate, reached func(corev1.ContainerStatus) bool) {
		t.Helper()
		kubelets.Overrule(func(*corev1.Pod) (simulation.PodFate, bool) { return f, true })
		testtool.Eventually(t, func() error {
			status := testtool.Value(pods.Get(ctx, "p", metav1.GetOptions{}))(t).Status
			if len(status.ContainerStatuses) == 0 || !reached(status.ContainerStatuses[0]) {
				return fmt.Errorf("status is %v", status)
			}
			return nil
		})
	}
	await(simulation.PodReady, func(s corev1.ContainerStatus) bool { return s.Ready })

	placed := testtool.Value(pods.Get(ctx, "p", metav1.GetOptions{}))(t)
	user := whoIs(t, testtool.Value(c.AsPod(ctx, placed))(t))
	if nodes := user.Extra["authentication.kubernetes.io/node-name"]; len(nodes) != 1 || nodes[0] != "worker" {
		t.Errorf("the pod's token stands for %v, want it bound to node worker", user)
	}

	await(simulation.PodCrashing, func(s corev1.ContainerStatus) bool { return s.State.Waiting != nil })
	await(simulation.PodNotReady, func(s corev1.ContainerStatus) bool { return s.State.Running != nil && !s.Ready })
	testtool.Must(t, pods.Delete(ctx, "p", metav1.DeleteOptions{}))
	testtool.Eventually(t, func() error {
		if left := testtool.Value(pods.List(ctx, metav1.ListOptions{}))(t).Items; len(left) > 0 {
			return fmt.Errorf("%d pods are left", len(left))
		}
		return nil
	})
	if log := testtool.Value(os.ReadFile(c.AuditLog))(t); !strings.Contains(string(log), `"verb":"delete"`) {
		t.Error("the audit log lacks the deletion")
	}
}

func TestDataAndTokensOutliveTheAPIServer(t *testing.T) {
	c, ctx := shared.Get(t), t.Context()
	id := testtool.Value(c.AsServiceAccount(ctx, "default", "default"))(t)
	testtool.Must(t, c.RestartAPIServer(ctx))
	testtool.Equal(t, "the token's user", whoIs(t, id).Username, "system:serviceaccount:default:default")
}

func whoIs(t *testing.T, id testcluster.Identity) authenticationv1.UserInfo {
	reviews := kubernetes.NewForConfigOrDie(id.Config).AuthenticationV1().SelfSubjectReviews()
	return testtool.Value(reviews.Create(t.Context(), &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{}))(t).Status.UserInfo
}
