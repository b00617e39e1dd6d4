package adopt

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/running"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

func labelled(labels map[string]string) stack.Node {
	return stack.Node{Node: &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(labels), Labels: labels}}}
}

func TestSuggestedPoolsUseTheWidestSelectorThatKeepsTypesApart(t *testing.T) {
	const eight, sixteen = "module-910b-8", "module-910b-16"
	server := func(chip node.Chip, kind, given string) placed {
		return placed{Server: running.Server{Node: labelled(map[string]string{ascend.LabelAcceleratorType: kind}), Chip: chip},
			pool: node.Pool{Name: node.DefaultPool, AcceleratorType: given}}
	}
	byLabel := func(kind string) poolSetting {
		return poolSetting{Name: kind, NodeSelector: map[string]string{ascend.LabelAcceleratorType: kind}, AcceleratorType: kind}
	}
	for name, c := range map[string]struct {
		nodes []placed
		want  []poolSetting
	}{
		"one type":      {[]placed{server(node.Chip910B, eight, "")}, []poolSetting{{Name: "default", AcceleratorType: eight}}},
		"already given": {[]placed{server(node.Chip910B, eight, eight)}, nil},
		"one type a chip": {[]placed{server(node.Chip910B, eight, ""), server(node.Chip310P, "", "")},
			[]poolSetting{{Name: eight, Chip: node.Chip910B, AcceleratorType: eight}}},
		"two types of one chip": {[]placed{server(node.Chip910B, eight, ""), server(node.Chip910B, sixteen, "")},
			[]poolSetting{byLabel(eight), byLabel(sixteen)}},
	} {
		got, _ := suggestPools(c.nodes)
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}
