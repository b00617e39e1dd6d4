package readiness

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/npu-agent/internal/host"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
	"github.com/npu-render/npu-render/internal/host/pci"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func cards(chip node.Chip, count int) pci.NPUs {
	npus := make(pci.NPUs, count)
	for i := range npus {
		npus[i] = pci.Device{Chip: chip, Address: fmt.Sprintf("0000:%02x:00.0", i)}
	}
	return npus
}

// healthy is a server with eight working cards that the agent has not seen before.
func healthy() *Observation {
	o := &Observation{
		Node: &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{node.LabelPool: "a"}},
			Status: corev1.NodeStatus{
				Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
				NodeInfo:   corev1.NodeSystemInfo{BootID: "one", ContainerRuntimeVersion: "containerd://2.1.0"},
			},
		},
		NPUs:      cards(node.Chip910B, 8),
		Software:  host.Software{BootID: "one", DriverVersion: "25.5.RC1"},
		Pool:      node.Pool{Name: "a", DriverVersion: "25.5.rc1", Managed: []node.Component{node.Driver, node.OCIRuntime, node.DevicePlugin}},
		GateTaint: "gate",
		HoldDown:  30 * time.Second,
	}
	for _, component := range o.Pool.Managed {
		o.Pods = append(o.Pods, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: "ns", Name: string(component), Labels: map[string]string{node.LabelComponent: string(component), node.LabelPool: "a"},
			},
			Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
		})
	}
	o.offer(8, 8)
	return o
}

func (o *Observation) offer(capacity, allocatable int64) {
	o.Node.Status.Capacity = corev1.ResourceList{"huawei.com/Ascend910": *resource.NewQuantity(capacity, resource.DecimalSI)}
	o.Node.Status.Allocatable = corev1.ResourceList{"huawei.com/Ascend910": *resource.NewQuantity(allocatable, resource.DecimalSI)}
}

func (o *Observation) publish(at time.Time, cards ...deviceinfo.Card) {
	o.Published.Info = deviceinfo.Info{Cards: cards, Updated: at}
}

func (o *Observation) fault(at time.Time) {
	o.publish(at, deviceinfo.Card{Name: "Ascend910-3", Fault: deviceinfo.Fault{Code: "80E01801", Level: "RestartBusiness"}})
}

// expect evaluates at start+after, and keeps the verdict as the agent would.
func (o *Observation) expect(t *testing.T, after time.Duration, reason node.Reason, message string) Verdict {
	t.Helper()
	v := Evaluate(*o, start.Add(after))
	if v.Reason != reason || !strings.Contains(v.Message, message) {
		t.Fatalf("got %s: %s\nwant %s: ...%s...", v.Reason, v.Message, reason, message)
	}
	o.Last, o.Since = v.Report, v.Since
	o.Node.Status.Conditions = append(o.Node.Status.Conditions[:1],
		corev1.NodeCondition{Type: node.ConditionReady, Reason: string(v.Reason), Message: v.Message})
	return v
}

