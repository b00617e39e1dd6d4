package step

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"
	"testing"

	"github.com/npu-render/npu-render/fn/node"
)

func TestAnErrorWinsOverTheOutcomeAndNoPartOfItIsLost(t *testing.T) {
	readOnly := &fs.PathError{Op: "open", Path: "/etc/a", Err: syscall.EROFS}
	for name, c := range map[string]struct {
		err  error
		want node.StepState
	}{
		"a wait":                        {Waitf("busy"), node.StepWaiting},
		"a wrapped refusal":             {fmt.Errorf("editing: %w", Refusef("by hand")), node.StepUnsupported},
		"a wait and a clean restore":    {errors.Join(Waitf("busy"), nil), node.StepWaiting},
		"a wait and a failed restore":   {errors.Join(Waitf("busy"), syscall.ENOSPC), node.StepFailed},
		"a wait and a refused restore":  {errors.Join(Waitf("busy"), Waitf("still busy")), node.StepFailed},
		"a wait and a read-only disk":   {errors.Join(Waitf("busy"), readOnly), node.StepFailed},
		"nothing but a read-only disk":  {errors.Join(readOnly, readOnly), node.StepUnsupported},
		"an error of any other package": {fs.ErrPermission, node.StepFailed},
	} {
		got := OutcomeOf(Ready("done"), c.err)
		if got.State != c.want || !strings.HasPrefix(got.Message, c.err.Error()) {
			t.Errorf("%s: got %s", name, got)
		}
	}
	if got := OutcomeOf(Ready("done"), nil); got != Ready("done") {
		t.Errorf("without an error: got %s", got)
	}
}
