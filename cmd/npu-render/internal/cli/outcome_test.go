package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// outcome is what a run of the program leaves.
type outcome struct {
	code           int
	stdout, stderr string
}

func outcomeOf(stdin string, args ...string) outcome {
	var stdout, stderr bytes.Buffer
	code := Run(args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}

// expect checks the exit code, and that the two streams together hold each text.
func (o outcome) expect(t *testing.T, code int, texts ...string) outcome {
	t.Helper()
	if o.code != code {
		t.Fatalf("exit code %d, want %d\n%s%s", o.code, code, o.stdout, o.stderr)
	}
	for _, text := range texts {
		if !strings.Contains(o.stdout+o.stderr, text) {
			t.Errorf("the output lacks %q:\n%s%s", text, o.stdout, o.stderr)
		}
	}
	return o
}

// quietPolicy draws no finding. More fields of spec can be appended to it.
const quietPolicy = `apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
spec:
  agent: {imageSpec: {repository: "registry.example.com/npu-agent:v1"}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  mindiotft: {managed: false}
  mindioacp: {managed: false}
`

func savedPolicy(t *testing.T, text string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "policy.yaml")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}
