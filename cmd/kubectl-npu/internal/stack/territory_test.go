package stack

import (
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
	"github.com/npu-render/npu-render/test/rig/interleave"
)

func marks(namespace, name string, component node.Component) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: namespace, Name: name, Labels: map[string]string{node.LabelComponent: string(component)},
		Annotations: map[string]string{node.AnnotationGenerated: "true"},
	}
}

func daemonSet(namespace string, component node.Component) interleave.Object {
	return &appsv1.DaemonSet{ObjectMeta: marks(namespace, string(component), component)}
}

func namespace(name, level string, generated bool) interleave.Object {
	object := &corev1.Namespace{ObjectMeta: marks("", name, "")}
	object.Labels = map[string]string{"pod-security.kubernetes.io/enforce": level}
	if !generated {
		object.Annotations = nil
	}
	return object
}

func binding(namespace string) interleave.Object {
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: "npu-agent"}}
	return &rbacv1.ClusterRoleBinding{ObjectMeta: marks("", "npu-agent", node.Agent), Subjects: subjects}
}

func TestAWorkloadIsOursOnlyOnEvidenceFromOutsideItsNamespace(t *testing.T) {
	type objects = []interleave.Object
	plugin, tenants := daemonSet("kube-system", node.DevicePlugin), daemonSet("team", node.Agent)
	policy := &kube.Object{}
	policy.SetGroupVersionKind(kinds.DaemonSet.WithVersion("v1"))
	policy.SetNamespace("npu")
	for name, c := range map[string]struct {
		objects objects
		// firstRole may not list the evidence.
		firstRole bool
		rendered  *Rendered
		// want lists the namespaces of the stack's workloads.
		want, presumed string
	}{
		"a look-alike alone":   {objects: objects{tenants}},
		"one in default":       {objects: objects{daemonSet("default", node.Driver)}},
		"a rendered namespace": {objects: objects{tenants, namespace("npu", "privileged", true), daemonSet("npu", node.Driver)}, want: "npu"},
		"a binding":            {objects: objects{tenants, binding("default"), daemonSet("default", node.Agent)}, want: "default"},
		"the user's policy": {
			objects: objects{tenants, daemonSet("npu", node.Driver)}, rendered: &Rendered{Objects: []*kube.Object{policy}}, want: "npu",
		},
		"a namespace that its tenant has annotated": {objects: objects{tenants, namespace("team", "baseline", true)}},
		"someone else's privileged namespace":       {objects: objects{tenants, namespace("team", "privileged", false)}},
		"the default's name alone":                  {objects: objects{daemonSet("npu-system", node.Agent)}},
		"a fixed namespace, for its component only": {
			objects: objects{daemonSet("npu-exporter", node.Exporter), daemonSet("npu-exporter", node.Agent)}, want: "npu-exporter",
		},
		"installers in default, without the agent": {
			objects: objects{tenants, plugin, daemonSet("default", node.Driver)}, want: "default kube-system", presumed: "default",
		},
		"but not beside the real ones": {
			objects: objects{binding("npu"), daemonSet("npu", node.Agent), daemonSet("default", node.Driver)}, want: "npu",
		},
		"the first role, and the default namespace": {
			objects: objects{tenants, daemonSet("npu-system", node.Agent)}, firstRole: true, want: "npu-system", presumed: "npu-system",
		},
		"the first role, and one other namespace": {
			objects: objects{daemonSet("npu", node.Agent)}, firstRole: true, want: "npu", presumed: "npu",
		},
		"the first role, and two": {objects: objects{tenants, daemonSet("npu", node.Agent)}, firstRole: true, want: "no evidence"},
	} {
		interleave.Run(t, 0, func(t *testing.T, cluster *interleave.Cluster) {
			cluster.Put(c.objects...)
			cluster.Answer = func(r interleave.Request) (any, error) {
				if c.firstRole && slices.Contains([]string{"namespaces", "clusterrolebindings"}, r.Resource) {
					return nil, apierrors.NewForbidden(corev1.Resource(r.Resource), "", errors.New("no role allows it"))
				}
				return nil, nil
			}
			live := &Stack{}
			err := cluster.Start("read", func(ctx context.Context, config *rest.Config, _ *interleave.Process) error {
				client, err := kube.New(config, time.Second)
				if err == nil {
					live, err = ReadWith(ctx, client, c.rendered)
				}
				return err
			}).Wait(time.Minute)
			if errors.Is(err, ErrNoEvidence) && c.want == "no evidence" {
				return
			}
			if err != nil {
				t.Fatal(name, err)
			}
			var got []string
			for _, workload := range live.Workloads {
				got = append(got, workload.GetNamespace())
			}
			if strings.Join(got, " ") != c.want || live.Presumed() != c.presumed {
				t.Errorf("%s: got %v, presuming %q", name, got, live.Presumed())
			}
		})
	}
}

func TestInAnOpenNamespaceOnlyTheBasesOwnObjectsAreOurs(t *testing.T) {
	for name, want := range map[string]bool{"npu-agent-events": true, "other": false} {
		role := &rbacv1.Role{ObjectMeta: marks("default", name, node.Agent)}
		role.SetGroupVersionKind(kinds.Role.WithVersion("v1"))
		if got := (Territory{}).Owns(role); got != want {
			t.Errorf("%s: %t", name, got)
		}
	}
}

func TestANodesListNamesOnlyWhatTheAdmissionPolicyLetsTheAgentWrite(t *testing.T) {
	n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{node.AnnotationOwned: `{
		"labels": {"team": "a", "kubernetes.io/hostname": "u1", "accelerator": "x", "npu.openfuyao.com/pool": "p"},
		"annotations": ["example.com/keep", "npu.openfuyao.com/report"]}`}}}
	owned, err := Owned(n)
	want := node.Owned{Labels: map[string]string{"accelerator": "x", node.LabelPool: "p"}, Annotations: []string{node.AnnotationReport}}
	if diff := cmp.Diff(want, owned); diff != "" || err != nil {
		t.Error(diff, err)
	}
	if diff := cmp.Diff([]string{"label kubernetes.io/hostname", "label team", "annotation example.com/keep"}, FalseClaims(n)); diff != "" {
		t.Error(diff)
	}

	policy, err := os.ReadFile("../../../../bases/agent-admission/policy.yaml")
	if err != nil {
		t.Fatal(err)
	}
	// The renderer adds the plugin's label where a pool needs it.
	always := slices.DeleteFunc(AgentLabels(), func(key string) bool { return key == node.LabelPlugin })
	for variable, keys := range map[string][]string{"labels": always, "annotations": agentAnnotations()} {
		_, expression, _ := strings.Cut(string(policy), "- name: "+variable+"\n")
		expression, _, _ = strings.Cut(expression, "- name: ")
		allowed := regexp.MustCompile(`[\w.]+/[\w.-]+`).FindAllString(expression, -1)
		slices.Sort(allowed)
		if diff := cmp.Diff(slices.Compact(allowed), keys, cmpopts.SortSlices(strings.Compare)); diff != "" {
			t.Errorf("%s: %s", variable, diff)
		}
	}
}
