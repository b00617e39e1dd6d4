// Package webhookcases has Volcano Jobs that Volcano's webhook takes or refuses. One test holds
// `npu-render check` to them, and the vendor suite the real webhook.
package webhookcases

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/internal/ascend/version"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

//go:embed cases.yaml
var text []byte

// Case is one job.
type Case struct {
	Name string
	Job  *unstructured.Unstructured
	// Refused is the field that is wrong, or "" if the webhook takes the job.
	Refused string
}

// For lists the cases of one version of Volcano.
func For(tb testing.TB, volcano version.Version) (cases []Case) {
	tb.Helper()
	var file struct {
		Job   unstructured.Unstructured
		Cases []struct {
			Spec, Task map[string]any
			Versions   version.Span
			Refused    string
		}
	}
	testtool.Must(tb, yaml.UnmarshalStrict(text, &file))
	for _, c := range file.Cases {
		if !c.Versions.Has(volcano) {
			continue
		}
		job := file.Job.DeepCopy()
		spec := job.Object["spec"].(map[string]any)
		maps.Copy(spec, c.Spec)
		maps.Copy(spec["tasks"].([]any)[0].(map[string]any), c.Task)
		edits, _ := json.Marshal([]any{c.Spec, c.Task}) // They came from JSON.
		cases = append(cases, Case{fmt.Sprintf("%s with %s", volcano, edits), job, c.Refused})
	}
	return cases
}
