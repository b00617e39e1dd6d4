package cli

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/export"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/running"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

func mustRender(t *testing.T, text []byte) fn.Result {
	t.Helper()
	result := fn.Render(policy.Decode("policy.yaml", text), nil)
	if result.Findings.HasErrors() {
		t.Fatalf("%v\n%s", result.Findings, text)
	}
	return result
}

// sameObjects compares to the byte, and so the hashes too.
func sameObjects(t *testing.T, original, exported []byte) {
	t.Helper()
	texts := func(policy []byte) map[string]string {
		byName := map[string]string{}
		for _, object := range mustRender(t, policy).Objects {
			byName[object.Kind+" "+object.Namespace+"/"+object.Name] = string(object.YAML)
		}
		return byName
	}
	if diff := cmp.Diff(texts(original), texts(exported)); diff != "" {
		t.Errorf("the exported policy renders other objects:\n%s\n%s", exported, diff)
	}
}

// dryRuns holds what the API server would store for each rendered text. Most are the same in every policy.
type dryRuns struct {
	*world
	stored sync.Map
}

func (d *dryRuns) store(t *testing.T, rendered fn.Object) *kube.Object {
	if stored, has := d.stored.Load(string(rendered.YAML)); has {
		return stored.(*kube.Object)
	}
	object, err := stack.DecodeRendered(rendered)
	if err != nil {
		t.Fatal(err)
	}
	// Only the built-in kinds of a component get defaults that export reads.
	if kind, _ := kinds.Find(kinds.IDOf(object).GroupKind()); kind.New != nil && !kind.Shared {
		namespace := object.GetNamespace()
		if namespace != "" {
			object.SetNamespace(metav1.NamespaceDefault)
		}
		resource, err := d.client.Resource(d.ctx, kind.GroupKind, object.GetNamespace())
		if err == nil {
			object, err = resource.Create(d.ctx, object, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		}
		if err != nil {
			t.Fatalf("%s %s: %v", rendered.Kind, rendered.Name, err)
		}
		object.SetNamespace(namespace)
	}
	d.stored.Store(string(rendered.YAML), object)
	return object
}

// clusterOf is the cluster as export would read it after a sync of the policy.
func (d *dryRuns) clusterOf(t *testing.T, text []byte) *export.Cluster {
	result, live := mustRender(t, text), &stack.Stack{}
	cluster := &export.Cluster{Stack: &running.Stack{Stack: live}, KubernetesVersion: "1.34", Objects: map[kinds.ID]*kube.Object{}}
	for _, rendered := range result.Objects {
		object := d.store(t, rendered)
		cluster.Objects[kinds.IDOf(object)] = object
		workloads, err := stack.DecodeWorkloads(object)
		if err != nil {
			t.Fatal(err)
		}
		live.Workloads = append(live.Workloads, workloads...)
		if rendered.Component == node.Agent {
			live.Config = &result.Agent
		}
	}
	return cluster
}

func TestExportingOurOwnStackRendersTheSameObjects(t *testing.T) {
	d := &dryRuns{world: newWorld(t)}
	var files []string
	for _, pattern := range []string{"overlays/*/policy.yaml", "testdata/render/*/policy.yaml", "testdata/export/policy.yaml"} {
		found, _ := filepath.Glob(testtool.Root(t, pattern))
		if files = append(files, found...); len(found) == 0 {
			t.Fatal("no policy matches", pattern)
		}
	}
	own, _ := filepath.Glob("testdata/policies/*.yaml")
	var specs []policy.Spec
	for _, file := range append(files, own...) {
		original, err := os.ReadFile(file)
		d.must(err)
		// Several overlays differ only in how they call the renderer.
		spec := policy.Decode(file, original).Policy.Spec
		if slices.ContainsFunc(specs, func(other policy.Spec) bool { return reflect.DeepEqual(spec, other) }) {
			continue
		}
		specs = append(specs, spec)
		t.Run(strings.TrimPrefix(file, testtool.Root(t)+"/"), func(t *testing.T) {
			t.Parallel()
			cluster := d.clusterOf(t, original)
			result, err := export.Policy(cluster)
			if err != nil {
				t.Fatal(err)
			}
			sameObjects(t, original, result.YAML)
			// A patch can make anything the same, so it must not stand in for a field.
			if strings.Contains(string(result.YAML), "patches:") && !strings.Contains(string(original), "patches:") {
				t.Errorf("the original needs no patch:\n%s", result.YAML)
			}
			if hasAgent := cluster.Config != nil; hasAgent && len(result.Notes) > 0 {
				t.Errorf("nothing should be left to say:\n%s", result.Comments())
			}
		})
	}
}
