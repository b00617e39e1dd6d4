package kustomization

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

const (
	head       = "apiVersion: npu.openfuyao.com/v1\nkind: NPUClusterPolicy\nmetadata:\n  name: cluster\n"
	base       = head + "spec:\n  driver:\n    version: 24.10\n"
	respelt    = head + "spec: {driver: {version: 24.1}}\n"
	mergePatch = "resources: [../base]\npatches:\n- path: patch.yaml\n"
	jsonPatch  = "resources: [../base]\npatches:\n- target: {kind: NPUClusterPolicy}\n  patch: |\n" +
		"    - {op: add, path: /spec/namespace, value: npu}\n"
)

type files map[string]string

// tree writes a base with a bare 24.10 as its driver version, and then more.
func tree(t *testing.T, more files) string {
	t.Helper()
	all := fstest.MapFS{"base/policy.yaml": {Data: []byte(base)}, "base/kustomization.yaml": {Data: []byte("resources: [policy.yaml]")}}
	for name, text := range more {
		all[name] = &fstest.MapFile{Data: []byte(text)}
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, all); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, "prod")
}

func expect(t *testing.T, doc Source, err error, version, namespace string) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	if found := doc.Report(nil); len(found) > 0 {
		t.Fatal(found)
	}
	if spec := doc.Policy.Spec; spec.Driver.Version != version || spec.Namespace != namespace {
		t.Errorf("got driver %q in namespace %q, want %q in %q", spec.Driver.Version, spec.Namespace, version, namespace)
	}
}

func TestAnOverlayPatchesThePolicyAndKeepsItsSpelling(t *testing.T) {
	patch := head + "spec: {namespace: npu}\n"
	var utf16 strings.Builder
	for _, c := range []byte(strings.ReplaceAll(base, "\n", "\r\n")) {
		utf16.Write([]byte{c, 0})
	}
	for name, more := range map[string]files{
		"merge patch": {"prod/kustomization.yaml": mergePatch, "prod/patch.yaml": patch},
		"saved on Windows": {
			"prod/kustomization.yaml": "\ufeff" + mergePatch, "prod/patch.yaml": patch, "base/policy.yaml": "\xff\xfe" + utf16.String(),
		},
		"a bare yes": {"prod/kustomization.yaml": mergePatch, "prod/patch.yaml": patch, "base/policy.yaml": base + "    managed: yes\n"},
		"local-config": {
			"prod/kustomization.yaml": mergePatch, "prod/patch.yaml": patch,
			"base/policy.yaml": strings.Replace(base, "spec:", "  annotations: {"+localConfig+": 'true'}\nspec:", 1),
		},
		"local-config from the overlay": {
			"prod/kustomization.yaml": "commonAnnotations: {" + localConfig + ": 'true'}\n" + mergePatch, "prod/patch.yaml": patch,
		},
		"JSON patch on quoted text and an octal number": {
			"prod/kustomization.yaml": jsonPatch,
			"base/policy.yaml":        strings.Replace(base, "24.10", "'24.10'\n    terminationGracePeriodSeconds: 0644", 1),
		},
		"replacement from a local object": {
			"prod/site.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: npu, annotations: {" + localConfig + ": 'true'}}}",
			"prod/kustomization.yaml": "resources: [../base, site.yaml]\nreplacements:\n- source: {kind: ConfigMap}\n" +
				"  targets: [{select: {kind: NPUClusterPolicy}, fieldPaths: [spec.namespace], options: {create: true}}]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			doc, err := Build(tree(t, more))
			expect(t, doc, err, "24.10", "npu")
		})
	}
}

