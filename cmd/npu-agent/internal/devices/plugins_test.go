package devices

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/npu-agent/internal/kube"
)

func TestOnlyTheDriversNewestSlicesCount(t *testing.T) {
	var slices []*kube.ResourceSlice
	err := yaml.Unmarshal([]byte(`
- spec: {driver: ours, pool: {name: a, generation: 1}, devices: [{name: npu-9}]}
- spec: {driver: ours, pool: {name: a, generation: 2}, devices: [{name: npu-0}, {name: npu-1, taints: [{key: hot, effect: None}]}]}
- spec: {driver: ours, pool: {name: a, generation: 2}, devices: [{name: npu-2, taints: [{key: broken, effect: NoSchedule}]}]}
- spec: {driver: theirs, pool: {name: a, generation: 3}, devices: [{name: gpu-0}]}`), &slices)
	if err != nil {
		t.Fatal(err)
	}
	got := CountSlices(slices, "ours")
	if got.Present != 3 || got.Healthy != 2 || fmt.Sprint(got.Cards) != "[npu-0 npu-1 npu-2]" || got.Faulty[0].Code != "broken" {
		t.Errorf("got %+v", got)
	}
}

func TestWithoutASoundListVNPUsAreCountedByThePolicysSplit(t *testing.T) {
	for annotation, isDoubted := range map[string]bool{"": false, "0,die": true, "0,die,0,1,type,true,0,soft,20:": true} {
		var n corev1.Node
		err := yaml.Unmarshal(fmt.Appendf(nil, `{metadata: {annotations: {huawei.com/node-vnpu-register: %q}},
 status: {capacity: {huawei.com/vnpu-number: 40}, allocatable: {huawei.com/vnpu-number: 39}}}`, annotation), &n)
		if err != nil {
			t.Fatal(err)
		}
		if got := CountVNPUs(&n, 10); got.Present != 4 || got.Healthy != 3 || (got.Doubt != "") != isDoubted {
			t.Errorf("%q: got %+v", annotation, got)
		}
	}
}
