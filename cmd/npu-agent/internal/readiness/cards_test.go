package readiness

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
	"github.com/npu-render/npu-render/internal/host/pci"
)

// offerAll replaces the Node's resources by these, all allocatable. The keys follow "huawei.com/".
func (o *Observation) offerAll(amounts map[string]int64) {
	o.Node.Status.Capacity = corev1.ResourceList{}
	for kind, amount := range amounts {
		o.Node.Status.Capacity[corev1.ResourceName("huawei.com/"+kind)] = *resource.NewQuantity(amount, resource.DecimalSI)
	}
	o.Node.Status.Allocatable = o.Node.Status.Capacity
}

// list sets the plugin's annotation. Each device is a name, and "=" and its address if it has one.
func (o *Observation) list(devices ...string) {
	for i, device := range devices {
		name, address, _ := strings.Cut(device, "=")
		devices[i] = fmt.Sprintf(`%q: {"IP": %q}`, name, address)
	}
	o.Published.Listed, o.Published.ListedErr = deviceinfo.ParseBase("{" + strings.Join(devices, ",") + "}")
}

func (o *Observation) linkDown(level deviceinfo.Level) {
	o.publish(start, deviceinfo.Card{Name: "Ascend910-6", LinkFault: deviceinfo.Fault{Code: "81078603", Level: level}})
}

func TestTheBusCountsWhereTheOfferCanBeComparedWithIt(t *testing.T) {
	type offered = map[string]int64
	duo := slices.Repeat(pci.NPUs{{Chip: node.Chip310P, SubsystemDevice: 0x0110}}, 4)
	oneForAGuest := append(cards(node.Chip910B, 7), pci.Device{Chip: node.Chip910B, PassedThrough: true})
	twoCarved := []string{"Ascend310P-0", "Ascend310P-1", "Ascend310P-2c-132-2", "Ascend310P-2c-148-3"}
	for name, c := range map[string]struct {
		bus     pci.NPUs
		offered offered
		listed  []string
		devices int
		reason  node.Reason
		message string
	}{
		"a card short":               {cards("910B", 8), offered{"Ascend910": 7}, nil, 0, "DevicesMissing", "the PCI bus shows 8, so"},
		"the pool says seven":        {cards("910B", 8), offered{"Ascend910": 7}, nil, 7, "Ready", "7 of 7"},
		"a card for a guest":         {oneForAGuest, offered{"Ascend910": 7}, nil, 0, "Ready", "7 of 7"},
		"a Duo a processor short":    {duo, offered{"Ascend310P": 7}, nil, 0, "DevicesMissing", "7 of 8"},
		"a Duo with two functions":   {duo, offered{"Ascend310P": 4}, nil, 0, "Ready", "4 of 4"},
		"mixed families":             {append(cards("910B", 2), cards("310P", 1)...), offered{"Ascend910": 2}, nil, 0, "Ready", "2 of 2"},
		"carved cards":               {cards("310P", 4), offered{"Ascend310P": 2, "Ascend310P-2c": 2}, twoCarved, 0, "Ready", "4 of 4"},
		"carved, a card short":       {cards("310P", 5), offered{"Ascend310P": 2, "Ascend310P-2c": 2}, twoCarved, 0, "DevicesMissing", "4 of 5"},
		"carved, and not listed":     {cards("310P", 4), offered{"Ascend310P": 2, "Ascend310P-2c": 2}, nil, 0, "Ready", "3 of 3"},
		"carved, an outdated list":   {cards("310P", 5), offered{"Ascend310P": 3, "Ascend310P-2c": 2}, twoCarved, 0, "Ready", "4 of 4"},
		"dynamic, a card short":      {cards("310P", 8), offered{"npu-core": 56}, nil, 0, "DevicesMissing", "7 of 8"},
		"a site's own plugin":        {cards("910B", 8), offered{"ascend-1980": 8}, nil, 0, "Ready", "huawei.com/ascend-1980 has capacity 8"},
		"a site's own, a card short": {cards("910B", 8), offered{"ascend-1980": 7}, nil, 0, "DevicesMissing", "7 of 8"},
	} {
		t.Run(name, func(t *testing.T) {
			o := healthy()
			o.NPUs, o.Pool.Devices = c.bus, c.devices
			o.offerAll(c.offered)
			o.list(slices.Clone(c.listed)...)
			o.expect(t, 0, c.reason, c.message)
		})
	}
}