func TestABuildThatCannotBeTrustedIsRefused(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 9 {
		this, last := "a"+string(rune('1'+i)), "*a"+string(rune('0'+i))
		bomb += this + ": &" + this + " [" + strings.Repeat(last+", ", 8) + last + "]\n"
	}
	for want, more := range map[string]files{
		"policy.yaml has a bare 24.10, which a JSON patch turns into 24.1; write the value of spec.driver.version": {
			"prod/kustomization.yaml": jsonPatch,
		},
		"kustomization.yaml has a bare 0755": {
			"prod/kustomization.yaml": strings.Replace(jsonPatch, "path: /spec/namespace, value: npu", "path: /spec/driver/version, value: 0755", 1),
		},
		"a bare 20260131.5":       {"prod/kustomization.yaml": jsonPatch, "base/policy.yaml": strings.Replace(base, "24.10", "20260131.5", 1)},
		"a bare 2026-01-31":       {"prod/kustomization.yaml": jsonPatch, "base/policy.yaml": strings.Replace(base, "24.10", "2026-01-31", 1)},
		"generators is refused":   {"prod/kustomization.yaml": "generators: [../base]"},
		"transformers is refused": {"prod/kustomization.yaml": "resources: [../base]", "base/kustomization.yaml": "transformers: [t.yaml]"},
		"helmCharts is refused":   {"prod/kustomization.yaml": "helmCharts: [{name: npu}]"},
		`builds Secret "s" as well`: {
			"prod/kustomization.yaml": "resources: [../base, s.yaml]", "prod/s.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: s}}",
		},
		"patch.yaml:6: error Syntax": {"prod/kustomization.yaml": mergePatch, "prod/patch.yaml": head + "spec:\n\tnamespace: npu\n"},
		"LimitExceeded":              {"prod/kustomization.yaml": mergePatch, "prod/patch.yaml": head + bomb},
		"cycle detected":             {"prod/kustomization.yaml": "resources: [../base]", "base/kustomization.yaml": "resources: [../prod]"},
		`unknown field "resource"`:   {"prod/kustomization.yaml": "resource: [../base]"},
	} {
		if _, err := Build(tree(t, more)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestNothingRemoteIsLoaded(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the build asked for %s", r.URL)
	}))
	defer server.Close()
	for _, entry := range []string{
		"resources: ['URL/policy.yaml']", "resources: ['git::URL/org/repo.git']", "resources: ['file:///no/such/repo.git']",
		"bases: ['URL/org/repo//dir?ref=v1']", "components: ['URL/org/repo']", "crds: ['URL/a']", "configurations: ['URL/a']",
		"openapi: {path: 'URL/a'}", "patches: [{path: 'URL/a'}]", "patchesStrategicMerge: ['URL/a']",
		"patchesJson6902: [{path: 'URL/a', target: {name: a}}]", "replacements: [{path: 'URL/a'}]",
		"configMapGenerator: [{name: a, files: ['key=URL/a']}]", "secretGenerator: [{name: a, env: 'URL/a'}]",
	} {
		dir := tree(t, files{
			"prod/kustomization.yaml": "resources: [../base]",
			"base/kustomization.yaml": strings.ReplaceAll(entry, "URL", server.URL),
		})
		if _, err := Build(dir); err == nil || !strings.Contains(err.Error(), "is remote") {
			t.Errorf("%s: got %v", entry, err)
		}
	}
}

func TestTheOriginalIsFoundWhereverAKustomizationCanHoldIt(t *testing.T) {
	for name, more := range map[string]files{
		"file": {
			"prod/kustomization.yaml": "generators: [other.yaml, p.yaml]", "prod/p.yaml": base, "prod/other.yaml": head + "spec: {}",
		},
		"listed twice": {"prod/kustomization.yaml": "generators: [p.yaml]\nvalidators: [p.yaml]", "prod/p.yaml": base},
		"directory":    {"prod/kustomization.yaml": "transformers: [../base]"},
		"inline":       {"prod/kustomization.yaml": "generators:\n- |\n  " + strings.ReplaceAll(base, "\n", "\n  ")},
	} {
		t.Run(name, func(t *testing.T) {
			doc, err := Original(tree(t, more), []byte(respelt))
			expect(t, doc, err, "24.10", "npu-system")
		})
	}
}

func TestWithoutOneOriginalABareValueInATextFieldIsRefused(t *testing.T) {
	for name, more := range map[string]files{
		"no kustomization": {},
		"another policy":   {"prod/kustomization.yaml": "generators: [p.yaml]", "prod/p.yaml": base + "  namespace: npu\n"},
		"two that fit":     {"prod/kustomization.yaml": "generators: [p.yaml, q.yaml]", "prod/p.yaml": base, "prod/q.yaml": respelt},
	} {
		t.Run(name, func(t *testing.T) {
			dir := tree(t, more)
			if _, err := Original(dir, []byte(respelt)); err == nil || !strings.Contains(err.Error(), "spec.driver.version: 24.1") {
				t.Errorf("got %v", err)
			}
			doc, err := Original(dir, []byte(head+"spec: {driver: {version: '24.10', managed: 'yes', resources: {limits: {cpu: 1}}}}"))
			expect(t, doc, err, "24.10", "npu-system")
		})
	}
}
