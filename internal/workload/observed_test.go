package workload

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/version"
)

// Each case is a job about which the rules were once wrong. The vendor suite showed what the real stack does with it.
func TestRulesAgreeWithWhatTheVendorsProgramsDid(t *testing.T) {
	whole := Pool{Name: "whole", Chip: ascend.Chip310P, Devices: 4, VolcanoPicks: true}
	shared := Pool{Name: "shared", Chip: ascend.Chip310P, Devices: 2, Offer: SharedCards, Shares: 4}
	podSpec := func(pool Pool, resources string) string {
		return fmt.Sprintf(`{runtimeClassName: ascend, nodeSelector: {pool: %s},
  containers: [{name: ascend, image: job, resources: {requests: %s, limits: %[2]s}}]}`, pool.Name, resources)
	}
	const oneCard = "{huawei.com/Ascend310P: 1}"
	volcanoJob := func(pool Pool, annotations string, minAvailable, replicas int) string {
		scheduler := "default-scheduler"
		if pool.VolcanoPicks {
			scheduler = ascend.Volcano
		}
		return fmt.Sprintf(`{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: job, annotations: {%s}},
  spec: {queue: default, schedulerName: %s, minAvailable: %d, tasks: [{name: a, replicas: %d, template: {spec: %s}}]}}`,
			annotations, scheduler, minAvailable, replicas, podSpec(pool, oneCard))
	}
	ascendJob := func(framework, role string) string {
		return fmt.Sprintf(`{apiVersion: mindxdl.gitee.com/v1, kind: AscendJob, metadata: {name: job, labels: {framework: %s}},
  spec: {schedulerName: default-scheduler, replicaSpecs: {%s: {template: {spec: %s}}}}}`, framework, role, podSpec(shared, oneCard))
	}
	twoResources := `{apiVersion: v1, kind: Pod, spec: ` + podSpec(shared, "{huawei.com/Ascend310P: 1, huawei.com/Ascend910: 1}") + `}`
	const gangOf = ascend.GangSizeAnnotation + ": "

	for _, c := range []struct {
		name, release, job string
		pools              []Pool
		want               []Rule
	}{
		{"no node has both resources", "26.1.0", twoResources, []Pool{shared}, []Rule{BadResource}},
		{"7.3.0 admits no job for shares", "7.3.0", volcanoJob(shared, "", 2, 2), []Pool{shared}, []Rule{BadSharing}},
		{"unless whole cards are free elsewhere", "7.3.0", volcanoJob(shared, "", 2, 2), []Pool{shared, whole}, []Rule{Fragile}},
		{"26.1.0 counts shares", "26.1.0", volcanoJob(shared, "", 2, 2), []Pool{shared}, nil},
		{"kube-scheduler waits for no gang", "26.1.0", volcanoJob(shared, "", 2, 1), []Pool{shared}, []Rule{Ignored}},
		{"Volcano does", "26.1.0", volcanoJob(whole, "", 2, 1), []Pool{whole}, []Rule{BadGang}},
		{"a Volcano Job's gang annotation must be a number", "7.3.0", volcanoJob(whole, gangOf+"all", 2, 2), []Pool{whole}, []Rule{BadGang}},
		{"also without minAvailable", "7.3.0", strings.ReplaceAll(volcanoJob(whole, gangOf+"all", 0, 2), "310P: 1", "310P: 4"), []Pool{whole},
			[]Rule{BadGang, Fragile}},
		{"it replaces a minAvailable of 1", "7.3.0", volcanoJob(whole, gangOf+`"3"`, 1, 1), []Pool{whole}, []Rule{BadGang}},
		{"and no other", "7.3.0", volcanoJob(whole, gangOf+`"3"`, 2, 2), []Pool{whole}, nil},
		{"the trainer empties the variable", "26.1.0", ascendJob("pytorch", "Master"), []Pool{shared}, []Rule{BadRuntime}},
		{"but not for a lone MindSpore worker", "26.1.0", ascendJob("mindspore", "Worker"), []Pool{shared}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			stack := Stack{Release: version.Must(c.release), Volcano: true, Trainer: true}
			for _, pool := range c.pools {
				pool.Selector, pool.RuntimeClass = map[string]string{"pool": pool.Name}, "ascend"
				stack.Pools = append(stack.Pools, pool)
			}
			problems := Check(readBack(t, []byte(c.job)), stack)
			if !slices.Equal(rulesOf(problems), c.want) {
				t.Errorf("got %+v, want %v", problems, c.want)
			}
		})
	}
}
