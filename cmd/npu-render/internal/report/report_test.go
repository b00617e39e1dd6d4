package report

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/npu-render/npu-render/fn/policy"
)

const mistaken = `apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
spec:
  noded: {}
  daemonsets: {labels: {昇腾: a}, tolerations: 3}
`

func written(t *testing.T, format, file, input string) string {
	t.Helper()
	doc := policy.Decode(file, []byte(input))
	var out bytes.Buffer
	if err := Write(&out, format, map[string][]byte{file: doc.Text}, doc.Report(nil)); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTextPointsAtTheOffendingColumn(t *testing.T) {
	want := `policy.yaml:4:3: warning FieldCase: spec.nodeD: "noded" is read as "nodeD"
  4 |   noded: {}
    |   ^
  Write "nodeD".

policy.yaml:5:46: error WrongType: spec.daemonsets.tolerations: expected a list, found "3"
  5 |   daemonsets: {labels: {昇腾: a}, tolerations: 3}
    |                                                ^
  Write a value of the type named; ` + "`npu-render explain`" + ` describes the field.

1 error, 1 warning
`
	if diff := cmp.Diff(want, written(t, "text", "policy.yaml", mistaken)); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyOurOwnColoursReachATerminal(t *testing.T) {
	texts := map[string][]byte{"p": []byte("a: \x1b[2J")}
	findings := policy.Findings{{Severity: policy.Error, Code: "Syntax", File: "p", Line: 1, Field: "\x1b[2J\nb", Message: "m", Fix: "f"}}
	got := text(texts, findings, true)
	if !strings.Contains(got, "\x1b[1;31merror Syntax:\x1b[0m") || strings.Contains(got, "\x1b[2J") || strings.Contains(got, "\nb") {
		t.Errorf("got %q", got)
	}
}

func TestALongLineIsCutAroundTheColumn(t *testing.T) {
	shown, indent := excerpt(strings.Repeat("a", 5000)+"X"+strings.Repeat("b", 5000), 5001)
	if runes := []rune(shown); len(runes) > 120 || runes[indent] != 'X' {
		t.Errorf("got %q with the mark at %d", shown, indent)
	}
}

func TestNoFindingsIsStillADocument(t *testing.T) {
	clean := strings.Split(mistaken, "spec:")[0] + "spec: {}"
	for format, want := range map[string]string{"json": `"findings": []`, "sarif": `"results": []`} {
		if got := written(t, format, "p", clean); !strings.Contains(got, want) {
			t.Errorf("%s lacks %s:\n%s", format, want, got)
		}
	}
	if got := written(t, "text", "p", clean); got != "" {
		t.Errorf("text is %q", got)
	}
}

func TestJSONCountsAndListsTheFindings(t *testing.T) {
	var got jsonReport
	if err := json.Unmarshal([]byte(written(t, "json", "p", mistaken)), &got); err != nil {
		t.Fatal(err)
	}
	want := jsonReport{Errors: 1, Warnings: 1, Findings: policy.Decode("p", []byte(mistaken)).Report(nil)}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSARIFNamesTheRuleAndTheFileFromTheRepositorysRoot(t *testing.T) {
	file, err := filepath.Abs(filepath.Join("my cluster", "policy#1.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	var log sarifLog
	if err := json.Unmarshal([]byte(written(t, "sarif", file, mistaken)), &log); err != nil {
		t.Fatal(err)
	}
	if !strings.HasSuffix(log.Schema, "/sarif-schema-"+log.Version+".json") {
		t.Errorf("version %s has the schema %q", log.Version, log.Schema)
	}
	run := log.Runs[0]
	result := run.Results[1]
	at := result.Locations[0].PhysicalLocation
	if run.Tool.Driver.Rules[result.RuleIndex].ID != "WrongType" || result.Level != "error" ||
		at.ArtifactLocation.URI != "my%20cluster/policy%231.yaml" || at.Region.StartLine != 5 {
		t.Errorf("got %+v", result)
	}
}

func TestAnUnknownFormatIsRefusedByName(t *testing.T) {
	if err := Write(&bytes.Buffer{}, "xml", nil, nil); err == nil || !strings.Contains(err.Error(), `"xml"`) {
		t.Errorf("got %v", err)
	}
}
