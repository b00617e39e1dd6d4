package stack

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/fn/node"
)

func TestAComponentOfANewerRendererIsListedToo(t *testing.T) {
	of := func(component node.Component) Workload {
		return Workload{ObjectMeta: &metav1.ObjectMeta{Labels: map[string]string{node.LabelComponent: string(component)}}}
	}
	if got, want := Components(of("newer"), of(node.Driver), of("newer")), append(Components(), "newer"); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
