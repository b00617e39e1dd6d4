package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

func inferencePolicy(t *testing.T) string {
	text, err := os.ReadFile(testtool.Root(t, "overlays", "inference", "policy.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheOptionalComponentsImagesAreListedAndMirrored(t *testing.T) {
	mirrored := inferencePolicy(t) + "  images: {mirror: mirror.example.com/npu}\n"
	outcomeOf(inferencePolicy(t), "images", "-").expect(t, exit.OK,
		"volcanosh/vc-webhook-manager:v1.12.0\n", "/infer-operator:v26.1.1\n", "/k8s-rdma-shared-dp:v26.1.1\n", "/vc-scheduler:v1.12.0-v26.1.1\n")
	for line := range strings.Lines(outcomeOf(mirrored, "render", "-").expect(t, exit.OK, "vc-webhook-manager:v1.12.0").stdout) {
		if image, names := strings.CutPrefix(strings.TrimLeft(line, " -"), "image: "); names && !strings.HasPrefix(image, "mirror.example.com/") {
			t.Errorf("%s is not mirrored", image)
		}
	}
}

func TestDiffSaysWhatAChangeOfAnOptionalComponentDoes(t *testing.T) {
	before := inferencePolicy(t)
	for _, c := range []struct {
		old, new string
		want     []string
	}{
		{`"roce"`, `"hca"`, []string{"rdma/roce to rdma/hca in pool serve", "Running jobs keep their RDMA devices"}},
		{"{enabled: true}", "{enabled: false}", []string{"New Volcano Jobs must state", "volcano-admission-service-jobs-mutate"}},
		{"cpu: 500m", "cpu: 600m", []string{"inferOperator", "Running services go on"}},
		{`"1.12"`, `"1.9"`, []string{"v1.12.0-v26.1.1 to v1.9.0-v26.1.1", "hypernodes.topology.volcano.sh", "neither filled in nor checked"}},
	} {
		outcomeOf(strings.Replace(before, c.old, c.new, 1), "diff", savedPolicy(t, before), "-").expect(t, exit.OK, c.want...)
	}
	outcomeOf(strings.Replace(before, `"rdmaHcaMax": 16`, `"rdmaHcaMax": 32`, 1), "diff", "--fail-on=resource", savedPolicy(t, before), "-").
		expect(t, exit.OK)
}
