package step

import (
	"errors"
	"fmt"
	"slices"
	"syscall"

	"github.com/npu-render/npu-render/fn/node"
)

// Outcome is how a pass ended. A pass that runs to its end returns one. A pass that
// is stopped returns an error instead, which OutcomeOf turns into one.
type Outcome struct {
	State   node.StepState
	Message string
}

// Ended returns an outcome.
func Ended(state node.StepState, format string, args ...any) Outcome {
	return Outcome{state, fmt.Sprintf(format, args...)}
}

// Ready returns the outcome of a pass that has found or left the host as it should be.
func Ready(format string, args ...any) Outcome { return Ended(node.StepReady, format, args...) }

// String is the line that logs and the status file show.
func (o Outcome) String() string { return string(o.State) + ": " + o.Message }

// Ready reports whether the step's pod is ready.
func (o Outcome) Ready() bool {
	return o.State == node.StepReady || o.State == node.StepUpgradePending
}

// refusal is the error of a check that keeps a pass from changing the host.
type refusal struct {
	state   node.StepState
	message string
}

func (r refusal) Error() string { return r.message }

// Waitf returns the error for something that is missing or busy. The message says what ends the wait.
func Waitf(format string, args ...any) error {
	return refusal{node.StepWaiting, fmt.Sprintf(format, args...)}
}

// Refusef returns the error for a change that is not safe on this host. The message gives the manual step.
func Refusef(format string, args ...any) error {
	return refusal{node.StepUnsupported, fmt.Sprintf(format, args...)}
}

// OutcomeOf returns the outcome that stands for a pass's results. An error wins, and its
// whole text is kept. It counts as Waiting or Unsupported only if nothing else went wrong.
func OutcomeOf(outcome Outcome, err error) Outcome {
	if err == nil {
		return outcome
	}
	causes := rootCauses(err)
	if refused, ok := errors.AsType[refusal](err); ok && len(causes) == 1 {
		return Outcome{refused.state, err.Error()}
	}
	onlyReadOnly := !slices.ContainsFunc(causes, func(cause error) bool { return !errors.Is(cause, syscall.EROFS) })
	if onlyReadOnly {
		return Outcome{node.StepUnsupported, err.Error() + "; make it writable, or build this into the host's image and set managed: false"}
	}
	return Outcome{node.StepFailed, err.Error()}
}

// rootCauses lists the errors that err wraps or joins, and that wrap none themselves.
func rootCauses(err error) []error {
	if inner := errors.Unwrap(err); inner != nil {
		return rootCauses(inner)
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	var causes []error
	for _, inner := range joined.Unwrap() {
		causes = append(causes, rootCauses(inner)...)
	}
	return causes
}
