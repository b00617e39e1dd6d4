package fn_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/policy"
)

// The baseline's expected.yaml is its whole output but for the CRDs. Every other
// case's expected.diff holds just the values in which it differs from the baseline.
func TestEachRenderCaseGivesItsExpectedOutput(t *testing.T) {
	t.Parallel()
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
	t.Parallel()
	for _, info := range policy.Codes() {
		t.Run(string(info.Code), func(t *testing.T) {
			dir := filepath.Join(testdata, "findings", string(info.Code))
			doc := policy.Decode("policy.yaml", read(t, dir, "policy.yaml"))
			result := fn.Render(doc, nil)
			aboutJobs := finding.IsAboutJobs(info.Code)
			if aboutJobs {
				_, result.Findings = result.CheckWorkloads(doc, "jobs.yaml", read(t, dir, "jobs.yaml"))
			}
			if info.Code == finding.EndOfMaintenance {
				result.Findings = append(result.Findings, fn.Notes(doc)...)
			}
			expect(t, filepath.Join(dir, "findings.txt"), findingsText(result))
			if !slices.ContainsFunc(result.Findings, func(f policy.Finding) bool { return f.Code == info.Code }) {
				t.Errorf("the case does not draw its code:\n%s", findingsText(result))
			}
			if info.Severity == policy.Error && !aboutJobs && len(result.Objects) > 0 {
				t.Errorf("an error came with %d objects", len(result.Objects))
			}
			if info.Severity != policy.Error && len(result.Objects) == 0 {
				t.Errorf("a case of severity %s gave no objects", info.Severity)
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
