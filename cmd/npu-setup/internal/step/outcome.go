package step

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/npu-render/npu-render/fn/node"
)

// Outcome is how a pass ended. It is an error so that it can end one from any depth.
type Outcome struct {
	State   node.StepState
	Message string
}

func (o Outcome) Error() string { return o.Message }

// String is the line that logs and the status file show.
func (o Outcome) String() string { return string(o.State) + ": " + o.Message }

// Ready reports whether the step's pod is ready.
func (o Outcome) Ready() bool {
	return o.State == node.StepReady || o.State == node.StepUpgradePending
}

// End returns an outcome.
func End(state node.StepState, format string, args ...any) error {
	return Outcome{state, fmt.Sprintf(format, args...)}
}

// OutcomeOf makes any other error a failure.
func OutcomeOf(err error) Outcome {
	if outcome, ok := errors.AsType[Outcome](err); ok {
		return outcome
	}
	if errors.Is(err, syscall.EROFS) {
		return Outcome{node.StepUnsupported, err.Error() + "; make it writable, or build this into the host's image and set managed: false"}
	}
	return Outcome{node.StepFailed, err.Error()}
}
