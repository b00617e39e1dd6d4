package upgrade

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
)

// controlPlaneKeys are the labels and taints by which kubeadm, k3s, RKE and MicroK8s mark such a node.
var controlPlaneKeys = []string{
	"node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master", "node-role.kubernetes.io/controlplane",
	"node-role.kubernetes.io/etcd", "node.kubernetes.io/microk8s-controlplane",
}

func isControlPlane(n stack.Node) bool {
	return slices.ContainsFunc(controlPlaneKeys, func(key string) bool {
		tainted := slices.ContainsFunc(n.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == key })
		return tainted || metav1.HasLabel(n.ObjectMeta, key)
	})
}

// whyNoReboot says why --reboot does not hold for a node. It is "" if it does, or was not given, or no driver is managed there.
func (o Options) whyNoReboot(n stack.Node) string {
	switch {
	case !o.Reboot, n.Report.DriverDesired == "":
		return ""
	case isControlPlane(n) && !slices.Contains(o.Nodes, n.Name):
		return "a control-plane node reboots only when it is named; name it, or leave out --reboot"
	case !n.Report.CanReboot:
		return "its npu-setup or agent is too old for --reboot; sync a newer agent image, or leave out --reboot"
	}
	return ""
}

func (v view) needsReboot() bool { return v.step().State == node.StepRebootRequired }

// hasRebooted is true while the report is still that of the boot before.
func (v view) hasRebooted() bool {
	return v.Report.RebootFrom != "" && v.Report.RebootFrom != v.Status.NodeInfo.BootID
}

// reboot returns when npu-setup no longer asks for one.
func (a *attempt) reboot(ctx context.Context) error {
	if !a.Reboot {
		return a.await(ctx, a.RebootTimeout, a.leaveRebootToUser)
	}
	// Pods may take as long as jobs do. The reboot itself depends on nobody.
	if err := a.await(ctx, a.JobTimeout, a.drainForReboot); err != nil {
		return err
	}
	return a.await(ctx, cmp.Or(a.RebootTimeout, a.Timeout), a.approveReboot)
}

func (a *attempt) leaveRebootToUser(ctx context.Context, v view) (string, error) {
	if !v.needsReboot() {
		return "", nil
	}
	return "needs a reboot, which is left to you: " + words.Line(v.step().Message), a.withdrawReboot(ctx, v)
}

func (a *attempt) withdrawReboot(ctx context.Context, v view) error {
	if v.approval.RebootFrom == "" {
		return nil
	}
	return a.withdraw(ctx, v)
}

func (a *attempt) drainForReboot(ctx context.Context, v view) (string, error) {
	if !v.needsReboot() || v.hasRebooted() || !v.Up() {
		return "", nil
	}
	if err := a.checkMayReboot(v); err != nil {
		return "", err
	}
	return a.drain(ctx, v)
}

func (a *attempt) checkMayReboot(v view) error {
	if reason := a.whyNoReboot(v.Node); reason != "" {
		return errors.New("it needs a reboot, but " + reason)
	}
	switch {
	case !v.Spec.Unschedulable:
		return errUncordoned
	case v.Report.RebootFrom == "":
		return errors.New("it needs a reboot, but its report names no boot; reboot it by hand")
	case a.hold.RebootFrom != "" && a.hold.RebootFrom != v.Report.RebootFrom:
		return errors.New("it asks for a second reboot: " + words.Line(v.step().Message))
	}
	return a.check(v.Node)
}

// drain removes every pod that a reboot would end, and says which are left.
func (a *attempt) drain(ctx context.Context, v view) (string, error) {
	var pods []stack.Job
	for _, pod := range v.pods {
		if job, counts := a.obstacle(pod); counts {
			pods = append(pods, job)
		}
	}
	// kubectl drain does not chase a pod that its controller puts back on the cordoned node either.
	pods = slices.DeleteFunc(pods, func(job stack.Job) bool { return job.Why == endedByReboot && a.evicted.replaces(job.Pod) })
	left, err := a.remove(ctx, pods)
	if left == "" || err != nil {
		return "", err
	}
	return "before the reboot: " + left, a.withdrawReboot(ctx, v)
}

func (a *attempt) approveReboot(ctx context.Context, v view) (string, error) {
	switch {
	case !v.needsReboot():
		return "", nil
	case v.hasRebooted():
		return "rebooted; waiting for npu-setup to check the driver", nil
	}
	if err := a.checkMayReboot(v); err != nil {
		return "", err
	}
	for _, step := range []stepFunc{a.clearForDriver, a.drain} {
		if waiting, err := step(ctx, v); waiting != "" || err != nil {
			return waiting, err
		}
	}
	approval := node.Approval{Version: a.version, RebootFrom: v.Report.RebootFrom}
	switch {
	case a.hold.RebootFrom == "":
		return "drained for its reboot", a.edit(ctx, func(_ *corev1.Node, h *hold) { h.RebootFrom = approval.RebootFrom })
	case v.approval != approval:
		return a.approve(ctx, v.driver, approval.String(), "approved one reboot")
	}
	return "waiting for the reboot: " + words.Line(v.step().Message), nil
}