func TestTheFirstFailingCheckGivesTheReason(t *testing.T) {
	startup := corev1.Taint{Key: "cni", Effect: corev1.TaintEffectNoExecute}
	gate := corev1.Taint{Key: "gate", Effect: corev1.TaintEffectNoSchedule}
	o := healthy()
	o.Node.Status.Conditions[0].Status = corev1.ConditionUnknown
	o.Conflict, o.Handover = []string{"a", "b"}, Handover{To: node.PluginDRA, Jobs: []string{"ml/job"}}
	o.Pool.StartupTaints, o.Pool.Devices = []corev1.Taint{gate, startup}, 8
	o.Node.Spec.Taints = []corev1.Taint{
		gate, {Key: "dedicated", Effect: "NoSchedule"}, {Key: corev1.TaintNodeUnreachable, Effect: "NoSchedule"}, startup,
	}
	o.Software.Driver = &node.Step{State: node.StepRebootRequired, Message: "firmware was flashed"}
	o.Software.Runtime = &node.Step{State: node.StepFailed, Message: "rolled back"}
	o.Pool.Chip, o.Pool.Settings = node.Chip310P, node.PoolSettings{Disabled: true, NetworkRequired: true}
	o.Node.Labels[node.LabelMaintenance] = ""
	o.addSharing("none")
	o.Software.Sharing = &node.Step{State: node.StepWaiting, Message: "for the driver"}
	pods := o.Pods
	o.Pods = pods[:2]
	o.offer(0, 0)
	o.fault(start)

	var seen []node.Reason
	for _, step := range []struct {
		reason  node.Reason
		message string
		mend    func()
	}{
		{"NodeNotReady", "is Unknown", func() { o.Node.Status.Conditions[0].Status = corev1.ConditionTrue }},
		{"PoolConflict", "pools a and b select this node; it stays in a", func() { o.Conflict = nil }},
		{"NoPool", "no pool selects this node", func() { o.Pool.Settings.Disabled = false }},
		{"ChipMismatch", "is for the chip 310P, and this node has the 910B", func() { o.Pool.Chip = "" }},
		{"StartupTaintsExist", "cni:NoExecute", func() { o.Node.Spec.Taints = o.Node.Spec.Taints[:3] }},
		{"KnownEphemeralTaintsExist", "node.kubernetes.io/unreachable", func() { o.Node.Spec.Taints = o.Node.Spec.Taints[:2] }},
		{"PluginChanging", "to the DRA plugin once these pods have ended: ml/job", func() { o.Handover = Handover{} }},
		{"DriverNotReady", "RebootRequired: firmware was flashed", func() { o.Software.Driver.State = node.StepUpgradePending }},
		{"RuntimeNotReady", "Failed: rolled back", func() { o.Software.Runtime.State = node.StepReady }},
		{"Maintenance", node.LabelMaintenance, func() { delete(o.Node.Labels, node.LabelMaintenance) }},
		{"LayoutNotReady", "Waiting: for the driver", func() { o.Software.Sharing.State = node.StepFailed }},
		{"DevicePluginNotReady", "the device plugin has no pod", func() { o.Pods = pods }},
		{"ResourceNotRegistered", "huawei.com/Ascend910 is not offered", func() { o.offer(7, 6) }},
		{"DevicesMissing", "7 of 8 expected", func() { o.offer(8, 8) }},
		{
			"DevicesUnhealthy",
			"7 of 8 devices are healthy: huawei.com/Ascend910 has capacity 8, allocatable 8; card Ascend910-3 has fault 80E01801",
			func() { o.fault(start.Add(-time.Hour)) },
		},
		{"NetworkNotReady", "pool a requires the network", func() { o.Pool.Settings.NetworkRequired = false }},
		{"LayoutFailed", "the sharing installer reports Failed", func() { o.Software.Sharing.State = node.StepReady }},
		{"Ready", "8 of 8 devices are healthy", func() {}},
	} {
		seen = append(seen, o.expect(t, 0, step.reason, step.message).Reason)
		step.mend()
	}
	if !slices.Equal(seen, Reasons()) {
		t.Errorf("the reasons are %v", Reasons())
	}
}

