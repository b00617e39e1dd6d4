package readiness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/npu-agent/internal/devices"
	"github.com/npu-render/npu-render/cmd/npu-agent/internal/endpoint"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

// checks run in order. Each returns a message if it fails, else "".
var checks = []struct {
	reason  node.Reason
	failure func(facts) string
}{
	{node.ReasonNodeNotReady, facts.nodeNotReady},
	{node.ReasonPoolConflict, facts.poolConflict},
	{node.ReasonStartupTaintsExist, facts.startupTaints},
	{node.ReasonKnownEphemeralTaintsExist, facts.ephemeralTaints},
	{node.ReasonDriverNotReady, facts.driverNotReady},
	{node.ReasonRuntimeNotReady, whenNotOffered(facts.runtimeNotReady)},
	{node.ReasonResourceNotRegistered, whenNotOffered(facts.notRegistered)},
	{node.ReasonDevicesMissing, facts.devicesMissing},
	{node.ReasonDevicesUnhealthy, facts.devicesUnhealthy},
}

// Reasons lists every reason, in the order in which they are checked.
func Reasons() []node.Reason {
	var reasons []node.Reason
	for _, check := range checks {
		reasons = append(reasons, check.reason)
	}
	return append(reasons, node.ReasonReady)
}

var ephemeralTaints = []string{
	corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable, "node.cloudprovider.kubernetes.io/uninitialized",
}

func (f facts) nodeNotReady() string {
	switch ready := Condition(f.Node, corev1.NodeReady); {
	case ready == nil:
		return "the node has no Ready condition"
	case ready.Status != corev1.ConditionTrue:
		return fmt.Sprintf("the node's Ready condition is %s", ready.Status)
	}
	return ""
}

func (f facts) poolConflict() string {
	if len(f.Conflict) == 0 {
		return ""
	}
	outcome := "it joins none of them"
	if f.Node.Labels[node.LabelPool] == f.Pool.Name {
		outcome = "it stays in " + f.Pool.Name
	}
	return fmt.Sprintf("pools %s select this node; %s", strings.Join(f.Conflict, " and "), outcome)
}

func (f facts) startupTaints() string {
	return f.remaining("startup taint", func(taint corev1.Taint) bool {
		return taint.Key != f.GateTaint &&
			slices.ContainsFunc(f.Pool.StartupTaints, func(startup corev1.Taint) bool { return startup.MatchTaint(&taint) })
	})
}

func (f facts) ephemeralTaints() string {
	return f.remaining("taint", func(taint corev1.Taint) bool { return slices.Contains(ephemeralTaints, taint.Key) })
}

func (f facts) remaining(kind string, counts func(corev1.Taint) bool) string {
	if i := slices.IndexFunc(f.Node.Spec.Taints, counts); i >= 0 {
		return fmt.Sprintf("%s %s remains", kind, f.Node.Spec.Taints[i].ToString())
	}
	return ""
}

// whenNotOffered limits a check to nodes that offer nothing. With an empty bus no
// stage of the software is to blame, and devicesMissing says so.
func whenNotOffered(stage func(facts) string) func(facts) string {
	return func(f facts) string {
		if len(f.offer.Resources) > 0 || len(f.NPUs) == 0 {
			return ""
		}
		cause := stage(f)
		if cause == "" {
			return ""
		}
		return fmt.Sprintf("%s is not offered: %s", strings.Join(devices.Names(f.chips), " or "), cause)
	}
}

func (f facts) driverNotReady() string {
	return cmp.Or(whenNotOffered(facts.driverAbsent)(f), f.driverUnfinished())
}

// driverUnfinished holds even while cards are offered: a new driver offers them
// before its firmware is flashed, and before the reboot that would end any job.
func (f facts) driverUnfinished() string {
	step := f.Software.Driver
	if step == nil || len(f.NPUs) == 0 || !f.manages(node.Driver) {
		return ""
	}
	unfinished := step.State == node.StepInProgress || step.State == node.StepRebootRequired
	// npu-setup's pod is not ready in those states. A ready pod therefore runs some
	// other command, and the record is a leftover.
	podReady := f.podTrouble(node.Driver, "driver") == ""
	if !unfinished || podReady {
		return ""
	}
	return stepTrouble("driver", step)
}

func (f facts) driverAbsent() string {
	if f.manages(node.Driver) {
		return cmp.Or(stepTrouble("driver", f.Software.Driver), f.podTrouble(node.Driver, "driver"))
	}
	if f.Software.DriverVersion == "" && !f.Software.DriverUnreadable {
		return "no driver is installed in " + f.Pool.DriverPath + ", and the policy does not manage it"
	}
	return ""
}

func (f facts) runtimeNotReady() string {
	if !f.manages(node.OCIRuntime) {
		return ""
	}
	engine := endpoint.Engine(f.Node)
	unsupported := engine != endpoint.Containerd && engine != ""
	if unsupported && f.Software.Runtime == nil {
		return fmt.Sprintf("the runtime installer does not support %s; "+
			"register the runtime by hand, and set ociRuntime.managed to false for this node's pool", engine)
	}
	return cmp.Or(stepTrouble("runtime", f.Software.Runtime), f.podTrouble(node.OCIRuntime, "runtime"))
}