func TestACardThatLeavesTheBusBeforeItIsOfferedIsMissedAndLocated(t *testing.T) {
	o := healthy()
	o.offer(0, 0)
	o.expect(t, 0, "ResourceNotRegistered", "")
	o.NPUs = slices.Delete(o.NPUs, 2, 3)
	o.offer(7, 7)
	if v := o.expect(t, 0, "DevicesMissing", "lost from 0000:02:00.0"); !slices.Equal(v.Report.Lost, []string{"0000:02:00.0"}) {
		t.Errorf("the report has %v", v.Report.Lost)
	}
	o.NPUs[0].Address = "0001:00:00.0"
	if v := o.expect(t, 0, "DevicesMissing", "7 of 8"); v.Report.Lost != nil {
		t.Errorf("on a bus that was numbered anew, the report has %v", v.Report.Lost)
	}
}

func TestOnlyAChipWithAnotherResourceNameIsAMismatch(t *testing.T) {
	o := healthy()
	o.Pool.Chip = node.Chip910
	o.expect(t, 0, "Ready", "8 of 8")
	o.NPUs = cards(node.Chip310P, 8)
	o.offerAll(map[string]int64{"Ascend310P": 8})
	if v := o.expect(t, 0, "ChipMismatch", "pool a is for the chip 910, and this node has the 310P"); v.Report.Healthy != 8 {
		t.Errorf("the report is %+v", v.Report)
	}
}

func TestNothingAllocatableHasThreeCauses(t *testing.T) {
	var everyCard []deviceinfo.Card
	for i := range 8 {
		everyCard = append(everyCard, deviceinfo.Card{Name: fmt.Sprint("Ascend910-", i), Unhealthy: true})
	}
	for name, c := range map[string]struct {
		change func(*Observation)
		reason node.Reason
	}{
		"maintenance":                  {func(o *Observation) { o.Node.Labels[node.LabelMaintenance], o.Pods = "", o.Pods[:2] }, "Maintenance"},
		"maintenance, an empty bus":    {func(o *Observation) { o.Node.Labels[node.LabelMaintenance], o.NPUs = "", nil }, "Maintenance"},
		"a crashed plugin":             {func(o *Observation) { o.Pods[2].Status.Conditions = nil }, "DevicePluginNotReady"},
		"the same, with a fault":       {func(o *Observation) { o.fault(start); o.Pods = o.Pods[:2] }, "DevicePluginNotReady"},
		"a plugin that hangs":          {func(o *Observation) { o.publish(start) }, "DevicePluginNotReady"},
		"a site's plugin that is gone": {func(o *Observation) { o.Pool.Managed = nil }, "DevicePluginNotReady"},
		"every card faulty":            {func(o *Observation) { o.publish(start, everyCard...) }, "DevicesUnhealthy"},
		"a plugin that says nothing":   {func(*Observation) {}, "DevicesUnhealthy"},
	} {
		t.Run(name, func(t *testing.T) {
			o := healthy()
			o.offer(8, 0)
			c.change(o)
			o.expect(t, 0, c.reason, "")
		})
	}
}

func TestMaintenanceLeavesASitesOwnPluginAlone(t *testing.T) {
	o := healthy()
	o.Node.Labels[node.LabelMaintenance] = ""
	o.expect(t, 0, "Maintenance", "")
	o.Pool.Managed = nil
	o.expect(t, 0, "Ready", "")
}

