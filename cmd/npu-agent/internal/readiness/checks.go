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
)

// checks run in order. Each returns a message if it fails, else "".
var checks = []struct {
	reason  node.Reason
	failure func(facts) string
}{
	{node.ReasonNodeNotReady, facts.nodeNotReady},
	{node.ReasonPoolConflict, facts.poolConflict},
	{node.ReasonNoPool, facts.noPool},
	{node.ReasonChipMismatch, facts.chipMismatch},
	{node.ReasonStartupTaintsExist, facts.startupTaints},
	{node.ReasonKnownEphemeralTaintsExist, facts.ephemeralTaints},
	{node.ReasonPluginChanging, facts.pluginChanging},
	{node.ReasonDriverNotReady, facts.driverNotReady},
	{node.ReasonRuntimeNotReady, facts.runtimeMissing},
	{node.ReasonMaintenance, facts.maintenance},
	{node.ReasonLayoutNotReady, facts.layoutNotReady},
	{node.ReasonDevicePluginNotReady, facts.pluginNotReady},
	{node.ReasonResourceNotRegistered, whenNotOffered(facts.notRegistered)},
	{node.ReasonDevicesMissing, facts.devicesMissing},
	{node.ReasonDevicesUnhealthy, facts.devicesUnhealthy},
	{node.ReasonNetworkNotReady, facts.networkNotReady},
	{node.ReasonLayoutFailed, facts.layoutFailed},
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

func (f facts) noPool() string {
	if !f.Pool.Settings.Disabled {
		return ""
	}
	return "no pool selects this node, and the pool " + node.DefaultPool + " is switched off"
}

// chipMismatch lets a family pass that is offered under the same resource name as the pool's.
func (f facts) chipMismatch() string {
	wanted, found := f.Pool.Chip, f.NPUs.Chips()
	if wanted == "" || len(found) == 0 || slices.Contains(devices.Names(found), wanted.Resource()) {
		return ""
	}
	return fmt.Sprintf("pool %s is for the chip %s, and this node has the %s; give it a pool of its own, or remove the pool's chip",
		f.Pool.Name, wanted, found[0])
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
		return fmt.Sprintf("%s is not offered: %s", strings.Join(f.awaited(), " or "), cause)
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
	if f.plugin() == node.PluginDRA {
		return "no ResourceSlice of this node lists one"
	}
	return "no device plugin has registered it"
}

// maintenance does not hold while a plugin that is not ours, and so ignores the label, offers cards.
func (f facts) maintenance() string {
	unaffected := !f.manages(f.plugin().Component()) && f.offer.Allocatable()
	if !InMaintenance(f.Node) || unaffected {
		return ""
	}
	return "the label " + node.LabelMaintenance + " keeps the " + f.plugin().Title() + " off this node"
}

func (f facts) pluginNotReady() string {
	if f.offer.Allocatable() || f.outdated || len(f.NPUs) == 0 {
		return ""
	}
	managed := f.manages(f.plugin().Component())
	if trouble := f.podTrouble(f.plugin().Component(), f.plugin().Title()); managed && trouble != "" {
		return "nothing is allocatable: " + trouble
	}
	// When a plugin goes away, the kubelet keeps its capacity for five minutes, with nothing allocatable.
	everyCardFaulty := len(f.report.Faults) >= f.offer.Present
	mayBeFaults := managed && !f.health.Known
	if len(f.offer.Resources) == 0 || everyCardFaulty || mayBeFaults {
		return ""
	}
	return join("nothing is allocatable, and no fault explains it: the kubelet has lost the device plugin", f.resources(), f.report.NoEvidence)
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
	switch {
	case len(f.NPUs) < r.Seen.Functions:
		details = append(details, fmt.Sprintf("the PCI bus shows %d of the %d that it had", len(f.NPUs), r.Seen.Functions))
	case r.Present < f.expectedOfBus():
		details = append(details, fmt.Sprintf("the PCI bus shows %d, so the driver or the device plugin has not found them all", len(f.NPUs)))
	}
	if len(r.Lost) > 0 {
		details = append(details, "lost from "+firstFew(r.Lost))
	}
	if f.offer.Estimated {
		details = append(details, "parts of cards count as the fewest cards that hold them")
	}
	details = append(details, describe(r.Faults), r.NoEvidence)
	return fmt.Sprintf("%d of %d expected devices are present: %s", r.Present, r.Expected, join(details...))
}

func (f facts) devicesUnhealthy() string {
	short := slices.ContainsFunc(f.offer.Resources, func(r devices.Resource) bool { return r.Allocatable < r.Capacity })
	if !short && len(f.report.Faults) == 0 {
		return ""
	}
	details := []string{f.resources(), describe(f.report.Faults), f.report.NoEvidence}
	if len(f.report.Withheld) > 0 {
		details = append(details, "withheld for want of a link: "+describe(f.report.Withheld))
	}
	return fmt.Sprintf("%d of %d devices are healthy: %s", f.report.Healthy, f.report.Present, join(details...))
}

func (f facts) manages(component node.Component) bool {
	return slices.Contains(f.Pool.Managed, component)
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
		if ComponentOf(pod) != component || pod.DeletionTimestamp != nil {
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
