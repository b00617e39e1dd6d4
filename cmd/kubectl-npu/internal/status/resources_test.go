package status

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
)

const slice5, slice10 = ascend910 + "-5c.1cpu.16g", ascend910 + "-10c.3cpu.32g"

// share gives the pool a layout, and both nodes the report that they have it.
func (f *fleet) share(layout string) {
	f.pool.Settings.Layout = layout
	plugin := f.workloads[node.DevicePlugin]
	plugin.Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType
	plugin.Spec.Template.Annotations = map[string]string{node.AnnotationLayout: layout}
	for _, s := range []*server{f.a, f.b} {
		s.report.Sharing = &node.SharingReport{Applied: layout, Desired: layout, Step: &node.Step{State: node.StepReady, Version: layout}}
	}
}

// cutTwoCards leaves six whole on each node. The cards 0 and 1 have two slices each.
func (f *fleet) cutTwoCards() {
	f.share("static=2xvir10_3c_32g@0,1")
	for _, s := range []*server{f.a, f.b} {
		s.offer(ascend910, 6, 6)
		s.offer(slice10, 4, 4)
		s.Annotations["baseDeviceInfos"] = strings.NewReplacer(
			`"Ascend910-0":`, `"Ascend910-10c.3cpu.32g-100-0":{},"Ascend910-10c.3cpu.32g-101-0":`,
			`"Ascend910-1":`, `"Ascend910-10c.3cpu.32g-116-1":{},"Ascend910-10c.3cpu.32g-117-1":`).Replace(s.Annotations["baseDeviceInfos"])
	}
}

func (f *fleet) offerParts(layout string, name corev1.ResourceName, amount int64) {
	f.share(layout)
	for _, s := range []*server{f.a, f.b} {
		s.offer(ascend910, 8, 0)
		s.offer(name, amount, amount)
	}
}

// syncLayout changes the policy, and leaves the nodes as they are.
func (f *fleet) syncLayout(layout string) {
	f.pool.Settings.Layout = layout
	f.workloads[node.DevicePlugin].Status.UpdatedNumberScheduled = 0
	for _, s := range []*server{f.a, f.b} {
		s.report.Sharing.Desired, s.report.Sharing.Step = cmp.Or(layout, "none"), &node.Step{State: node.StepUpgradePending, Version: layout}
	}
}

func TestSharedCardsAreCountedInTheirResources(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*fleet)
		// cards is the map of node a, and resources gives each of its own with its unit, capacity, healthy, used and free.
		cards, resources, text string
	}{
		"slices beside whole cards": {func(f *fleet) {
			f.cutTwoCards()
			f.job("serve", "a", slice10, 1)
			f.job("train", "a", ascend910, 6)
		}, "#.## ####", "[{huawei.com/Ascend910 cards 6 6 6 0} {huawei.com/Ascend910-10c.3cpu.32g slices 4 4 1 3}]",
			"team/serve Job 1 slice 1 a"},
		"the slices of an earlier layout": {func(f *fleet) { f.cutTwoCards(); f.a.offer(slice5, 32, 0) },
			".... ....", "[{huawei.com/Ascend910 cards 6 6 0 6} {huawei.com/Ascend910-10c.3cpu.32g slices 4 4 0 4}]", "shared ones offer 8 slices"},
		"the same on a node that has left the pool": {func(f *fleet) { f.a.offer(slice5, 32, 0); f.job("train", "a", ascend910, 3) },
			"###. ....", "[]", "team/train Job 3 1 a"},
		"cores": {func(f *fleet) {
			f.offerParts("dynamic", ascend.CoreResource, 160)
			f.job("serve", "a", ascend.CoreResource, 5, "Ascend910-5c.1cpu.16g-132-2_0")
		}, "..#. ....", "[{huawei.com/npu-core cores 160 160 5 155}]", "train huawei.com/npu-core cores 320 320 5 315"},
		"percent, with a card that ClusterD isolates": {func(f *fleet) {
			f.offerParts("soft", ascend910, 800)
			f.job("serve", "a", ascend910, 30, "Ascend910-0")
			f.isolate()
		}, "#..! ....", "[{huawei.com/Ascend910 percent 800 700 30 670}]", "team/serve Job 30 percent"},
		"percent by raw flags": {func(f *fleet) { f.a.offer(ascend910, 800, 800) },
			".... ....", "[{huawei.com/Ascend910 percent 800 800 0 800}]", "offer 800 percent"},
		"a cordoned node": {func(f *fleet) { f.offerParts("soft", ascend910, 800); f.a.Spec.Unschedulable = true },
			"!!!! !!!!", "[{huawei.com/Ascend910 percent 800 800 0 0}]", "percent 1600 1600 0 800"},
		"a node that ClusterD omits": {func(f *fleet) {
			f.offerParts("soft", ascend910, 800)
			f.job("serve", "a", ascend910, 30, "Ascend910-0")
			f.a.merged = nil
		}, "!!!! !!!!", "[{huawei.com/Ascend910 percent 800 0 30 0}]", "percent 1600 800 30 800"},
		"a pending change counts in what the node has": {func(f *fleet) { f.offerParts("soft", ascend910, 800); f.syncLayout("dynamic") },
			".... ....", "[{huawei.com/Ascend910 percent 800 800 0 800}]", "soft -> dynamic"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			c.change(f)
			report := f.report()
			a := report.Nodes[0]
			if cards, resources := (Style{}).cardMap(a.Devices), fmt.Sprint(a.Resources); cards != c.cards || resources != c.resources {
				t.Errorf("got %s and %s\nwant %s and %s", cards, resources, c.cards, c.resources)
			}
			shows(t, report.Text(Style{}), c.text)
		})
	}
}

