package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// schemaCheck reads a text as an editor does, as YAML 1.2.
func schemaCheck(t *testing.T) func(text []byte) error {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(outcomeOf("", "schema").expect(t, exit.OK).stdout))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("policy.json", document); err != nil {
		t.Fatal(err)
	}
	compiled, err := compiler.Compile("policy.json")
	if err != nil {
		t.Fatal(err)
	}
	return func(text []byte) error {
		var root yaml.Node
		if err := yaml.Unmarshal(text, &root); err != nil {
			return err
		}
		datesAsText(&root)
		var value any
		if err := root.Decode(&value); err != nil {
			return err
		}
		return compiled.Validate(value)
	}
}

// datesAsText undoes the parser's reading of dates, which YAML 1.2 does not have.
func datesAsText(n *yaml.Node) {
	if n.Tag == "!!timestamp" {
		n.Tag = "!!str"
	}
	for _, child := range n.Content {
		datesAsText(child)
	}
}

// beyondTheSchema names the valid cases that a schema of one plainly spelled
// policy cannot describe.
var beyondTheSchema = map[string]string{
	"FieldCase":       "a key in another letter case",
	"saved-case":      "keys in another letter case",
	"saved-bare":      "a bare off, which YAML 1.2 cannot tell from the quoted text",
	"saved-documents": "other documents in the file",
	"saved-list":      "a List around the policy",
}

func TestTheSchemaAcceptsEveryValidCase(t *testing.T) {
	check, checked := schemaCheck(t), 0
	err := filepath.WalkDir(filepath.Join(testtool.Root(t), "testdata"), func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.HasPrefix(entry.Name(), "policy.") {
			return err
		}
		data, err := os.ReadFile(file)
		doc := policy.Decode(file, data)
		if err != nil || fn.Render(doc, nil).Findings.HasErrors() {
			return err
		}
		checked++
		why, beyond := beyondTheSchema[filepath.Base(filepath.Dir(file))]
		switch err := check(doc.Text); {
		case err != nil && !beyond:
			t.Errorf("%s: %v", file, err)
		case err == nil && beyond:
			t.Errorf("%s passes, although it is listed for %s", file, why)
		}
		return nil
	})
	if err != nil || checked < 30 {
		t.Errorf("checked %d cases: %v", checked, err)
	}
}

func TestTheSchemaRefusesWhatTheDecoderRefuses(t *testing.T) {
	check := schemaCheck(t)
	for _, mistake := range []string{
		"metrics: {}",
		"nodeD: {pollInterval: 59}",
		"nodeD: {managed: 'false'}",
		"nodeD: {env: {A: b}}",
		"nodeD: {tolerations: [{when: NoSchedule}]}",
		"nodeD: {flags: {a: [b]}}",
		"ociRuntime: {restart: sometimes}",
		"pools: [{chip: 910B}]",
	} {
		text := quietPolicy + "  " + mistake + "\n"
		outcomeOf(text, "validate", "-").expect(t, exit.Failed)
		if check([]byte(text)) == nil {
			t.Errorf("the schema accepts %s", mistake)
		}
	}
}

func TestExplainTreatsAnUnknownFieldAsWrongUsage(t *testing.T) {
	outcomeOf("", "explain", "host.kubeletRoot").expect(t, exit.OK, "default /var/lib/kubelet")
	outcomeOf("", "explain", "hosts").expect(t, exit.Usage, `the nearest is "host"`)
}
