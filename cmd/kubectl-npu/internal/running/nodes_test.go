package running

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
)

func TestTheChipIsReadFromWhicheverLabelGivesIt(t *testing.T) {
	for _, c := range []struct {
		key, value string
		want       node.Chip
	}{
		{"feature.node.kubernetes.io/pci-1200_19e5_d802.present", "true", node.Chip910B},
		{"feature.node.kubernetes.io/pci-1200_19e5_a250.present", "true", ""},
		{"d802", "true", ""},
		{"accelerator-type", "module-a3-16", node.ChipA3},
		{"accelerator-type", "half", node.Chip910},
		{"node.kubernetes.io/npu.chip.name", "910B3", node.Chip910B},
		{"huawei.com/npu.chip.name", "910B3", node.Chip910B},
		{"node.kubernetes.io/npu.chip.name", "910ProB", node.Chip910},
		{"accelerator", "huawei-Ascend310P", node.Chip310P},
		{"accelerator", "huawei-Ascend910", ""},
	} {
		labelled := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{c.key: c.value}}}
		if got := chipOf(stack.NewNode(labelled)); got != c.want {
			t.Errorf("%s=%s: got %q, want %q", c.key, c.value, got, c.want)
		}
	}
}