func TestALayoutThatIsNotThePolicysComesWithTheStepThatEndsIt(t *testing.T) {
	for name, c := range map[string]struct {
		change         func(*fleet)
		problems, text string
	}{
		"pending": {func(f *fleet) { f.syncLayout("soft") }, "warning LayoutPending",
			"nodes a, b: has 2 x vir10_3c_32g on chips 0, 1, and the policy names soft shares [LayoutPending] next: kubectl npu upgrade"},
		"the section is gone": {func(f *fleet) { f.syncLayout("") }, "warning LayoutPending",
			"next: give pool train the section sharing: {mode: none}"},
		"only the plugin has changed": {func(f *fleet) { f.workloads[node.DevicePlugin].Status.UpdatedNumberScheduled = 1 },
			"warning PluginOutdated", "still runs as it was on 1 node"},
		"the old plugin has left too early": {func(f *fleet) {
			f.syncLayout("soft")
			f.a.notReady(node.ReasonLayoutNotReady, 0)
			f.a.offer(ascend910, 6, 0)
			f.a.offer(slice10, 4, 0)
			f.unready(node.DevicePlugin, "a", "")
		}, "error LayoutNotReady, warning LayoutPending", "[LayoutNotReady] next: kubectl npu upgrade a"},
		"a chip has failed": {func(f *fleet) {
			f.a.notReady(node.ReasonLayoutFailed, 8)
			f.a.report.Sharing.Step.State = node.StepFailed
		}, "error LayoutFailed", "next: fix the cause in the message, then kubectl npu upgrade a"},
		"the agent has not read it": {func(f *fleet) { f.pool.Settings.Layout = "soft" }, "error AgentBehind", ""},
		"the agent is too old": {func(f *fleet) { f.a.report.Version, f.a.report.Sharing = 0, nil },
			"error AgentOutdated", "node a: runs an agent that ignores sharing of pool train"},
		"the soft label has stayed": {func(f *fleet) {
			f.a.Labels[sharing.SoftLabel] = "true"
			f.a.Annotations[node.AnnotationOwned] = f.encode(node.Owned{Labels: map[string]string{sharing.SoftLabel: "true"}})
		}, "warning LabelConflict", "kubectl label node a " + sharing.SoftLabel + "-"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			f.cutTwoCards()
			c.change(f)
			report := f.report()
			if got := codes(report); got != c.problems {
				t.Errorf("got %q, want %q", got, c.problems)
			}
			shows(t, report.Text(Style{}), c.text)
		})
	}
}

func TestAPluginThatAwaitsItsUpgradeEndsAWaitAndIsNamed(t *testing.T) {
	f := newFleet(t)
	f.cutTwoCards()
	f.syncLayout("soft")
	report, goal := f.report(), Goal{Ready: true, MinReady: new(intstr.FromString("100%"))}
	if unmet := report.Unmet(goal); unmet != "" {
		t.Error(unmet)
	}
	shows(t, report.Met(goal), "Still to do: nodes a, b: has 2 x vir10_3c_32g")
}

func TestCoresThatTheSchedulerNoLongerGivesOutAreNotFree(t *testing.T) {
	for preset, want := range map[string]struct{ problems, text string }{
		"false": {"warning LayoutPending", "train huawei.com/npu-core cores 320 320 5 315"},
		"true":  {"error CoresRefused, warning LayoutPending", "[CoresRefused] next: kubectl npu upgrade a"},
	} {
		f := newFleet(t)
		f.offerParts("dynamic", ascend.CoreResource, 160)
		f.job("serve", "a", ascend.CoreResource, 5, "Ascend910-5c.1cpu.16g-132-2_0")
		f.syncLayout("none")
		f.configureScheduler(`{presetVirtualDevice: "` + preset + `"}`)
		report := f.report()
		if got, free := codes(report), report.Pools[0].Resources[0].Free; got != want.problems || (free == 0) != (preset == "true") {
			t.Errorf("with %s: got %q and %d free cores, want %q", preset, got, free, want.problems)
		}
		shows(t, report.Text(Style{}), want.text)
	}
}

func (f *fleet) configureScheduler(arguments string) {
	config := "configurations: [{name: init-params, arguments: " + arguments + "}]"
	f.configMap("volcano-system", "scheduler", "volcano-scheduler.conf", config).Labels = labelled(node.VCScheduler, "").Labels
}

func TestAFaultyCardInUseTakesFreeCardsWithIt(t *testing.T) {
	for name, c := range map[string]struct {
		arguments, cards string
		free             int
	}{
		"Volcano keeps its own list": {"{}", "X#!! !!!!", 0},
		"only Kubernetes counts":     {`{self-maintain-available-card: "false"}`, "X#.. ...!", 5},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			f.configureScheduler(c.arguments)
			f.a.breakCard(0, "80E3A201", "SeparateNPU")
			f.job("train", "a", ascend910, 2, cardNames(0, 1)...)
			report := f.report()
			if a := report.Nodes[0]; (Style{}).cardMap(a.Devices) != c.cards || a.Cards.Free != c.free || a.Cards.Healthy != 7 {
				t.Errorf("got %s with %+v, want %s with %d free", (Style{}).cardMap(a.Devices), a.Cards, c.cards, c.free)
			}
			shows(t, report.Text(Style{}), "[CardsUnaccounted]")
		})
	}
}

func TestAProductWhoseOnlyCardIsFaultyIsNoLeftover(t *testing.T) {
	f := newFleet(t)
	f.a.offer("huawei.com/Ascend310P-V", 1, 0)
	if capacity := f.observe().Nodes[0].Capacity(); capacity != 9 {
		t.Errorf("the capacity is %d, want 9", capacity)
	}
}
