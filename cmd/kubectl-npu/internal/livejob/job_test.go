package livejob

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

func TestABatchJobWantsOnlyThePodsThatItsControllerWouldMake(t *testing.T) {
	for _, c := range []struct {
		spec, status string
		wanted       int
		phase        Phase
	}{
		{"parallelism: 4", "active: 1", 4, Active},
		{"parallelism: 4", "active: 2, succeeded: 1", 2, Active},
		{"parallelism: 4, completions: 9", "active: 1, succeeded: 1", 4, Active},
		{"parallelism: 4, completions: 9", "succeeded: 7", 2, Active},
		{"parallelism: 4, completions: 9", "succeeded: 4, failedIndexes: '1,3-5'", 1, Active},
		{"parallelism: 4, completions: 9", "succeeded: 1, conditions: [{type: SuccessCriteriaMet, status: 'True'}]", 4, Completed},
		{"parallelism: 4, completions: 9", "conditions: [{type: FailureTarget, status: 'True'}]", 4, Failed},
	} {
		object := &kube.Object{}
		testtool.Must(t, yaml.Unmarshal([]byte("{apiVersion: batch/v1, kind: Job, spec: {"+c.spec+"}, status: {"+c.status+"}}"), object))
		if job, err := Decode(object); err != nil || job.Wanted != c.wanted || job.Phase != c.phase {
			t.Errorf("%+v: it wants %d pods in phase %d (%v)", c, job.Wanted, job.Phase, err)
		}
	}
}