func (f facts) notRegistered() string {
	if f.outdated {
		return "the node has rebooted, and the kubelet has not reported since"
	}
	return cmp.Or(f.pluginTrouble(), "no device plugin has registered it")
}

func (f facts) devicesMissing() string {
	r := f.report
	if len(f.NPUs) == 0 {
		if r.Expected == 0 {
			return "no NPU is on the PCI bus"
		}
		return fmt.Sprintf("0 of %d expected devices are present: no NPU is on the PCI bus", r.Expected)
	}
	if r.Present >= r.Expected {
		return ""
	}
	details := []string{f.resources()}
	if len(f.NPUs) < r.Seen.Functions {
		details = append(details, fmt.Sprintf("the PCI bus shows %d of the %d that it had", len(f.NPUs), r.Seen.Functions))
	}
	if f.offer.Split {
		details = append(details, "vNPUs count as the fewest cards that hold them")
	}
	return fmt.Sprintf("%d of %d expected devices are present: %s", r.Present, r.Expected, join(append(details, describe(r.Faults))...))
}

func (f facts) devicesUnhealthy() string {
	short := slices.ContainsFunc(f.offer.Resources, func(r devices.Resource) bool { return r.Allocatable < r.Capacity })
	if !short && len(f.report.Faults) == 0 {
		return ""
	}
	details := []string{f.resources(), describe(f.report.Faults)}
	if !f.offer.Allocatable() {
		details = append(details, f.pluginTrouble())
	}
	return fmt.Sprintf("%d of %d devices are healthy: %s", f.report.Healthy, f.report.Present, join(details...))
}

func (f facts) readyMessage() string {
	r := f.report
	details := []string{f.resources()}
	if len(r.Warnings) > 0 {
		details = append(details, "warning on "+describe(r.Warnings))
	}
	bothKnown := r.DriverInstalled != "" && r.DriverDesired != ""
	if bothKnown && !ascend.SameDriverVersion(r.DriverInstalled, r.DriverDesired) {
		details = append(details, fmt.Sprintf("driver %s is installed and %s is desired", r.DriverInstalled, r.DriverDesired))
	}
	return fmt.Sprintf("%d of %d devices are healthy: %s", r.Healthy, max(r.Expected, r.Present), join(details...))
}

func (f facts) manages(component node.Component) bool {
	return slices.Contains(f.Pool.Managed, component)
}

func (f facts) inMaintenance() bool {
	_, labelled := f.Node.Labels[node.LabelMaintenance]
	return labelled
}

func (f facts) pluginTrouble() string {
	if f.inMaintenance() {
		return "the label " + node.LabelMaintenance + " keeps the device plugin off this node"
	}
	if f.manages(node.DevicePlugin) {
		return f.podTrouble(node.DevicePlugin, "device plugin")
	}
	return ""
}

// podTrouble says why no pod of a component is ready, or returns "" if one is.
func (f facts) podTrouble(component node.Component, title string) string {
	trouble := "the " + title + " has no pod on this node"
	joined := f.Node.Labels[node.LabelPool] == f.Pool.Name
	for _, pod := range f.Pods {
		name := pod.Namespace + "/" + pod.Name
		if pool := pod.Labels[node.LabelPool]; pool != f.Pool.Name && !joined {
			return fmt.Sprintf("the node joins pool %s once pod %s of pool %s is gone", f.Pool.Name, name, pool)
		}
		if pod.Labels[node.LabelComponent] != string(component) || pod.DeletionTimestamp != nil {
			continue
		}
		if slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		}) {
			return ""
		}
		trouble = fmt.Sprintf("the %s's pod %s is not ready", title, name)
	}
	return trouble
}

func stepTrouble(title string, step *node.Step) string {
	if step == nil || step.State == node.StepReady || step.State == node.StepUpgradePending {
		return ""
	}
	return strings.TrimSuffix(fmt.Sprintf("the %s installer reports %s: %s", title, step.State, step.Message), ": ")
}

func (f facts) resources() string {
	var parts []string
	for _, r := range f.offer.Resources {
		parts = append(parts, fmt.Sprintf("%s has capacity %d, allocatable %d", r.Name, r.Capacity, r.Allocatable))
	}
	return join(parts...)
}

// describe names the first few cards. The report has them all.
func describe(faults []node.Fault) string {
	const limit = 4
	var parts []string
	for _, fault := range faults[:min(len(faults), limit)] {
		part := "card " + fault.Card
		if fault.Code != "" {
			part += " has fault " + fault.Code
		} else {
			part += " is reported without a code"
		}
		if fault.Level != "" {
			part += " (" + fault.Level + ")"
		}
		parts = append(parts, part)
	}
	if len(faults) > limit {
		parts = append(parts, fmt.Sprintf("and %d more", len(faults)-limit))
	}
	return strings.Join(parts, ", ")
}

func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}