func TestTheFirstStageThatExplainsAMissingResourceIsNamed(t *testing.T) {
	for _, c := range []struct {
		change  func(*Observation)
		reason  node.Reason
		message string
	}{
		{func(o *Observation) { o.Pods = nil }, "DriverNotReady", "the driver has no pod"},
		{func(o *Observation) { o.Pods[0].Status.Conditions = nil }, "DriverNotReady", "ns/driver is not ready"},
		{func(o *Observation) { o.Pool.Managed, o.Software.DriverVersion = nil, "" }, "DriverNotReady", "no driver is installed"},
		{
			func(o *Observation) { o.Pool.Managed, o.Software = nil, host.Software{DriverUnreadable: true} },
			"ResourceNotRegistered", "no device plugin",
		},
		{func(o *Observation) { o.Pods[1].Status.Conditions = nil }, "RuntimeNotReady", "ns/ociRuntime is not ready"},
		{func(o *Observation) { o.Node.Status.NodeInfo.ContainerRuntimeVersion = "cri-o://1.33" }, "RuntimeNotReady", "does not support cri-o"},
		{func(o *Observation) { o.Pods[2].Status.Conditions = nil }, "DevicePluginNotReady", "ns/devicePlugin is not ready"},
		{func(o *Observation) { o.Node.Labels[node.LabelMaintenance] = "" }, "Maintenance", node.LabelMaintenance},
		{func(o *Observation) { o.Pool.Name = "b" }, "DriverNotReady", "joins pool b once pod ns/driver of pool a is gone"},
		{func(o *Observation) { o.offer(8, 8); o.Pool.Chip = node.Chip310P }, "ChipMismatch", "is for the chip 310P"},
	} {
		o := healthy()
		o.offer(0, 0)
		c.change(o)
		o.expect(t, 0, c.reason, c.message)
	}
}

func TestWorkingCardsAreReadyThoughAnInstallerIsNot(t *testing.T) {
	o := healthy()
	if v := o.expect(t, 0, "Ready", ""); strings.Contains(v.Message, "desired") {
		t.Errorf("versions that differ only in case are reported: %s", v.Message)
	}
	o.Pods, o.Software.Runtime, o.Pool.DriverVersion = nil, &node.Step{State: node.StepUnsupported}, "26.0.0"
	o.publish(start, deviceinfo.Card{Name: "Ascend910-4", LinkFault: deviceinfo.Fault{Code: "81078603"}})
	o.expect(t, 0, "Ready", "warning on card Ascend910-4 has fault 81078603; driver 25.5.RC1 is installed and 26.0.0 is desired")
}

func TestOfferedCardsAreNotReadyBeforeAnInstallAndItsRebootAreOver(t *testing.T) {
	for _, state := range []node.StepState{node.StepInProgress, node.StepRebootRequired} {
		o := healthy()
		o.Software.Driver = &node.Step{State: state, Message: "firmware"}
		o.expect(t, 0, "Ready", "") // The pod is ready, so it runs a command that keeps no record.
		o.Pods[0].Status.Conditions = nil
		o.expect(t, 0, "DriverNotReady", "the driver installer reports "+string(state)+": firmware")
		o.Pool.Managed = nil
		o.expect(t, 0, "Ready", "")
	}
	o := healthy()
	o.Software.Driver, o.Pods[0].Status.Conditions = &node.Step{State: node.StepWaiting}, nil
	o.expect(t, 0, "Ready", "")
}

func TestTheExpectedCountIsThePoolsOrTheMostEverOffered(t *testing.T) {
	o := healthy()
	o.expect(t, 0, "Ready", "8 of 8")
	o.offer(7, 7)
	o.expect(t, 0, "DevicesMissing", "7 of 8")
	o.expect(t, 24*time.Hour, "DevicesMissing", "7 of 8")
	o.Pool.Devices, o.NPUs = 7, o.NPUs[:7]
	o.expect(t, 0, "Ready", "7 of 7")
}

func TestAPluginThatStillSharesCardsDoesNotRaiseTheExpectedCount(t *testing.T) {
	o := healthy()
	o.offer(32, 32)
	o.expect(t, 0, "Ready", "")
	o.offer(8, 8)
	o.expect(t, 0, "Ready", "8 of 8")
}

func TestCardsOfAnotherFamilyStartTheCountAgain(t *testing.T) {
	o := healthy()
	o.expect(t, 0, "Ready", "8 of 8")
	o.NPUs = cards(node.Chip910, 4)
	o.offer(4, 4)
	o.expect(t, 0, "Ready", "4 of 4")
}

