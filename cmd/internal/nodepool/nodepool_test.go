package nodepool_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/internal/nodepool"
	"github.com/npu-render/npu-render/fn/node"
)

func TestPoolsSelectByLabelsAndChip(t *testing.T) {
	pools := []node.Pool{
		{Name: "big", Requirements: []corev1.NodeSelectorRequirement{
			{Key: "size", Operator: "Gt", Values: []string{"4"}}, {Key: "spare", Operator: "DoesNotExist"},
		}},
		{Name: "default", Chip: node.Chip910B},
		{Name: "infer", Chip: node.Chip310P},
	}
	for _, c := range []struct {
		labels map[string]string
		chip   node.Chip
		want   string
	}{
		{nil, node.ChipA3, "default"},
		{nil, node.Chip310P, "infer"},
		{map[string]string{"size": "8"}, node.Chip910B, "big"},
		{map[string]string{"size": "8", "spare": ""}, node.Chip910B, "default"},
		{map[string]string{"size": "8"}, node.Chip310P, "big infer"},
	} {
		if got := strings.Join(nodepool.Matching(pools, c.labels, c.chip), " "); got != c.want {
			t.Errorf("%v with %s: got %q, want %q", c.labels, c.chip, got, c.want)
		}
	}
}