func TestOnlyAVerdictThatHasLastedIsSettled(t *testing.T) {
	o := healthy()
	o.Settle = 12 * time.Second
	settled := func(second time.Duration, reason node.Reason, want bool) {
		t.Helper()
		if got := o.expect(t, second*time.Second, reason, "").Settled; got != want {
			t.Fatalf("at second %d: settled is %t", second, got)
		}
	}
	o.offer(8, 7)
	settled(0, "DevicesUnhealthy", false)

	t.Log("a restart of the kubelet shows all eight for a second")
	o.offer(0, 0)
	settled(100, "DevicesUnhealthy", false)
	o.offer(8, 8)
	settled(105, "DevicesUnhealthy", false)
	settled(106, "DevicesUnhealthy", false)
	o.offer(8, 7)
	settled(107, "DevicesUnhealthy", false)

	t.Log("a Ready that is only held down does not count towards it")
	o.offer(8, 8)
	settled(200, "Ready", false)
	o.offer(0, 0)
	settled(201, "Ready", false)
	settled(220, "Ready", false)
	o.offer(8, 8)
	settled(221, "Ready", false)
	settled(232, "Ready", false)
	settled(233, "Ready", true)

	t.Log("a card that is well after a restart is believed in the end")
	o.offer(8, 7)
	settled(300, "DevicesUnhealthy", false)
	o.offer(0, 0)
	settled(301, "DevicesUnhealthy", false)
	o.offer(8, 8)
	settled(302, "DevicesUnhealthy", false)
	settled(314, "Ready", true)
}

func TestACardThatTheSchedulerWithholdsIsNotHealthy(t *testing.T) {
	o := healthy()
	o.Pool.Settings.LinkRule = ascend.LinkStopsAllJobs
	o.linkDown(deviceinfo.LevelNotHandle)
	o.expect(t, 0, "Ready", "8 of 8")
	o.linkDown(deviceinfo.LevelPreSeparate)
	r := o.expect(t, 0, "NetworkNotReady", "7 of 8 devices are usable").Report
	if len(r.Withheld) != 1 || len(r.Faults)+len(r.Warnings) > 0 || !slices.Equal(r.NoLink, []string{"Ascend910-6"}) {
		t.Errorf("the report is %+v", r)
	}
	o.Published.Info.Cards = append(o.Published.Info.Cards, deviceinfo.Card{Name: "Ascend910-7", Unhealthy: true})
	o.offer(8, 7)
	o.expect(t, 0, "DevicesUnhealthy", "6 of 8")
}

func TestWhatARequiredNetworkAsksOfEachKindOfCard(t *testing.T) {
	for name, c := range map[string]struct {
		chip    node.Chip
		change  func(*Observation)
		reason  node.Reason
		message string
	}{
		"all is well":        {"910B", func(o *Observation) { o.list("Ascend910-0=10.0.0.1") }, "Ready", ""},
		"no address":         {"A3", func(o *Observation) { o.list("Ascend910-0") }, "NetworkNotReady", "no address on Ascend910-0"},
		"no annotation":      {"910", func(*Observation) {}, "NetworkNotReady", "has listed no addresses"},
		"a bad annotation":   {"910", func(o *Observation) { o.list("<b>") }, "NetworkNotReady", "no evidence, as it is malformed"},
		"a link just down":   {"A5", func(o *Observation) { o.linkDown(deviceinfo.LevelNotHandle) }, "NetworkNotReady", "no link on Ascend910-6"},
		"a stale ConfigMap":  {"A5", func(o *Observation) { o.publish(start.Add(-time.Hour)) }, "NetworkNotReady", "15 minutes off"},
		"an A5 has none":     {"A5", func(o *Observation) { o.list("npu-0") }, "Ready", ""},
		"nor have parts":     {"910B", func(o *Observation) { o.list("Ascend910-2c-100-0=127.0.0.1", "Ascend910-1-0") }, "Ready", ""},
		"a 310P has no port": {"310P", func(o *Observation) { o.Published.Info = deviceinfo.Info{} }, "Ready", ""},
	} {
		t.Run(name, func(t *testing.T) {
			o := healthy()
			o.NPUs, o.Pool.Settings.NetworkRequired = cards(c.chip, 8), true
			o.offerAll(map[string]int64{strings.TrimPrefix(c.chip.Resource(), "huawei.com/"): 8})
			o.publish(start)
			c.change(o)
			o.expect(t, 0, c.reason, c.message)
		})
	}
}
