package fn_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
)

// quietSpec draws no finding.
const quietSpec = "agent: {imageSpec: {registry: r.example.com}}, rscontroller: {managed: false}, driver: {version: 25.5.0}"

// kustomizePatches has kustomize itself apply patches to a rendered object.
func kustomizePatches(t *testing.T, o fn.Object, patches []string) []byte {
	t.Helper()
	kustomization := types.Kustomization{Resources: []string{"object.yaml"}}
	for _, text := range patches {
		target := &types.Selector{ResId: resid.ResId{Gvk: resid.Gvk{Kind: o.Kind}}}
		kustomization.Patches = append(kustomization.Patches, types.Patch{Patch: text, Target: target})
	}
	files := filesys.MakeFsInMemory()
	err := errors.Join(files.WriteFile("object.yaml", o.YAML), files.WriteFile("kustomization.yaml", []byte(asJSON(kustomization))))
	built, buildErr := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, ".")
	if err := errors.Join(err, buildErr); err != nil {
		t.Fatal(err)
	}
	text, err := built.AsYaml()
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestAPatchDoesWhatKustomizeWouldDoToOurOutput(t *testing.T) {
	const (
		head = "kind: Deployment\nmetadata: {name: any}\napiVersion: apps/v1\n"
		pod  = head + "spec:\n  template:\n    spec:\n      "
	)
	annotation := func(value string) string {
		return "kind: Deployment\napiVersion: apps/v1\nmetadata: {name: any, annotations: {a: " + value + "}}"
	}
	plain := byID(mustRender(t, quietSpec))["Deployment volcano-system/volcano-scheduler"]
	for name, patches := range map[string][]string{
		"a date":              {annotation("2025-01-01")},
		"a bare number":       {annotation("1.10")},
		"an added annotation": {"- {op: add, path: /metadata/annotations/team, value: a}"},
		"one on the pods":     {"- {op: add, path: /spec/template/metadata/annotations/team, value: a}"},
		"a merged container":  {pod + "containers: [{name: volcano-scheduler, env: [{name: A, value: b}]}]"},
		"a replaced mapping":  {pod + "securityContext: {$patch: replace, runAsUser: 9000}"},
		"a deleted mapping":   {pod + "affinity: {$patch: delete}"},
		"a null":              {pod + "securityContext: {seccompProfile: null}"},
		"an empty mapping":    {pod + "securityContext: {}"},
		"a replaced list":     {pod + "tolerations: [{operator: Exists}]"},
		"one kind, then another": {
			head + "spec: {minReadySeconds: 3}", "- {op: copy, from: /spec/minReadySeconds, path: /spec/replicas}", annotation("b"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			var written []policy.Patch
			for _, text := range patches {
				written = append(written, policy.Patch{Patch: text, Target: &policy.PatchTarget{Kind: plain.Kind, Name: plain.Name}})
			}
			got := decode[appsv1.Deployment](t, byID(mustRender(t, quietSpec+", patches: "+asJSON(written)))[id(plain)].YAML)
			want := decode[appsv1.Deployment](t, kustomizePatches(t, plain, patches))
			if got.Annotations[node.AnnotationHash] == want.Annotations[node.AnnotationHash] && name != "an empty mapping" {
				t.Error("the hash is that of the object without the patch")
			}
			want.Annotations[node.AnnotationHash] = got.Annotations[node.AnnotationHash]
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("-kustomize +ours:\n%s", diff)
			}
		})
	}
}

func TestAJSONPatchKeepsTextWithTabsAndLineEnds(t *testing.T) {
	t.Parallel()
	result := mustRender(t, quietSpec+`, nodeD: {env: [{name: A, value: "\tx\ny"}]},
		patches: [{target: {kind: DaemonSet, name: noded}, patch: '- {op: add, path: /spec/minReadySeconds, value: 3}'}]`)
	env := onlyContainer(t, byID(result)["DaemonSet mindx-dl/noded"]).Env
	if !slices.Contains(env, corev1.EnvVar{Name: "A", Value: "\tx\ny"}) {
		t.Errorf("the variables are %v", env)
	}
}

func repeated(count int, format string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}

func TestWorkPastALimitIsRefusedBeforeItIsDone(t *testing.T) {
	t.Parallel()
	const note = `metadata: {annotations: {a: b}}`
	everyDaemonSet := func(text string) string { return `{target: {kind: DaemonSet}, patch: "` + text + `"}` }
	for want, spec := range map[string]string{
		"more than 1000 documents": "patches: [" + everyDaemonSet(strings.Repeat(note+`\n---\n`, 1001)) + "]",
		"patterns pass 50000":      "patches: [{target: {name: '" + strings.Repeat("(.{0,30}){30}", 500) + "'}, patch: '" + note + "'}]",
		"would take minutes": "nodeD: {env: [" + repeated(8000, "{name: E%d}") + "]}, patches: [" +
			everyDaemonSet("spec: {template: {spec: {containers: [{name: noded}]}}}") + "]",
		"limit of 256 KiB": "daemonsets: {annotations: {a: " + strings.Repeat("x", 256<<10-100) + "}}",
	} {
		result := renderText(header + "spec: {" + quietSpec + ", " + spec + "}")
		if got := findingsText(result); !result.Findings.HasErrors() || !strings.Contains(got, want) {
			t.Errorf("want an error with %q, got:\n%.500s", want, got)
		}
	}
}

func TestOfThousandsOfFindingsTheErrorsAreKeptAndTheRestCounted(t *testing.T) {
	t.Parallel()
	result := renderText(header + "spec: {" + quietSpec + ",\n nodeD: {volumeSpec: {volumes: [" + repeated(600, "{name: v%d}") +
		"]}},\n namespace: Wrong}")
	last := result.Findings[len(result.Findings)-1]
	if len(result.Findings) != 501 || !result.Findings.HasErrors() || last.Severity != policy.Warning ||
		last.Message != "101 more findings are left out" {
		t.Errorf("%d findings; the last is %s", len(result.Findings), last)
	}
}
