package servertest

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/npu-render/internal/diff"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// A step changes the policy that the steps before it left. It names the
// components whose pods it should replace, so that the claims and the cluster
// cannot agree by both doing nothing.
var steps = []struct {
	name, change string
	replaced     []string
}{
	{"a first install", `{}`, nil},
	{"a flag", `{clusterd: {logRotate: {logLevel: debug}}, devicePlugin: {flags: {hotReset: "0"}}}`, split("clusterd devicePlugin")},
	{"a driver version", `{driver: {version: 25.5.1}}`, split("driver")},
	{"a ConfigMap that is hashed", `{vcscheduler: {pluginName: volcano-npu_v7.3.0_linux-aarch64}}`, split("vcscheduler")},
	{"a ConfigMap that is reloaded", `{pools: [{name: default, devices: 8}]}`, nil},
	{"a rollout's pace", `{nodeD: {updateStrategy: {rollingUpdate: {maxUnavailable: 50%}}}}`, nil},
	{"a workload's own annotation", `{patches: [{target: {kind: DaemonSet|Deployment}, patch: '{metadata: {annotations: {a: b}}}'}]}`, nil},
	{"values that the server completes", `{nodeD: ` + terse + `, trainer: ` + terse + `}`, split("nodeD trainer")},
	{"the same values, spelled out", `{nodeD: ` + spelledOut + `, trainer: ` + spelledOut + `}`, nil},
	{"a template under OnDelete", `{exporter: {updateStrategy: {type: OnDelete}, podLabels: {a: b}}}`, nil},
	{"the end of OnDelete", `{exporter: {updateStrategy: {type: RollingUpdate}}}`, split("exporter")},
	{"a rolling update with a pace", withStrategy(`{"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": 1}}`), nil},
	{"Recreate after a pace", withStrategy(`{"type": "Recreate"}`), nil},
	{"a rolling update with no pace", withStrategy(`{"type": "RollingUpdate"}`), nil},
	{"Recreate after no pace", withStrategy(`{"type": "Recreate"}`), split("vccontroller")},
	{"a selector", `{nodeD: {selectorLabels: {a: b}}, clusterd: {selectorLabels: {app: clusterd, a: c}}}`, split("clusterd nodeD")},
	{"a component switched off", `{mindiotft: {managed: false}, rscontroller: {managed: false}}`, split("mindiotft rscontroller")},
}

// withStrategy patches the strategy of Volcano's controller.
func withStrategy(strategy string) string {
	return `{patches: [{target: {kind: Deployment, name: volcano-controllers},
  patch: '[{"op": "add", "path": "/spec/strategy", "value": ` + strategy + `}]'}]}`
}

const (
	terse = `{resources: {limits: {ephemeral-storage: 1Gi}}, readinessProbe: {exec: {command: [a]}},
  env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}],
  volumeSpec: {volumes: [{name: a}, {name: b, secret: {secretName: b}}, {name: c, hostPath: {path: /c}},
    {name: d, projected: {sources: [{serviceAccountToken: {path: d}}]}}]}}`
	spelledOut = `{resources: {limits: {ephemeral-storage: 1073741824}},
  readinessProbe: {exec: {command: [a]}, timeoutSeconds: 1, periodSeconds: 10, failureThreshold: 3},
  env: [{name: A, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}],
  volumeSpec: {volumes: [{name: a, emptyDir: {}}, {name: b, secret: {secretName: b, defaultMode: 420}},
    {name: c, hostPath: {path: /c, type: ""}},
    {name: d, projected: {defaultMode: 420, sources: [{serviceAccountToken: {path: d, expirationSeconds: 3600}}]}}]}}`
)

func TestDiffsClaimsAgreeWithTheControllers(t *testing.T) {
	live := stack{Cluster: shared.Get(t), t: t}
	defer simulation.Start(live.Cluster, simulation.Options{}).Stop()
	// The other tests' dry runs must not meet these objects.
	defer func() { live.sync(nil, nil) }()

	spec := baseSpec()
	for _, step := range steps {
		var change tree
		must(t, yaml.Unmarshal([]byte(step.change), &change))
		overlay(spec, change)
		text, err := policyText(spec)
		must(t, err)
		result := render(text)
		if result.Findings.HasErrors() {
			t.Fatalf("%s: %v", step.name, errorsOf(result))
		}
		report, err := diff.Compare(manifests(live.objects), manifests(result.Objects))
		must(t, err)
		if len(report.Objects) == 0 {
			t.Errorf("%s changes nothing", step.name)
		}

		before := live.pods()
		live.sync(result.Objects, report)
		after := live.pods()
		var replaced []string
		for _, w := range report.Workloads {
			was, is := before[w.Component], after[w.Component]
			if got := observed(was, is); got != claimed[w.Pods] {
				t.Errorf("%s: diff says %q of %s, but its pod is %s", step.name, w.Pods, w.ID, got)
			}
			if was != "" && was != is {
				replaced = append(replaced, string(w.Component))
			}
		}
		slices.Sort(replaced)
		if diff := cmp.Diff(step.replaced, replaced); diff != "" {
			t.Errorf("%s: replaced pods (-want +got):\n%s", step.name, diff)
		}
	}
}

