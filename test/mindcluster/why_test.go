//go:build vendorsuite

package mindcluster

import (
	"testing"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

// whyNamesCause requires that "kubectl npu why" knows why a workload does not run.
func (b *bench) whyNamesCause(t *testing.T, one trial) {
	var answer struct {
		State  string
		Causes []struct{ Code, Message string }
	}
	testtool.Must(t, b.askPlugin(t, &answer, "why", one.object.GetName(), "--namespace", jobs))
	t.Logf("why says: %+v", answer)
	if one.onlySchedulerKnows {
		return
	}
	if len(answer.Causes) == 0 || answer.Causes[0].Code == "CauseUnknown" || answer.Causes[0].Code == "SchedulerRefuses" {
		t.Error("why names no cause")
	}
}
