// Package node defines the outcome of a set-up step, which both the host's record and
// the agent's report hold. Package fn/node releases these names and says what each
// state means. The two packages share a name, so that the types print as they are
// released, as in the errors of encoding/json.
package node

// StepState is the result of one of npu-setup's steps on a host.
type StepState string

// The states of a step.
const (
	StepReady          StepState = "Ready"
	StepInProgress     StepState = "InProgress"
	StepWaiting        StepState = "Waiting"
	StepUpgradePending StepState = "UpgradePending"
	StepRebootRequired StepState = "RebootRequired"
	StepUnhealthy      StepState = "Unhealthy"
	StepFailed         StepState = "Failed"
	StepUnsupported    StepState = "Unsupported"
)

// Step is the outcome of one of npu-setup's steps.
type Step struct {
	State   StepState `json:"state"`
	Message string    `json:"message,omitempty"`
	// Version is what the step was asked to install, where that has a version.
	Version string `json:"version,omitempty"`
}
