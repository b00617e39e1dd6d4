package stack

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/fn/node"
)

func TestAComponentOfANewerRendererIsListedToo(t *testing.T) {
	of := func(component node.Component) Workload {
		labels := map[string]string{node.LabelComponent: string(component)}
		return Workloads(&appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Labels: labels}})[0]
	}
	if got, want := Components(of("newer"), of(node.Driver), of("newer")), append(Components(), "newer"); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