// claimed says what each claim means for a workload's one pod. The only step that
// restarts some pods is one in which that pod is among them.
var claimed = map[diff.Fate]string{
	diff.Keep: "kept", diff.Wait: "kept", diff.Start: "new", diff.Stop: "gone",
	diff.Restart: "replaced", diff.RestartSome: "replaced",
}

func observed(was, is types.UID) string {
	switch {
	case was == "" && is == "":
		return "missing"
	case was == is:
		return "kept"
	case was == "":
		return "new"
	case is == "":
		return "gone"
	}
	return "replaced"
}

func overlay(base, change tree) {
	for key, value := range change {
		inner, isTree := value.(tree)
		if old, wasTree := base[key].(tree); isTree && wasTree {
			overlay(old, inner)
		} else {
			base[key] = value
		}
	}
}

func manifests(objects []fn.Object) [][]byte {
	all := make([][]byte, len(objects))
	for i, object := range objects {
		all[i] = object.YAML
	}
	return all
}

// stack is what has been synced to the cluster.
type stack struct {
	*testcluster.Cluster
	t       *testing.T
	objects []fn.Object
}

func identity(o fn.Object) kinds.ID {
	return kinds.ID{Group: schema.FromAPIVersionAndKind(o.APIVersion, o.Kind).Group, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
}

// sync prunes and applies, and waits for the controllers. The server must refuse
// exactly the updates that the report says need a replacement.
func (s *stack) sync(objects []fn.Object, report *diff.Report) {
	for _, old := range s.objects {
		if old.Kind != "Namespace" && !slices.ContainsFunc(objects, func(o fn.Object) bool { return identity(o) == identity(old) }) {
			s.remove(old)
		}
	}
	for _, object := range objects {
		unchanged := slices.ContainsFunc(s.objects, func(o fn.Object) bool { return bytes.Equal(o.YAML, object.YAML) })
		if object.Kind == "CustomResourceDefinition" || unchanged {
			continue
		}
		foretold := slices.ContainsFunc(report.Objects, func(o diff.ObjectChange) bool {
			return o.ID == identity(object) && o.Action == diff.Replace
		})
		_, err := s.Apply(s.t.Context(), object.YAML)
		if apierrors.IsInvalid(err) != foretold {
			s.t.Errorf("%s: diff says that it needs a replacement: %t; the server says: %v", identity(object), foretold, err)
		}
		if apierrors.IsInvalid(err) {
			s.remove(object)
			_, err = s.Apply(s.t.Context(), object.YAML)
		}
		must(s.t, err)
	}
	s.objects = objects
	testtool.Eventually(s.t, s.settled)
}

func (s *stack) remove(object fn.Object) {
	if object.Kind == "CustomResourceDefinition" {
		return
	}
	client, err := s.Resource(schema.FromAPIVersionAndKind(object.APIVersion, object.Kind), object.Namespace)
	must(s.t, err)
	must(s.t, client.Delete(s.t.Context(), object.Name, metav1.DeleteOptions{}))
}

// settled holds once each controller has seen its object's newest generation and
// is done with it, and no other pod is left.
func (s *stack) settled() error {
	sets, err := s.Client.AppsV1().DaemonSets("").List(s.t.Context(), metav1.ListOptions{})
	must(s.t, err)
	for _, set := range sets.Items {
		current := set.Status.UpdatedNumberScheduled == 1 || set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType
		if set.Status.ObservedGeneration != set.Generation || set.Status.NumberReady != 1 || !current {
			return fmt.Errorf("%s is at %+v", set.Name, set.Status)
		}
	}
	deployments, err := s.Client.AppsV1().Deployments("").List(s.t.Context(), metav1.ListOptions{})
	must(s.t, err)
	for _, d := range deployments.Items {
		if d.Status.ObservedGeneration != d.Generation || d.Status.Replicas != 1 || d.Status.UpdatedReplicas != 1 || d.Status.ReadyReplicas != 1 {
			return fmt.Errorf("%s is at %+v", d.Name, d.Status)
		}
	}
	pods, err := s.Client.CoreV1().Pods("").List(s.t.Context(), metav1.ListOptions{})
	must(s.t, err)
	if want := len(sets.Items) + len(deployments.Items); len(pods.Items) != want {
		return fmt.Errorf("there are %d pods for %d workloads", len(pods.Items), want)
	}
	return nil
}

func (s *stack) pods() map[node.Component]types.UID {
	list, err := s.Client.CoreV1().Pods("").List(s.t.Context(), metav1.ListOptions{})
	must(s.t, err)
	pods := map[node.Component]types.UID{}
	for _, pod := range list.Items {
		pods[node.Component(pod.Labels[node.LabelComponent])] = pod.UID
	}
	return pods
}
