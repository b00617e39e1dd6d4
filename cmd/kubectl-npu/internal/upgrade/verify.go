package upgrade

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
)

// verify lets the device users back, and waits for their pods and for as many cards as before.
func (a *attempt) verify(ctx context.Context) error {
	a.touched = true
	var verdict string
	err := a.await(ctx, a.Timeout, func(ctx context.Context, v view) (string, error) {
		switch {
		case inOurMaintenance(v.Node.Node):
			if err := a.withdraw(ctx, v); err != nil {
				return "", err
			}
			return "letting the device users back", a.edit(ctx, func(n *corev1.Node, _ *hold) { endMaintenance(n) })
		case v.InMaintenance():
			verdict = "cards not counted: the node was already in maintenance, so no device plugin runs"
			return "", nil
		}
		verdict = fmt.Sprintf("verified: %s, %s", a.describe(), words.Count(v.Report.Healthy, "healthy card")) + a.strangeSlices(v.Node)
		return a.missing(v), nil
	})
	if err == nil {
		a.say(verdict)
	}
	return err
}

// missing says what is not back yet, or "".
func (a *attempt) missing(v view) string {
	if !v.Up() {
		return "waiting for the node to be Ready"
	}
	if a.version != "" && v.step().State != node.StepReady {
		return describe("driver", v.step())
	}
	if plugin := stack.PodOf(v.own, v.Plugin().Component()); plugin != nil && !stack.PodReady(plugin) {
		return "waiting for the " + v.Plugin().Title() + ": " + stack.PodState(plugin)
	}
	if a.hold.Sharing {
		if missing := a.layoutMissing(v); missing != "" {
			return missing
		}
	}
	// The agent overlooks a short absence of the resources, so its report may still describe the old driver's cards.
	if offered := v.Allocatable(); offered < a.hold.Allocatable {
		return fmt.Sprintf("waiting for the cards: %d of %d allocatable", offered, a.hold.Allocatable)
	}
	if v.Report.Present < a.hold.Present || v.Report.Healthy < a.hold.Healthy {
		return fmt.Sprintf("waiting for the cards: %d present and %d healthy, where there were %d and %d",
			v.Report.Present, v.Report.Healthy, a.hold.Present, a.hold.Healthy)
	}
	return a.missingDeviceUser(v.Node.Node, v.own)
}
