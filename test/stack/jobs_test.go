package stack

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// contains reports whether stored has all that sent has. The server may add defaults.
func contains(stored, sent any) bool {
	switch sent := sent.(type) {
	case map[string]any:
		have, _ := stored.(map[string]any)
		for key, value := range sent {
			if !contains(have[key], value) {
				return false
			}
		}
		return true
	case []any:
		have, _ := stored.([]any)
		for i, value := range sent {
			if len(have) != len(sent) || !contains(have[i], value) {
				return false
			}
		}
		return true
	}
	return stored == sent
}

func applyUnpruned(t *testing.T, c *testcluster.Cluster, text []byte) {
	t.Helper()
	var sent, stored any
	must(0, yaml.Unmarshal(text, &sent))(t)
	answer := must(json.Marshal(must(c.Apply(t.Context(), text))(t)[0]))(t)
	must(0, json.Unmarshal(answer, &stored))(t)
	if !contains(stored, sent) {
		t.Errorf("the server pruned something from\n%s\nand stored\n%s", text, answer)
	}
}

var volcanoes = []string{"v1.7.0", "v1.9.0", "v1.12.0", "v1.15.0"}

// withVolcano is a spec with the CRDs of a version, and none of Volcano's programs.
func withVolcano(version string) string {
	return "driver: {managed: false}, vcscheduler: {managed: false}, vccontroller: {managed: false}, volcano: {version: " + version + "}"
}

func TestJobsAreAcceptedWithNothingPruned(t *testing.T) {
	c := fresh(t)
	for _, volcano := range volcanoes {
		must(c.Apply(t.Context(), render(t, "inferOperator: {managed: true}, "+withVolcano(volcano))))(t)
		for _, file := range []string{"ascendjob.yaml", "volcano-job.yaml", "inferserviceset.yaml"} {
			applyUnpruned(t, c, must(os.ReadFile(testtool.Root(t, "testdata", "jobs", file)))(t))
		}
	}
}

func TestTheNodePoolIsAcceptedUnderKarpentersOwnCRD(t *testing.T) {
	module := testtool.ModuleDir(t, "sigs.k8s.io/karpenter@v1.14.1")
	c := shared.Get(t)
	must(c.Apply(t.Context(), must(os.ReadFile(filepath.Join(module, "pkg", "apis", "crds", "karpenter.sh_nodepools.yaml")))(t)))(t)

	const policy = header + `spec: {driver: {managed: false}, pools: [{name: train, chip: 910B, devices: 8, acceleratorType: module-910b-8,
		nodeSelector: {kubernetes.io/arch: arm64, example.com/rack: "01"},
		requirements: [{key: a, operator: NotIn, values: [x]}, {key: b, operator: Exists}, {key: c, operator: DoesNotExist},
			{key: d, operator: Gt, values: ["1"]}, {key: d, operator: Lt, values: ["9"]}],
		taints: [{key: example.com/train, value: "true", effect: NoSchedule}], startupTaints: [{key: example.com/cni, effect: NoExecute}]}]}`
	for _, pool := range []string{"train", "default"} {
		applyUnpruned(t, c,
			npuRender(t, policy, "node-template", "-", "--pool="+pool, "--format=karpenter", "--node-class=karpenter.k8s.aws/EC2NodeClass/npu"))
	}
}

func TestAJobWithoutAQueueGetsTheDefaultOne(t *testing.T) {
	c := fresh(t)
	for _, volcano := range volcanoes {
		must(c.Apply(t.Context(), render(t, withVolcano(volcano))))(t)
		for file, queue := range map[string][]string{
			"ascendjob.yaml": {"spec", "runPolicy", "schedulingPolicy", "queue"}, "volcano-job.yaml": {"spec", "queue"},
		} {
			var job unstructured.Unstructured
			must(0, yaml.Unmarshal(must(os.ReadFile(testtool.Root(t, "testdata", "jobs", file)))(t), &job))(t)
			job.SetName("bare-" + strings.ReplaceAll(volcano, ".", "-"))
			unstructured.RemoveNestedField(job.Object, queue[:2]...)
			stored := must(c.Apply(t.Context(), must(job.MarshalJSON())(t)))(t)[0]
			if got, _, _ := unstructured.NestedString(stored.Object, queue...); got != "default" {
				t.Errorf("Volcano %s: %s has the queue %q", volcano, file, got)
			}
		}
	}
}
