package stack

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// holdsAll reports whether stored has all that sent has. The server may add defaults.
func holdsAll(stored, sent any) bool {
	switch sent := sent.(type) {
	case map[string]any:
		have, _ := stored.(map[string]any)
		for key, value := range sent {
			if !holdsAll(have[key], value) {
				return false
			}
		}
		return true
	case []any:
		have, _ := stored.([]any)
		for i, value := range sent {
			if len(have) != len(sent) || !holdsAll(have[i], value) {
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
	testtool.Must(t, yaml.Unmarshal(text, &sent))
	answer := testtool.Value(json.Marshal(apply(t, c, text)[0]))(t)
	testtool.Must(t, json.Unmarshal(answer, &stored))
	if !holdsAll(stored, sent) {
		t.Errorf("the server pruned something from\n%s\nand stored\n%s", text, answer)
	}
}

var volcanoes = []string{"v1.7.0", "v1.9.0", "v1.12.0", "v1.15.0"}

// withVolcano is a spec with the CRDs of a version, and none of Volcano's programs.
func withVolcano(version string) string {
	return "driver: {managed: false}, vcscheduler: {managed: false}, vccontroller: {managed: false}, volcano: {version: " + version + "}"
}

func TestJobsAreAcceptedWithNothingPruned(t *testing.T) {
	c := emptyCluster(t)
	for _, volcano := range volcanoes {
		apply(t, c, render(t, "inferOperator: {managed: true}, "+withVolcano(volcano)))
		for _, file := range []string{"ascendjob.yaml", "volcano-job.yaml", "inferserviceset.yaml"} {
			applyUnpruned(t, c, testdata(t, "jobs", file))
		}
	}
}

func TestTheNodePoolIsAcceptedUnderKarpentersOwnCRD(t *testing.T) {
	module := testtool.ModuleDir(t, "sigs.k8s.io/karpenter@v1.14.1")
	c := shared.Get(t)
	crd := testtool.ReadFile(t, filepath.Join(module, "pkg", "apis", "crds", "karpenter.sh_nodepools.yaml"))
	apply(t, c, []byte(crd))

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
	c := emptyCluster(t)
	for _, volcano := range volcanoes {
		apply(t, c, render(t, withVolcano(volcano)))
		for file, queue := range map[string][]string{
			"ascendjob.yaml": {"spec", "runPolicy", "schedulingPolicy", "queue"}, "volcano-job.yaml": {"spec", "queue"},
		} {
			var job unstructured.Unstructured
			testtool.Must(t, yaml.Unmarshal(testdata(t, "jobs", file), &job))
			job.SetName("bare-" + strings.ReplaceAll(volcano, ".", "-"))
			unstructured.RemoveNestedField(job.Object, queue[:2]...)
			stored := apply(t, c, testtool.Value(job.MarshalJSON())(t))[0]
			if got, _, _ := unstructured.NestedString(stored.Object, queue...); got != "default" {
				t.Errorf("Volcano %s: %s has the queue %q", volcano, file, got)
			}
		}
	}
}
