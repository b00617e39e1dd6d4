package build

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Bounds past which a quantity has lost its unit, or has the wrong one.
var (
	leastMemory = resource.MustParse("1Mi")
	mostCPU     = resource.MustParse("10k")
)

// checkPod reports what the API server would take, and still cannot be meant.
func (t Table) checkPod(w *transform.Workload, in Input, found *finding.Collector) {
	for _, key := range slices.Sorted(maps.Keys(w.Pod.NodeSelector)) {
		section := in.sectionPath
		if _, own := in.Settings.NodeSelector[key]; !own {
			section = "daemonsets"
		}
		if why := t.NeverSelects(key, w.Pod.NodeSelector[key], in); why != "" {
			found.Put(finding.New(finding.CannotWork, in.AtTop(fmt.Sprintf("%s.nodeSelector[%s]", section, key)),
				"the pods would not reach their nodes with %s=%q: %s", key, w.Pod.NodeSelector[key], why).
				WithFix("Select on the value that the nodes get, or on a label of your own."))
		}
	}
	for _, c := range kinds.Containers(w.Pod) {
		checkUnits(c.Resources.Requests, in.At("resources.requests"), found)
		checkUnits(c.Resources.Limits, in.At("resources.limits"), found)
	}
}

func checkUnits(list corev1.ResourceList, at *field.Path, found *finding.Collector) {
	for _, name := range []corev1.ResourceName{corev1.ResourceMemory, corev1.ResourceEphemeralStorage} {
		if size := list[name]; size.Sign() > 0 && size.Cmp(leastMemory) < 0 {
			found.Put(finding.New(finding.CannotWork, at.Key(string(name)), "%s is %s, which is less than a mebibyte", name, &size).
				WithFix("Write a unit such as Mi or Gi. A small m means thousandths of a byte."))
		}
	}
	if cpu := list[corev1.ResourceCPU]; cpu.Cmp(mostCPU) >= 0 {
		found.Put(finding.New(finding.CannotWork, at.Key(string(corev1.ResourceCPU)), "cpu is %s, which is more cores than a node has", &cpu).
			WithFix("Write thousandths of a core with a small m, as in 500m."))
	}
}
