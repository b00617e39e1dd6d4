package status

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
)

// poolWorkload decodes a workload of NodeD in pool a. rest holds its spec and status.
func poolWorkload(t *testing.T, apiVersion, kind, name, rest string) stack.Workload {
	t.Helper()
	var object kube.Object
	text := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, labels: {%s: nodeD, %s: a}}, %s}",
		apiVersion, kind, name, node.LabelComponent, node.LabelPool, rest)
	if err := yaml.Unmarshal([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	workloads, err := stack.DecodeWorkloads(&object)
	if err != nil || len(workloads) != 1 {
		t.Fatalf("got %v and %v", workloads, err)
	}
	return workloads[0]
}

func TestAComponentHasTheStateOfTheWorstOfItsDaemonSetsAndItsJob(t *testing.T) {
	const (
		up       = "status: {desiredNumberScheduled: 1, numberAvailable: 1, updatedNumberScheduled: 1}"
		starting = "status: {desiredNumberScheduled: 1, updatedNumberScheduled: 1}"
		idle     = "status: {}"
		complete = `status: {succeeded: 1, conditions: [{type: Complete, status: "True"}]}`
		active   = "status: {active: 1}"
		failed   = `status: {failed: 7, conditions: [{type: Failed, status: "True", message: Job has reached the specified backoff limit}]}`
	)
	for name, c := range map[string]struct {
		first, second, job, poolOfNode string
		want                           []string
	}{
		"all is well":   {up, up, complete, "a", nil},
		"an empty pool": {idle, idle, active, "b", nil},
		"the second DaemonSet is starting": {up, starting, complete, "a",
			[]string{"nodeD: deploying: 0 of 1 pods ready, 1 up to date [Rollout]"}},
		"the Job is running": {up, up, active, "a",
			[]string{"nodeD: deploying: 0 of 1 pods completed [Rollout]"}},
		"the Job has failed": {up, up, failed, "a",
			[]string{"nodeD: failed: Job has reached the specified backoff limit [JobFailed]"}},
	} {
		member := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{node.LabelPool: c.poolOfNode}}}
		seen := observe(&stack.Stack{
			// Pool b does not have the component.
			Config: &node.Config{Pools: []node.Pool{{Name: "a", Managed: []node.Component{node.NodeD}}, {Name: "b"}}},
			Nodes:  []stack.Node{{Node: member}},
			Workloads: []stack.Workload{
				poolWorkload(t, "apps/v1", "DaemonSet", "first", c.first),
				poolWorkload(t, "apps/v1", "DaemonSet", "second", c.second),
				poolWorkload(t, "batch/v1", "Job", "once", c.job),
			},
		}, now)
		var found problems
		seen.components("", &found)
		if diff := cmp.Diff(c.want, words.Each(found.sorted()), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}
