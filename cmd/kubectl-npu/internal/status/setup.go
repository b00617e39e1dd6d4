package status

import (
	"cmp"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/glossary"
	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

// setupStep is a step of npu-setup that is not done on a node.
type setupStep struct {
	node.Step
	// title starts the codes of its warnings, and reason is the agent's while the node waits for it.
	title     string
	component node.Component
	reason    node.Reason
}

// unfinishedSteps has the driver's first, as the runtime's may be waiting for it.
func unfinishedSteps(n stack.Node) (steps []setupStep) {
	add := func(step *node.Step, title string, component node.Component, reason node.Reason) {
		if step != nil && step.State != node.StepReady && step.State != node.StepUpgradePending {
			steps = append(steps, setupStep{*step, title, component, reason})
		}
	}
	add(n.Report.Driver, "Driver", node.Driver, node.ReasonDriverNotReady)
	add(n.Report.Runtime, "Runtime", node.OCIRuntime, node.ReasonRuntimeNotReady)
	if step := n.SharingStep(); step.State == node.StepFailed {
		add(&step, "Sharing", catalog.Sharing, node.ReasonLayoutFailed)
	} else if step.State != "" {
		add(&step, "Sharing", catalog.Sharing, node.ReasonLayoutNotReady)
	}
	return steps
}

// blockingStep returns the step behind a reason, if there is one.
func blockingStep(n stack.Node, reason node.Reason) (setupStep, bool) {
	for _, step := range unfinishedSteps(n) {
		if step.reason == reason {
			return step, true
		}
	}
	return setupStep{}, false
}

// interruptedStepAdvice is for a node that went down while a step was changing it. For any other it is "".
func interruptedStepAdvice(n stack.Node) string {
	for _, step := range unfinishedSteps(n) {
		if step.State == node.StepInProgress && !n.Up() && step.component != catalog.Sharing {
			return "boot the node, which then finishes or rolls back the change by itself; if it stays down, run on it: " +
				strings.Join(hostrecord.JobCommand(step.component), " ")
		}
	}
	return ""
}

// stuck is true if waiting alone does not end the step.
func (s setupStep) stuck() bool { return s.State != node.StepInProgress }

// failed is true if the step has stopped, and false if it goes on once it has what it needs.
func (s setupStep) failed() bool {
	return s.stuck() && s.State != node.StepWaiting && s.State != node.StepRebootRequired
}

func (s setupStep) describe() string {
	return strings.ToLower(s.title) + " set-up: " + words.Line(cmp.Or(s.Message, string(s.State)))
}

// next leaves glossary.Pod to be replaced.
func (s setupStep) next() string {
	return strings.ReplaceAll(glossary.NextInStep(s.title, s.State), glossary.Step, string(s.component))
}

// setupPod names the pod of an unfinished step as kubectl takes it, or is "" if it is not known.
func (in *inspection) setupPod(step setupStep) string {
	if pod := stack.PodOf(in.unreadyOn[in.n.Name], step.component); pod != nil {
		return "-n " + pod.Namespace + " " + pod.Name
	}
	return ""
}

// warnOfSteps calls out the unfinished steps that the node's verdict does not name.
func (in *inspection) warnOfSteps() {
	for _, step := range unfinishedSteps(in.n) {
		interrupted := step.State == node.StepInProgress && !in.n.Up()
		if in.row.Reason != Code(step.reason) && !interrupted {
			f := finding{severity: Warning, code: Code(step.title + string(step.State)), message: step.describe(), next: step.next()}
			in.found.addNode(f, in.n.Name, in.setupPod(step))
		}
	}
}
