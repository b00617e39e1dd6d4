package fn_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
)

// The baseline's expected.yaml is its whole output but for the CRDs. Every other
// case's expected.diff holds just the values in which it differs from the baseline.
func TestEachRenderCaseGivesItsExpectedOutput(t *testing.T) {
	baseline := renderText(string(read(t, testdata, "render", "baseline", "policy.yaml")))
	for _, dir := range caseDirs(t, "render") {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			result := renderText(string(read(t, dir, "policy.yaml")))
			if result.Findings.HasErrors() {
				t.Fatal(findingsText(result))
			}
			expect(t, filepath.Join(dir, "findings.txt"), findingsText(result))
			if filepath.Base(dir) == "baseline" {
				result.Objects = slices.DeleteFunc(result.Objects, isCRD)
				expect(t, filepath.Join(dir, "expected.yaml"), stream(t, result))
				return
			}
			changes := differences(t, baseline, result)
			if changes == "" {
				t.Error("the case changes nothing")
			}
			expect(t, filepath.Join(dir, "expected.diff"), changes)
		})
	}
}

func TestEachCodeHasACaseThatDrawsIt(t *testing.T) {
	for _, info := range policy.Codes() {
		t.Run(string(info.Code), func(t *testing.T) {
			dir := filepath.Join(testdata, "findings", string(info.Code))
			result := renderText(string(read(t, dir, "policy.yaml")))
			expect(t, filepath.Join(dir, "findings.txt"), findingsText(result))
			if !slices.ContainsFunc(result.Findings, func(f policy.Finding) bool { return f.Code == info.Code }) {
				t.Errorf("the case does not draw its code:\n%s", findingsText(result))
			}
			if failed := info.Severity == policy.Error; failed != (len(result.Objects) == 0) {
				t.Errorf("a case of severity %s gave %d objects", info.Severity, len(result.Objects))
			}
			for _, f := range result.Findings {
				if f.Line == 0 || f.File == "" || f.Fix == "" {
					t.Errorf("the finding lacks its file, line or advice: %s", f)
				}
			}
		})
	}
	if dirs := caseDirs(t, "findings"); len(dirs) != len(policy.Codes()) {
		t.Errorf("%d cases for %d codes", len(dirs), len(policy.Codes()))
	}
}

func isCRD(o fn.Object) bool { return o.Kind == "CustomResourceDefinition" }

// differences lists the objects that are gone, and the values of the others that
// differ. A pool's own object is compared with the default pool's.
func differences(t *testing.T, baseline, result fn.Result) string {
	var out strings.Builder
	now := byID(result)
	for _, o := range baseline.Objects {
		if _, kept := now[id(o)]; !kept {
			fmt.Fprintf(&out, "removed %s\n", id(o))
		}
	}
	for _, o := range result.Objects {
		title, old := "changed", byID(baseline)[id(o)]
		if old.YAML == nil {
			title = "added"
			if i := slices.IndexFunc(baseline.Objects, func(twin fn.Object) bool {
				return twin.Kind == o.Kind && twin.Component == o.Component && (o.Pool != "" || twin.Name == o.Name)
			}); i >= 0 {
				title, old = "added, against "+id(baseline.Objects[i])+":", baseline.Objects[i]
			}
		}
		if string(old.YAML) == string(o.YAML) {
			continue
		}
		fmt.Fprintf(&out, "%s %s\n", title, id(o))
		before, after := values(t, old), values(t, o)
		for _, side := range []struct {
			sign         string
			lines, other []string
		}{{"-", before, after}, {"+", after, before}} {
			for _, line := range side.lines {
				if !slices.Contains(side.other, line) {
					fmt.Fprintf(&out, "  %s %s\n", side.sign, line)
				}
			}
		}
	}
	return out.String()
}

var hashes = regexp.MustCompile(`(config-hash: ".{8}).*`)

// values flattens an object to one line a value, without its own hash and a CRD's schema.
func values(t *testing.T, o fn.Object) []string {
	tree := decode[map[string]any](t, o.YAML)
	if isCRD(o) {
		delete(tree, "spec")
	}
	var lines []string
	flatten("", tree, func(path string, value any) {
		text, _ := json.Marshal(value)
		if !strings.HasSuffix(path, node.AnnotationHash) {
			line := strings.Replace(path[1:], "spec.template.spec", "pod", 1) + ": " + string(text)
			lines = append(lines, hashes.ReplaceAllString(line, `$1…"`))
		}
	})
	return lines
}

func flatten(path string, value any, emit func(path string, value any)) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			flatten(path+"."+key, value[key], emit)
		}
	case []any:
		for _, item := range value {
			if container, ok := item.(map[string]any); ok && container["image"] != nil {
				flatten(fmt.Sprintf("%s[%s]", path, container["name"]), container, emit)
			} else {
				emit(path, item)
			}
		}
	case string:
		if !strings.HasPrefix(path, ".data.") {
			emit(path, value)
			return
		}
		for line := range strings.SplitSeq(strings.TrimSuffix(value, "\n"), "\n") {
			emit(path, line)
		}
	default:
		emit(path, value)
	}
}
