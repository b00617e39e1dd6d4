package adopt

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
)

func TestACRDBlocksOnlyWhereItStoresAVersionThatOursLacks(t *testing.T) {
	object := func(text string) *kube.Object {
		var crd kube.Object
		if err := yaml.Unmarshal([]byte("{metadata: {name: queues}, "+text+"}"), &crd.Object); err != nil {
			t.Fatal(err)
		}
		return &crd
	}
	const versions = "spec: {versions: [{name: v1, served: true}, {name: v0, served: true}]}, "
	ours := object("spec: {versions: [{name: v1}]}")
	for live, want := range map[string]string{
		versions + "status: {storedVersions: [v1]}": "Findings:\n  - CRD queues stops serving v0.",
		versions + "status: {storedVersions: [v0, v1]}": "Blocked by:\n  - CRD queues stores objects as v0, which the rendered one lacks. " +
			"Migrate them, or leave the component unmanaged.",
		"spec: {versions: [{name: v1, served: true}]}": "",
	} {
		a := &adopter{plan: &plan.Plan{}}
		if err := a.compareCRD(ours, object(live)); err != nil {
			t.Fatal(err)
		}
		if got := strings.TrimSpace(a.plan.Text(true)); got != want {
			t.Errorf("%s:\n got %q\nwant %q", live, got, want)
		}
	}
}
