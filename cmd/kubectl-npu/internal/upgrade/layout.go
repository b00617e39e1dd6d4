package upgrade

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/internal/podflag"
	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
)

// move takes a node to the pool that now selects it. The agent moves a held node once that is in
// maintenance, but if the new pool has no sharing, only after the old pool's pod has undone the layout.
func (a *attempt) move(ctx context.Context) error {
	var earlier earlierFailure
	return a.await(ctx, a.Timeout, func(ctx context.Context, v view) (string, error) {
		if err := a.check(v.Node); err != nil {
			return "", err
		}
		betweenPools := v.Pool() == "" && a.hold.Sharing
		if v.NextPool() == "" && !betweenPools {
			return "", nil
		}
		if waiting, err := a.clear(ctx, v); waiting != "" || err != nil {
			return waiting, err
		}
		if a.hasSharing || betweenPools {
			return "waiting for its agent to move it to pool " + a.pool, nil
		}
		if v.sharing == nil {
			return "waiting for a sharing pod of pool " + v.Pool(), nil
		}
		return a.approveLayout(ctx, v, &earlier)
	})
}

// changeLayout returns when the host has the pool's layout, and no outdated device plugin is left.
// The maintenance label is what replaces that pod: its successor comes when the label goes.
func (a *attempt) changeLayout(ctx context.Context) error {
	if !a.hasSharing {
		return nil
	}
	var earlier earlierFailure
	return a.await(ctx, a.Timeout, func(ctx context.Context, v view) (string, error) {
		if err := a.check(v.Node); err != nil {
			return "", err
		}
		step, layout := v.SharingStep(), a.layout.String()
		isInPlace := !v.LayoutPending() && step.State == node.StepReady && step.Version == layout
		// A plugin that started before its slices were made offers too few.
		needsNewPlugin := a.findsOldPlugin(v.own) || v.Reason() == node.ReasonLayoutFailed
		if isInPlace && !needsNewPlugin {
			return "", nil
		}
		if waiting, err := a.clear(ctx, v); waiting != "" || err != nil || isInPlace {
			return waiting, err
		}
		if v.sharing == nil || podflag.Value(&v.sharing.Spec, "layout") != layout || step.Version != layout {
			return "waiting for a sharing pod that is set to " + layout, nil
		}
		return a.approveLayout(ctx, v, &earlier)
	})
}

// approveLayout approves the goal's layout on a node that has been cleared, and says what the host makes of that.
func (a *attempt) approveLayout(ctx context.Context, v view, earlier *earlierFailure) (string, error) {
	step, layout := v.SharingStep(), a.layout.String()
	isEarlier := earlier.is(step, a.patience())
	switch {
	case step.State == node.StepUnsupported, step.State == node.StepFailed && !isEarlier:
		return "", fmt.Errorf("the change of its layout failed: %s", words.Line(step.Message))
	case v.approvedLayout != layout:
		// A pod that was replaced has lost its approval, and gets it again here.
		return a.approve(ctx, v.sharing, layout, "approved the layout "+layout)
	case step.State == node.StepFailed:
		return "waiting for the sharing pod to try again, after: " + words.Line(step.Message), nil
	case step.State == node.StepUpgradePending, step.State == node.StepReady:
		return "waiting for the sharing pod to see the approval", nil
	}
	return describe("layout", step), nil
}

// earlierFailure tells the failure that a node came with from a new one. The report
// shows the former until the sharing pod has seen its approval and tried again.
type earlierFailure struct {
	step  node.Step
	since time.Time
}

// is takes each step that is seen. One that does not change for too long has been tried again, with the same result.
func (e *earlierFailure) is(step node.Step, tooLong time.Duration) bool {
	if e.since.IsZero() {
		e.step, e.since = step, time.Now()
	}
	if step != e.step {
		e.step = node.Step{}
	}
	return step == e.step && time.Since(e.since) < tooLong
}

// layoutMissing says what shows that the device plugin does not yet offer the goal's layout, or "".
func (a *attempt) layoutMissing(v view) string {
	if stack.PodOf(v.own, v.Plugin().Component()) == nil && a.hasSharing {
		return "waiting for the pod of the " + v.Plugin().Title()
	}
	unsettled := []node.Reason{node.ReasonMaintenance, node.ReasonLayoutNotReady, node.ReasonDevicePluginNotReady, node.ReasonLayoutFailed}
	if slices.Contains(unsettled, v.Reason()) {
		return "waiting for the cards: " + words.Line(v.Condition(node.ConditionReady).Message)
	}
	return ""
}

// removeStaleSoftLabel does what the agent may not, once no pool has soft shares.
func removeStaleSoftLabel(n *corev1.Node) {
	if stack.NewNode(n).HasStaleSoftLabel() {
		delete(n.Labels, sharing.SoftLabel)
	}
}

// strangeSlices is a remark on the slices that a node offers and its layout does not name, or "".
func (g goal) strangeSlices(n stack.Node) string {
	for _, name := range slices.Sorted(maps.Keys(n.Offered())) {
		if ascend.SliceOf(string(name)) != "" && !slices.Contains(g.layout.Resources(n.Report.Chip, 0), string(name)) {
			return fmt.Sprintf("; it also offers %s, which was cut by hand or could not be undone", name)
		}
	}
	return ""
}
