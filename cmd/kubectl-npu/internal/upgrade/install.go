package upgrade

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

// install clears the node of device users, approves the version, and watches
// the agent's report until that version is installed and works.
func (a *attempt) install(ctx context.Context) error {
	if a.version == "" {
		return nil
	}
	for {
		reboot := false
		err := a.await(ctx, a.Timeout, func(ctx context.Context, v view) (string, error) {
			reboot = v.needsReboot()
			if reboot {
				return "", nil
			}
			return a.advance(ctx, v)
		})
		if err != nil || !reboot {
			return err
		}
		if err := a.reboot(ctx); err != nil {
			return err
		}
	}
}

// advance does whatever the installation needs next, and says what it then waits for.
func (a *attempt) advance(ctx context.Context, v view) (string, error) {
	if err := a.check(v.Node); err != nil {
		return "", err
	}
	step := v.step()
	installed := ascend.SameDriverVersion(v.Report.DriverInstalled, a.version)
	switch {
	case installed && step.State == node.StepReady:
		return "", nil
	case installed && !v.Spec.Unschedulable:
		// Whoever reboots a node by hand often uncordons it too. It needs no approval any more.
		return describe("driver", step), nil
	}
	if waiting, err := a.clearForDriver(ctx, v); waiting != "" || err != nil {
		return waiting, err
	}
	approval := node.Approval{Version: a.version}
	approved := v.approval.Version == a.version
	switch {
	case step.State == node.StepUnsupported, step.State == node.StepFailed && approved:
		return "", fmt.Errorf("the installation failed: %s", words.Line(step.Message))
	case step.State == node.StepFailed:
		return fmt.Sprintf("waiting for the last failure to clear; if it stays: kubectl -n %s exec %s -- /setup/npu-setup retry driver",
			v.driver.Namespace, v.driver.Name), nil
	case v.approval != approval:
		// A pod that was replaced has lost its approval, and gets it again here.
		return a.approve(ctx, v.driver, approval.String(), "approved driver "+a.version)
	case step.State == node.StepUpgradePending:
		return "waiting for the driver pod to see the approval", nil
	}
	return describe("driver", step), nil
}

func describe(subject string, step node.Step) string {
	return strings.TrimSuffix(words.Line(fmt.Sprintf("%s %s: %s", subject, step.State, step.Message)), ":")
}

// clearForDriver is clear, after which v.driver is set to the version too.
func (a *attempt) clearForDriver(ctx context.Context, v view) (string, error) {
	if waiting, err := a.clear(ctx, v); waiting != "" || err != nil {
		return waiting, err
	}
	if v.driver == nil || !ascend.SameDriverVersion(v.step().Version, a.version) {
		return "waiting for a driver pod that is set to " + a.version, nil
	}
	return "", nil
}

// clear brings about all that an approval needs. When it has nothing to wait for, the node
// is cordoned, Ready and free of jobs and device users.
func (a *attempt) clear(ctx context.Context, v view) (string, error) {
	switch {
	case !v.Spec.Unschedulable:
		return "", errUncordoned
	case !v.Up():
		return "waiting for the node to be Ready", nil
	case !v.AgentAlive(time.Now()):
		return "waiting for its agent to report", nil
	}
	// A pod that names its node, or tolerates the cordon, can arrive at any time.
	if waiting, err := a.remove(ctx, a.jobsThatStay(v.jobs)); waiting != "" || err != nil {
		return waiting, err
	}
	a.touched = true
	if !v.InMaintenance() {
		return a.beginMaintenance(ctx)
	}
	if users := deviceUsersAmong(v.own); len(users) > 0 {
		return "waiting for " + words.Some(users) + " to leave", nil
	}
	if len(v.jobs) > 0 {
		return "waiting for " + words.Some(words.Each(v.jobs)), nil
	}
	return "", nil
}

func (a *attempt) beginMaintenance(ctx context.Context) (string, error) {
	cordoned := false
	err := a.edit(ctx, func(n *corev1.Node, _ *hold) {
		cordoned = n.Spec.Unschedulable
		if cordoned && !metav1.HasLabel(n.ObjectMeta, node.LabelMaintenance) {
			metav1.SetMetaDataLabel(&n.ObjectMeta, node.LabelMaintenance, maintenanceReason)
		}
	})
	if err == nil && !cordoned {
		return "", errUncordoned
	}
	return "labelled for maintenance", err
}