func TestACardThatLeftTheBusIsMissingThoughStillOffered(t *testing.T) {
	o := healthy()
	o.expect(t, 0, "Ready", "")
	o.NPUs = o.NPUs[:7]
	o.expect(t, 0, "DevicesMissing", "the PCI bus shows 7 of the 8")
	o.NPUs = nil
	o.offer(0, 0)
	if v := o.expect(t, 0, "DevicesMissing", "0 of 8 expected devices are present: no NPU is on the PCI bus"); v.Report.Chip != node.Chip910B {
		t.Errorf("the chip is now %q", v.Report.Chip)
	}
}

func TestARestartChangesNothingUntilTheHoldDownEnds(t *testing.T) {
	for capacity, reason := range map[int64]node.Reason{0: "ResourceNotRegistered", 8: "DevicesUnhealthy"} {
		o := healthy()
		before := o.expect(t, 0, "Ready", "")
		o.offer(capacity, 0)
		o.Node.Status.Conditions[0].Status = corev1.ConditionFalse
		o.expect(t, time.Hour, "Ready", before.Message)
		o.Node.Status.Conditions[0].Status = corev1.ConditionTrue
		if held := o.expect(t, time.Hour+29*time.Second, "Ready", before.Message); !held.Held || !cmp.Equal(held.Report, before.Report) {
			t.Errorf("held %t: %s", held.Held, cmp.Diff(before.Report, held.Report))
		}
		o.offer(8, 8)
		o.expect(t, time.Hour+29*time.Second, "Ready", "")

		o.offer(capacity, 0)
		o.expect(t, 2*time.Hour, "Ready", "")
		o.expect(t, 2*time.Hour+30*time.Second, reason, "")
		o.Since = Since{} // The agent restarts.
		if o.expect(t, 3*time.Hour, reason, "").Held {
			t.Error("a new agent holds down again")
		}
	}
}

func TestARestartDoesNotHideAnEarlierFault(t *testing.T) {
	o := healthy()
	o.offer(8, 7)
	o.expect(t, 0, "DevicesUnhealthy", "7 of 8")
	o.offer(0, 0)
	o.expect(t, time.Second, "DevicesUnhealthy", "7 of 8")
}

func TestNothingIsHeldDownThatARestartCannotExplain(t *testing.T) {
	for name, change := range map[string]func(*Observation){
		"the kernel's boot id":  func(o *Observation) { o.Software.BootID = "two" },
		"the kubelet's boot id": func(o *Observation) { o.Node.Status.NodeInfo.BootID = "two" },
		"a card off the bus":    func(o *Observation) { o.NPUs = o.NPUs[:7] },
		"a reported fault":      func(o *Observation) { o.fault(start) },
		"a pool conflict":       func(o *Observation) { o.Conflict = []string{"a", "b"} },
		"the maintenance label": func(o *Observation) { o.Node.Labels[node.LabelMaintenance] = "" },
	} {
		o := healthy()
		o.expect(t, 0, "Ready", "")
		o.offer(0, 0)
		change(o)
		if v := Evaluate(*o, start); v.Held || v.Ready() {
			t.Errorf("%s: got %+v", name, v)
		}
	}
}

func TestAStatusFromBeforeTheRebootIsNotBelieved(t *testing.T) {
	o := healthy()
	o.expect(t, 0, "Ready", "")
	o.Software.BootID = "two"
	o.expect(t, 0, "ResourceNotRegistered", "has rebooted")
	o.expect(t, time.Hour, "ResourceNotRegistered", "has rebooted")
	o.Node.Status.NodeInfo.BootID = "two"
	o.offer(7, 7)
	o.expect(t, time.Hour, "DevicesMissing", "7 of 8")
	o.offer(8, 8)
	o.expect(t, time.Hour, "Ready", "8 of 8")
}
