package workload

import (
	"fmt"
	"testing"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// podWith is a pod for the pool of stackWith.
func podWith(t *testing.T, labels, spec string) Workload {
	return readBack(t, fmt.Appendf(nil, `{apiVersion: v1, kind: Pod, metadata: {labels: {%s}},
  spec: {runtimeClassName: ascend, tolerations: [{operator: Exists}], %s}}`, labels, spec))
}

func rulesOf(problems []Problem) (rules []Rule) {
	for _, p := range problems {
		rules = append(rules, p.Rule)
	}
	return rules
}

// The values and the defaults are those in the scheduler's source at each release.
func TestALabelsValuesAndItsDefaultAreThoseOfTheRelease(t *testing.T) {
	for _, c := range []struct {
		release, label  string
		want            []Rule
		avoidsSubHealth bool
	}{
		{"26.1.0", "fault-scheduling: external-force", nil, false},
		{"26.0.1", "fault-scheduling: external-force", []Rule{Ignored}, false},
		{"7.2.RC1", "subHealthyStrategy: hotSwitch", nil, true},
		{"7.1.RC1", "subHealthyStrategy: hotSwitch", []Rule{Ignored}, false},
		{"7.0.RC1", "", nil, false},
		{"6.0.0", "", nil, true},
		{"6.0.0", "subHealthyStrategy: ignore", nil, false},
	} {
		stack := stackWith(c.release, Pool{Chip: ascend.Chip310P, VolcanoPicks: true})
		pod := podWith(t, c.label, "schedulerName: volcano, containers: [{resources: {limits: {huawei.com/Ascend310P: 1}}}]")
		name := c.release + " with " + c.label
		testtool.Equal(t, name, rulesOf(Check(pod, stack)), c.want)
		testtool.Equal(t, name+" avoids sub-healthy nodes", pod.AvoidsSubHealthyNodes(stack), c.avoidsSubHealth)
	}
}

func TestAnInitContainersCardsCountOnceAndASidecarsAreAdded(t *testing.T) {
	stack := stackWith("7.3.0", Pool{Chip: ascend.Chip310P, Devices: 4})
	for init, want := range map[string][]Rule{
		"resources: {limits: {huawei.com/Ascend310P: 4}}":                        nil,
		"resources: {limits: {huawei.com/Ascend310P: -1}}":                       {BadResource},
		"resources: {limits: {huawei.com/Ascend310P: 5}}":                        {BadCount},
		"resources: {limits: {huawei.com/Ascend310P: 1}}, restartPolicy: Always": {BadCount},
	} {
		pod := podWith(t, "", "initContainers: [{"+init+"}], containers: [{resources: {limits: {huawei.com/Ascend310P: 4}}}]")
		testtool.Equal(t, init, rulesOf(Check(pod, stack)), want)
	}
}
