package status

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/internal/glossary"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

// labelRule is the value that a scheduling label should have on a node.
type labelRule struct {
	// want is "" if any value will do. source says who wants it.
	key, want, source string
	severity          Severity
	// required is true if a label that is absent does the same harm as a wrong one.
	required bool
}

func (in *inspection) labelRules() []labelRule {
	pool, chip := "pool "+in.pool.Name, in.row.Chip
	acceleratorType := labelRule{ascend.LabelAcceleratorType, in.pool.AcceleratorType, pool, Error, false}
	if acceleratorType.want == "" {
		acceleratorType = labelRule{ascend.LabelAcceleratorType, in.n.Report.Seen.AcceleratorType, "its hardware", Warning, false}
	}
	// Volcano's NPU plugin goes by this label. From 26.1.0 the device plugin writes it.
	accelerator := labelRule{ascend.LabelAccelerator, chip.Accelerator(), "its chip", Warning, false}
	if in.scheduling.volcano {
		accelerator.severity, accelerator.required = Error, in.pool.LegacyLabels
	}
	rules := []labelRule{
		acceleratorType, accelerator,
		{ascend.LabelHostArch, ascend.HostArch(in.n.Labels[corev1.LabelArchStable]), "its processor", Warning, false},
	}
	if in.pool.LegacyLabels && slices.Contains(in.pool.Managed, node.NodeD) {
		rules = append(rules, labelRule{ascend.LabelNodeDEnable, ascend.NodeDEnableValue, pool + ", which runs NodeD,", Warning, false})
	}
	return rules
}

// checkLabels finds the labels that contradict the pool or the hardware. The agent leaves alone those that others wrote.
func (in *inspection) checkLabels() {
	for _, rule := range in.labelRules() {
		got, present := in.n.Labels[rule.key]
		matters := present || rule.required
		if rule.want == "" || got == rule.want || !matters {
			continue
		}
		has := "has the label " + rule.key + "=" + got
		if !present {
			has = "has no label " + rule.key
		}
		in.addFinding(finding{
			severity: rule.severity, code: CodeLabelConflict, message: fmt.Sprintf("%s, and %s needs %s", has, rule.source, rule.want),
			next: fmt.Sprintf("%s: kubectl label node %s --overwrite %s=%s", CodeLabelConflict.next(), glossary.Node, rule.key, rule.want),
		})
	}
	// Volcano's plugin reads the label on the 910 family only, and no longer needs it from MindCluster 26.1.0.
	is910 := in.row.Chip.Resource() == node.Chip910.Resource()
	labelIsRead := in.pool.Name == "" || in.pool.LegacyLabels || in.pool.AcceleratorType != ""
	if in.row.AcceleratorType == "" && is910 && labelIsRead && in.n.Plugin() == node.PluginDefault {
		in.addFinding(finding{
			severity: Warning, code: codeAcceleratorTypeMissing,
			message: "has no accelerator-type label, so jobs that select a topology cannot run there",
			next:    "set acceleratorType on pool " + cmp.Or(in.row.Pool, node.DefaultPool),
		})
	}
}
