package agent

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/npu-agent/internal/readiness"
	"github.com/npu-render/npu-render/fn/node"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 900_000_000, time.UTC)

func TestAtRestTheConditionIsWrittenOnceInFiveMinutes(t *testing.T) {
	var stored *corev1.NodeCondition
	var written time.Time
	for now := start; now.Before(start.Add(time.Hour)); now = now.Add(pollInterval) {
		next := nextCondition(stored, readiness.Verdict{Reason: node.ReasonReady}, now)
		gap := now.Sub(written)
		early, late := next != nil && gap < node.Heartbeat, gap > node.Heartbeat+2*time.Second
		offSchedule := early || late
		if stored != nil && offSchedule {
			t.Fatalf("%v after the last write, the next is %v", gap, next)
		}
		if next != nil {
			next.LastHeartbeatTime = next.LastHeartbeatTime.Rfc3339Copy() // As the API server stores it.
			stored, written = next, now
		}
	}
	if !stored.LastTransitionTime.Time.Equal(start) {
		t.Errorf("a heartbeat moved the transition to %v", stored.LastTransitionTime)
	}
}

func TestTheTransitionTimeChangesOnlyWithTheStatus(t *testing.T) {
	later := start.Add(time.Second)
	first := nextCondition(nil, readiness.Verdict{Reason: node.ReasonDriverNotReady}, start)
	got := nextCondition(first, readiness.Verdict{Reason: node.ReasonRuntimeNotReady}, later)
	if got == nil || !got.LastTransitionTime.Time.Equal(start) {
		t.Errorf("another reason gives %v", got)
	}
	got = nextCondition(first, readiness.Verdict{Reason: node.ReasonReady}, later)
	if got == nil || !got.LastTransitionTime.Time.Equal(later) {
		t.Errorf("another status gives %v", got)
	}
}
