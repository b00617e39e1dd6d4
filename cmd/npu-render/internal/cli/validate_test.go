package cli

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const (
	patchHead = "apiVersion: npu.openfuyao.com/v1\nkind: NPUClusterPolicy\nmetadata: {name: cluster}\nspec:\n"
	twoPools  = "  pools:\n  - {name: train, chip: 910B}\n  - {name: infer, chip: 310P}\n"
	onBase    = "resources: [../../base]\n"
	withPatch = onBase + "patches: [{path: patch.yaml}]\n"
)

var basePolicy = strings.Replace(quietPolicy, "spec:", "metadata: {name: cluster}\nspec:", 1)

type files map[string]string

func (f files) write(t *testing.T) {
	t.Helper()
	for name, text := range f {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// inWorkTree moves to a new directory that holds a base with two pools, and more.
func inWorkTree(t *testing.T, more files) {
	t.Helper()
	t.Chdir(t.TempDir())
	files{"base/kustomization.yaml": "resources: [policy.yaml]\n", "base/policy.yaml": basePolicy + twoPools}.write(t)
	more.write(t)
}

func findingsOf(t *testing.T, code int, args ...string) policy.Findings {
	t.Helper()
	var report struct{ Findings policy.Findings }
	got := outcomeOf("", append([]string{"validate", "--format=json"}, args...)...).expect(t, code)
	if err := json.Unmarshal([]byte(got.stdout), &report); err != nil {
		t.Fatal(err)
	}
	return report.Findings
}

func TestSeveralPoliciesMakeOneReportInEachFormat(t *testing.T) {
	const newest = "  release: v26.1.1\n" // An older release draws a note.
	inWorkTree(t, files{
		"clusters/a.yaml": quietPolicy + "  noded: {}\n" + newest, "clusters/b.yaml": quietPolicy + newest, "clusters/.hidden.yaml": "{",
		"clusters/c/kustomization.yaml": "resources: [gone.yaml]", "clusters/d.yaml": quietPolicy + "  nope: 1\n",
	})
	var got []string
	for _, f := range findingsOf(t, exit.Failed, "clusters/*", "./clusters/a.yaml", "none/*") {
		got = append(got, f.File+" "+string(f.Code))
	}
	want := []string{"clusters/a.yaml FieldCase", "clusters/c NoPolicy", "clusters/d.yaml UnknownField", "none/* NoPolicy"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	outcomeOf("", "validate", "clusters/*").expect(t, exit.Failed, "9 |   noded: {}", "9 |   nope: 1", "\n2 errors, 1 warning\n")
	outcomeOf("", "validate", "clusters/a.yaml", "clusters/b.yaml").expect(t, exit.OK)
	outcomeOf("", "validate", "--strict", "clusters/a.yaml", "clusters/b.yaml").expect(t, exit.Failed)
	outcomeOf("", "validate").expect(t, exit.Usage)

	var sarif struct {
		Runs []struct{ Results []json.RawMessage }
	}
	err := json.Unmarshal([]byte(outcomeOf("", "validate", "--format=sarif", "clusters/*").stdout), &sarif)
	if err != nil || len(sarif.Runs) != 1 || len(sarif.Runs[0].Results) != 3 {
		t.Errorf("got %s: %v", sarif.Runs, err)
	}
}

func TestAFindingOnAnOverlayNamesTheFileAndLineThatSetItsField(t *testing.T) {
	const jsonPatch = onBase + "patches:\n- target: {kind: NPUClusterPolicy}\n  patch: |\n"
	const badPool = "  - {name: third, chip: A3, devices: 0}\n"
	for want, more := range map[string]files{
		"base/policy.yaml:10:11: error": {
			"base/policy.yaml": basePolicy + "  nodeD: {nope: 1}\n", "c/a/kustomization.yaml": withPatch,
			"c/a/patch.yaml": patchHead + "  nodeD: {pollInterval: 60}\n",
		},
		"c/a/patch.yaml:5:12: error": {"c/a/kustomization.yaml": withPatch, "c/a/patch.yaml": patchHead + "  driver: {version: a b}\n"},
		"c/a/patch.yaml:8:29: error": {"c/a/kustomization.yaml": withPatch, "c/a/patch.yaml": patchHead + twoPools + badPool},
		"c/a/kustomization.yaml:6:46: error": {"c/a/kustomization.yaml": jsonPatch +
			"    - {op: remove, path: /spec/pools/0}\n    - {op: add, path: /spec/pools/0/devices, value: 0}\n"},
		"base/policy.yaml:13:29: error": {
			"base/policy.yaml":       basePolicy + twoPools + badPool,
			"c/a/kustomization.yaml": jsonPatch + "    - {op: remove, path: /spec/pools/0}\n",
		},
		"c/part/patch.yaml:5:20: error": {
			"c/a/kustomization.yaml":    onBase + "components: [../part]\n",
			"c/part/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\npatchesStrategicMerge: [patch.yaml]\n",
			"c/part/patch.yaml":         patchHead + "  nodeD: {flags: { no.such: 1}}\n",
		},
	} {
		inWorkTree(t, more)
		outcomeOf("", "validate", "c/a").expect(t, exit.Failed, want, "^\n")
		outcomeOf("", "validate", "c/a", "base").expect(t, exit.Failed, " (in c/a")
	}
}

func TestAnOverlayThatDropsAPoolIsWarnedAndTheManualsPatchEndsThat(t *testing.T) {
	inWorkTree(t, files{
		"c/a/kustomization.yaml": withPatch, "c/a/patch.yaml": patchHead + "  pools: [{name: infer, chip: 310P, devices: 4}]\n",
	})
	outcomeOf("", "validate", "c/a").expect(t, exit.OK, "c/a/patch.yaml:5:3: warning NoEffect: spec.pools", "drops 1 pool: train\n")
	outcomeOf("", "render", "--strict", "c/a").expect(t, exit.Failed)

	patch := testtool.Blocks(t, "docs/reference/kustomize.md", "yml")[0]
	files{"c/a/kustomization.yaml": onBase + patch}.write(t)
	outcomeOf("", "render", "--strict", "c/a").expect(t, exit.OK, "devices: 4", "name: noded-train\n")

	for _, meant := range []string{"  pools: []\n", twoPools, "  pools: [{name: infer, chip: 310P}]\n  ignoreWarnings: [NoEffect]\n"} {
		files{"c/a/kustomization.yaml": withPatch, "c/a/patch.yaml": patchHead + meant}.write(t)
		outcomeOf("", "validate", "--strict", "c/a").expect(t, exit.OK)
	}
}

func TestOneOverlaysSchemaDoesNotChangeHowTheNextIsPatched(t *testing.T) {
	const onePool = patchHead + "  release: v26.1.1\n  pools: [{name: infer, chip: 310P, devices: 4}]\n"
	inWorkTree(t, files{
		"c/a/kustomization.yaml": withPatch + "openapi: {path: schema.json}\n", "c/a/patch.yaml": onePool,
		"c/b/kustomization.yaml": withPatch, "c/b/patch.yaml": onePool,
		"c/a/schema.json": `{"definitions": {"policy": {"type": "object",
  "x-kubernetes-group-version-kind": [{"group": "npu.openfuyao.com", "version": "v1", "kind": "NPUClusterPolicy"}],
  "properties": {"spec": {"type": "object", "properties": {"pools": {"type": "array", "items": {"type": "object"},
    "x-kubernetes-patch-merge-key": "name", "x-kubernetes-patch-strategy": "merge"}}}}}}}`,
	})
	if found := findingsOf(t, exit.OK, "c/*"); len(found) != 1 || found[0].File != "c/b/patch.yaml" {
		t.Errorf("want only c/b to drop a pool, got %v", found)
	}
}

// endless repeats a text for ever.
type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(string(e), len(p))), nil
}

func TestTheFunctionRefusesInputPastItsLimits(t *testing.T) {
	for want, input := range map[string]io.Reader{
		"larger than 64 MiB":                 endless("a"),
		"more than 1000000 lines and values": strings.NewReader("[" + strings.Repeat("a,", 1_000_000)),
	} {
		var stdout, stderr strings.Builder
		outcome{Run(nil, input, &stdout, &stderr), stdout.String(), stderr.String()}.expect(t, exit.Failed, want)
	}
}
