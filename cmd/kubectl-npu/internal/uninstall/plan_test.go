package uninstall

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
	"github.com/npu-render/npu-render/test/rig/interleave"
)

// command returns the plan's text, and the error of making or applying it.
func (f *fleet) command(options Options, apply bool) (text string, err error) {
	options.Parallel = 2
	err = f.Start("run", func(ctx context.Context, config *rest.Config, out *interleave.Process) error {
		client, err := kube.New(config, time.Second)
		if err != nil {
			return err
		}
		p, err := Plan(ctx, client, options)
		if err != nil {
			return err
		}
		if text = p.Text(true); apply && len(p.Blockers) == 0 {
			return p.Run(ctx, out)
		}
		return nil
	}).Wait(time.Hour)
	return text, err
}

// dropInstallers changes the agent's configuration, so that every set-up host is a leftover.
func (f *fleet) dropInstallers() {
	interleave.Edit(f.Cluster, "npu-system", node.ConfigMapName, func(config *corev1.ConfigMap) {
		config.Data[node.ConfigKey] = strings.Replace(config.Data[node.ConfigKey], "- ociRuntime", "", 1)
	})
}

func TestAPlanTakesAsManyRequestsFor1500NodesAsFor3(t *testing.T) {
	rendered := render(t, "npu-system")
	interleave.Run(t, 0, func(t *testing.T, c *interleave.Cluster) {
		f := newFleet(c, rendered)
		f.dropInstallers()
		// The server in memory sends a list in one page.
		count := func(nodes int, options Options) (requests int) {
			for i := range nodes {
				n := bareNode(fmt.Sprint("node-", i))
				runAgent(n)
				n.Annotations[node.AnnotationReport] = `{"runtime":{"state":"Ready"}}`
				c.Put(n)
			}
			c.Before = func(interleave.Request) { requests++ }
			if text, err := f.command(options, false); err != nil || !strings.Contains(text, fmt.Sprint("node-", nodes-1, "\n")) {
				t.Fatalf("%v:\n%s", err, text)
			}
			return requests
		}
		whole, leftovers := count(3, Options{}), count(3, Options{Leftovers: true})
		if large := count(1500, Options{}); large != whole {
			t.Errorf("%d requests, and %d for 3 nodes", large, whole)
		}
		if large := count(1500, Options{Leftovers: true}); large != leftovers {
			t.Errorf("--leftovers: %d requests, and %d for 3 nodes", large, leftovers)
		}
	})
}

func TestARemovalGoesByWhatItFindsAtEachStep(t *testing.T) {
	inDefault, ordinary := render(t, "default"), render(t, "npu-system")
	// onStop makes a change when the first workload has gone, which is after the plan.
	onStop := func(f *fleet, change func()) {
		f.Wrote = func(r interleave.Request, _, _ interleave.Object) {
			if r.Resource == "daemonsets" {
				f.Wrote = nil
				change()
			}
		}
	}
	for name, c := range map[string]struct {
		inDefault bool
		options   Options
		prepare   func(*fleet)
		want      string
	}{
		"a list that cannot be read": {
			prepare: func(f *fleet) {
				f.Remove(interleave.Get[*appsv1.DaemonSet](f.Cluster, "npu-system", "npu-agent"))
				f.Remove(interleave.Get[*corev1.Pod](f.Cluster, "npu-system", "npu-agent-node-1"))
				interleave.Edit(f.Cluster, "", "node-1", func(n *corev1.Node) { n.Annotations[node.AnnotationOwned] = "{" })
			},
			want: "node-1: its presence labels, as the list cannot be read",
		},
		"a forged list": {want: "node-0: label kubernetes.io/hostname, annotation example.com/keep, taint dedicated"},
		"a namespace without evidence": {
			inDefault: true,
			prepare:   func(f *fleet) { f.Remove(interleave.Get[*rbacv1.ClusterRoleBinding](f.Cluster, "", "npu-agent")) },
			want:      "the DaemonSets in namespace default are. Name the policy",
		},
		"that namespace, with the policy": {
			inDefault: true, options: Options{Rendered: inDefault},
			prepare: func(f *fleet) { f.Remove(interleave.Get[*rbacv1.ClusterRoleBinding](f.Cluster, "", "npu-agent")) },
			want:    "PodTemplate kube-system/npu-uninstall",
		},
		"an object that is applied meanwhile": {
			prepare: func(f *fleet) {
				late := interleave.Get[*corev1.ConfigMap](f.Cluster, "npu-system", "npu-agent").DeepCopy()
				late.Name = "late"
				onStop(f, func() { f.Put(late) })
			},
			want: "error: ConfigMap npu-system/late has been applied since the plan was made",
		},
		"a pod that starts in a namespace that is to go": {
			options: Options{DeleteNamespaces: true},
			prepare: func(f *fleet) {
				lodger := metav1.ObjectMeta{Namespace: kinds.BaseNamespace, Name: "lodger"}
				onStop(f, func() { f.Put(&corev1.Pod{ObjectMeta: lodger, Spec: corev1.PodSpec{NodeName: "node-0"}}) })
			},
			want: "error: pods have started since the plan was made: npu-system/lodger",
		},
	} {
		interleave.Run(t, 0, func(t *testing.T, cluster *interleave.Cluster) {
			rendered := ordinary
			if c.inDefault {
				rendered = inDefault
			}
			f := newFleet(cluster, rendered)
			f.calm, f.Answer = true, f.answer
			if c.prepare != nil {
				c.prepare(f)
			}
			f.Every(time.Second, f.tick)
			text, err := f.command(c.options, true)
			if err != nil {
				text = "error: " + err.Error()
			}
			if !strings.Contains(text, c.want) {
				t.Errorf("%s: no %q in:\n%s", name, c.want, text)
			}
		})
	}
}

func TestPresenceLabelsStayWhereTheAgentIsNotToWriteThem(t *testing.T) {
	n := bareNode("a")
	runAgent(n)
	u := &uninstaller{}
	u.agent.add(node.Config{NodeLabels: false, GateTaint: gate})
	u.unmark(n)
	if !metav1.HasLabel(n.ObjectMeta, node.LabelPresent) || n.Labels[node.LabelPool] != "" {
		t.Error(n.Labels)
	}
}
