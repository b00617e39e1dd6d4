package step

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

type testWork struct{ Done int }

const bootUnit = "/etc/systemd/system/npu-setup-driver-boot.service"

// withJob returns a host with that pending job, and the unit that would resume it.
func withJob(t *testing.T, job string) testHost {
	h := newHost(t)
	h.tree.BootID("now").File(jobPath(node.Driver), job)
	if err := h.DetachAtBoot(service(node.Driver)); err != nil {
		t.Fatal(err)
	}
	return h
}

func (h testHost) work(do func(r *Run, work *testWork, giveUp bool) (Outcome, error)) error {
	return Work(h.t.Context(), h.Host, node.Driver, func(_ context.Context, r *Run, work *testWork, giveUp bool) (Outcome, error) {
		return do(r, work, giveUp)
	})
}

func TestAJobSucceedsOnlyIfItsChangeIsMadeAndThenLeavesNothing(t *testing.T) {
	for state, made := range map[node.StepState]bool{
		node.StepReady: true, node.StepRebootRequired: true, node.StepFailed: false, node.StepWaiting: false, node.StepUnhealthy: false,
	} {
		h := withJob(t, `{"work": {}}`)
		err := h.work(func(*Run, *testWork, bool) (Outcome, error) { return Ended(state, "so"), nil })
		testtool.Equal(t, string(state)+": success", err == nil, made)
		testtool.Equal(t, "the recorded state", h.entry().State, state)
		testtool.Equal(t, "whether the job or its unit is left", h.Exists(jobPath(node.Driver)) || h.Exists(bootUnit), false)
		testtool.Equal(t, "links", len(h.Glob("/etc/systemd/system/*/*")), 0)
	}
}

func TestAJobThatKeepsDyingGoesOnFromItsCheckpointAndThenGivesUp(t *testing.T) {
	h := withJob(t, `{"work": {}}`)
	for start := range maxStarts + 1 {
		func() {
			defer func() { testtool.Equal(t, "how the job died", recover() == "power cut", true) }()
			_ = h.work(func(r *Run, work *testWork, giveUp bool) (Outcome, error) {
				testtool.Equal(t, "the progress", work.Done, start)
				testtool.Equal(t, "giving up", giveUp, start == maxStarts)
				work.Done++
				testtool.Equal(t, "the checkpoint's error", r.Checkpoint(work), nil)
				panic("power cut")
			})
		}()
		testtool.Equal(t, "whether a boot would resume it", h.Exists(bootUnit), true)
	}
}

func TestAfterABootOnlyAJobThatHadBegunIsDone(t *testing.T) {
	for job, want := range map[string]node.StepState{
		`{"starts": 0, "boot": "earlier", "work": {}}`: node.StepWaiting,
		`{"starts": 1, "boot": "earlier", "work": {}}`: node.StepReady,
		`{"starts": 0, "boot": "now", "work": {}}`:     node.StepReady,
	} {
		h := withJob(t, job)
		_ = h.work(func(*Run, *testWork, bool) (Outcome, error) { return Ready("done"), nil })
		testtool.Equal(t, job, h.entry().State, want)
	}
}

func TestARepairWithNoJobFailsOnlyWhereTheStepHas(t *testing.T) {
	h := newHost(t)
	testtool.Equal(t, "on a clean host", h.work(nil), nil)
	h.pass(func(*Run) error { return errors.New("broken") })
	if err := h.work(nil); err == nil || !strings.Contains(err.Error(), "Failed: broken") {
		t.Errorf("got %v", err)
	}
}

func TestADamagedJobFailsEachPassUntilItIsDeleted(t *testing.T) {
	h := withJob(t, `{"sta`)
	outcome := h.pass(func(*Run) error { return nil })
	if outcome.State != node.StepFailed || !strings.Contains(outcome.Message, "delete it") {
		t.Errorf("got %s", outcome)
	}
	testtool.Equal(t, "deleting it", h.RemoveTree(jobPath(node.Driver)), nil)
	testtool.Equal(t, "the next pass", h.pass(func(*Run) error { return nil }), Ready("done"))
	testtool.Equal(t, "whether its unit is left", h.Exists(bootUnit), false)
}
