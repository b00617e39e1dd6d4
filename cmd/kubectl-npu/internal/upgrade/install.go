package upgrade

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

// maintenanceReason is the value that an upgrade gives the maintenance label.
const maintenanceReason = "driver-upgrade"

var errInstall = errors.New("the installation failed")

// install clears the node of device users, approves the version, and watches
// the agent's report until that version is installed and works.
func (a *attempt) install(ctx context.Context) error {
	for {
		reboot := false
		err := a.client.Await(ctx, a.Timeout, a.say, func(ctx context.Context) (string, error) {
			n, pods, err := a.look(ctx)
			if err != nil {
				return "", err
			}
			reboot = needsReboot(n)
			if reboot {
				return "", nil
			}
			return a.advance(ctx, n, pods)
		})
		if err != nil || !reboot {
			return err
		}
		err = a.client.Await(ctx, a.RebootTimeout, a.say, func(ctx context.Context) (string, error) {
			n, _, err := a.look(ctx)
			if err != nil || !needsReboot(n) {
				return "", err
			}
			return "needs a reboot, which is left to you: " + words.Line(n.Report.Driver.Message), nil
		})
		if err != nil {
			return err
		}
	}
}

func needsReboot(n stack.Node) bool {
	return n.Report.Driver != nil && n.Report.Driver.State == node.StepRebootRequired
}

// advance does whatever the installation needs next, and says what it then waits for.
func (a *attempt) advance(ctx context.Context, n stack.Node, pods []*corev1.Pod) (string, error) {
	step := cmp.Or(n.Report.Driver, &node.Step{})
	switch {
	case !ascend.SameDriverVersion(n.Report.DriverDesired, a.version):
		return "", fmt.Errorf("the policy now names driver %s, not %s", cmp.Or(n.Report.DriverDesired, "none"), a.version)
	case a.version == "":
		return "", errors.New("the policy no longer manages this node's driver")
	case step.State == node.StepReady && ascend.SameDriverVersion(n.Report.DriverInstalled, a.version):
		return "", nil
	}
	if waiting, err := a.clear(ctx, n, pods); waiting != "" || err != nil {
		return waiting, err
	}
	driver := stack.PodOf(a.OwnPods(pods), node.Driver)
	if driver == nil || !ascend.SameDriverVersion(step.Version, a.version) {
		return "waiting for a driver pod that is set to " + a.version, nil
	}
	approved := driver.Annotations[node.AnnotationApprovedDriver] == a.version
	switch {
	case step.State == node.StepUnsupported, step.State == node.StepFailed && approved:
		return "", fmt.Errorf("%w: %s", errInstall, words.Line(step.Message))
	case step.State == node.StepFailed:
		return fmt.Sprintf("waiting for the last failure to clear; if it stays: kubectl -n %s exec %s -- /setup/npu-setup retry driver",
			driver.Namespace, driver.Name), nil
	case !approved:
		// A pod that was replaced has lost its approval, and gets it again here.
		return "approved driver " + a.version, a.client.EditPod(ctx, driver, func(pod *metav1.ObjectMeta) {
			metav1.SetMetaDataAnnotation(pod, node.AnnotationApprovedDriver, a.version)
		})
	case step.State == node.StepUpgradePending:
		return "waiting for the driver pod to see the approval", nil
	}
	return strings.TrimSuffix(fmt.Sprintf("driver %s: %s", step.State, words.Line(step.Message)), ": "), nil
}

// clear gets our own device users off the node.
func (a *attempt) clear(ctx context.Context, n stack.Node, pods []*corev1.Pod) (string, error) {
	// A pod that names its node, or tolerates the cordon, can arrive at any time.
	jobs := a.JobsAmong(pods, stack.UsesNPUs)
	if waiting := waitingFor(a.jobsThatStay(jobs)); waiting != "" {
		return waiting, nil
	}
	if !n.InMaintenance() {
		return "labelled for maintenance", a.client.EditNode(ctx, a.name, func(n *corev1.Node) error {
			metav1.SetMetaDataLabel(&n.ObjectMeta, node.LabelMaintenance, maintenanceReason)
			return nil
		})
	}
	if users := deviceUsersAmong(a.OwnPods(pods)); len(users) > 0 {
		return "waiting for " + words.Some(users) + " to leave", nil
	}
	return waitingFor(jobs), nil
}
