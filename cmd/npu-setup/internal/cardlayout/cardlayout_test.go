package cardlayout

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/test/rig/hosttree"
	"github.com/npu-render/npu-render/test/rig/testnode/smi"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const (
	halves = "static=2xvir04_3c@0"
	mixed  = "static=1xvir01+1xvir04"
)

var (
	inHalves = []string{"slice 100 vir04_3c on 0", "slice 101 vir04_3c on 0"}
	inMixed  = []string{"slice 100 vir04 on 0", "slice 101 vir01 on 0", "slice 116 vir04 on 1", "slice 117 vir01 on 1"}
	inShared = []string{"shared 0", "shared 1", "device-share-recover:enable"}
	// onTwoChips is what each layout does to two 310P.
	onTwoChips = map[string][]string{
		"none": nil, halves: inHalves, mixed: inMixed, "shared=4": inShared, "dynamic": {"vnpu_config_recover:disable"},
	}
)

func two310P(t *testing.T) *server { return newServer(t, ascend.Chip310P, 2) }

func TestANewNodeGetsItsLayoutAtOnceAndThenNoWrite(t *testing.T) {
	for layout, want := range onTwoChips {
		s := two310P(t)
		s.hold("npu-exporter")
		s.pass(layout, node.StepReady, "the layout is "+layout)
		s.holds(want...)
		s.starts(layout)
		for _, file := range []string{hostrecord.Path, hostrecord.LayoutPath} {
			before, err := os.Stat(s.Path(file))
			s.changesNothing(func() { s.pass(layout, node.StepReady) })
			if after, _ := os.Stat(s.Path(file)); err != nil || !os.SameFile(before, after) {
				t.Errorf("%s: %s was written again: %v", layout, file, err)
			}
		}
		if left := s.remove(); left != "" {
			t.Errorf("%s: it leaves %s", layout, left)
		}
		s.holds()
	}
}

func TestEachFamilyIsSharedByItsOwnCommands(t *testing.T) {
	const saved = "device-share-recover:enable"
	for family, want := range map[ascend.Chip][]string{
		ascend.Chip310B: {"shared 0"}, ascend.Chip910B: {"shared 0", saved}, ascend.ChipA5: {"shared 0", saved},
		ascend.ChipA3: {"shared 0", "shared 1", saved},
	} {
		s := newServer(t, family, 1)
		s.pass("soft", node.StepReady)
		s.holds(want...)
		s.remove()
		s.holds()
	}
}

func TestANodeThatOffersCardsWaitsForApprovalAlsoAfterABoot(t *testing.T) {
	checkpoint := func(text string) func(*server) func() {
		return func(s *server) func() {
			s.File(pluginDir+"/kubelet_internal_checkpoint", text)
			return func() { s.delete(pluginDir) }
		}
	}
	for sign, show := range map[string]func(*server) (hide func()){
		"a job":                func(s *server) func() { return s.hold("python") },
		"a device plugin":      func(s *server) func() { return s.hold("device-plugin") },
		"registered cards":     checkpoint(`{"Data":{"PodDeviceEntries":null,"RegisteredDevices":{"huawei.com/Ascend310P":["Ascend310P-0"]}}}`),
		"a pod with a card":    checkpoint(`{"Data":{"PodDeviceEntries":[{"ResourceName":"huawei.com/Ascend310P","DeviceIDs":{"-1":["a"]}}]}}`),
		"a damaged checkpoint": checkpoint(`{"Data":`),
	} {
		t.Run(sign, func(t *testing.T) {
			s := two310P(t)
			hide := show(s)
			s.changesNothing(func() {
				s.pass(halves, node.StepUpgradePending, "the layout is none; approve "+halves)
				hide()
				s.boot()
				for _, s.approval = range []string{"", "true", mixed, halves + ",1"} {
					s.pass(halves, node.StepUpgradePending)
				}
			})
			s.starts("none")
			s.approve(halves, node.StepReady)
			s.holds(inHalves...)
		})
	}
}

func TestOtherDevicesOfTheKubeletDoNotMakeANodeOld(t *testing.T) {
	s := two310P(t)
	s.File(pluginDir+"/kubelet_internal_checkpoint", `{"Data":{"RegisteredDevices":{"rdma/hca":["0"]}},"Checksum":1}`)
	s.pass(halves, node.StepReady)
}

func TestAnApprovedChangeWaitsForJobsAndContainersButNotForTheStack(t *testing.T) {
	s := two310P(t)
	s.pass(halves, node.StepReady)
	s.hold("device-plugin")
	s.approval = mixed
	s.changesNothing(func() {
		release := s.hold("python")
		s.pass(mixed, node.StepWaiting, "until no job holds an NPU: python (pid")
		release()
		s.File(smi.SliceInContainer(101), "")
		s.pass(mixed, node.StepWaiting, "chip 0: a container has slice 101")
		s.delete(smi.SliceInContainer(101))
	})
	s.starts(halves)
	s.pass(mixed, node.StepReady)
	s.holds(inMixed...)
}

func TestAJobThatStartsDuringAChangeStopsItAtTheNextChip(t *testing.T) {
	s := two310P(t)
	s.before = func(command string) error {
		if strings.HasSuffix(command, "-v 101") {
			s.hold("python")
		}
		return nil
	}
	s.pass(mixed, node.StepWaiting, "python")
	s.holds(inMixed[:2]...)
	s.starts("")
}

func TestTheApprovalNoneMakesTheCardsWholeForANodeThatLeaves(t *testing.T) {
	s := two310P(t)
	s.pass(halves, node.StepReady)
	s.approval = "none"
	s.pass(halves, node.StepReady, "the layout is none")
	s.holds()
	s.starts("none")
	s.approval = ""
	s.pass(halves, node.StepUpgradePending)
}

// killAt returns false if the pass ended before that command. Commands count from the first that changes a chip.
func (s *server) killAt(command int, layout string) (killed bool) {
	s.sets = nil
	s.before = func(string) error {
		if len(s.sets) == command {
			killed = true
			s.stop()
		}
		return nil
	}
	s.run(s.host(), layout)
	s.before = nil
	return killed
}

func TestAChangeThatIsCutShortAnywhereIsFinishedOrUndone(t *testing.T) {
	endings := map[string]func(s *server, from, to string) (holds string){
		"finished": func(s *server, _, to string) string {
			s.pass(to, node.StepReady)
			return to
		},
		"undone after a boot": func(s *server, from, to string) string {
			s.approval = ""
			s.boot()
			s.chips.Restore()
			s.pass(to, node.StepUpgradePending)
			return from
		},
		"removed": func(*server, string, string) string { return "" },
	}
	for _, change := range [][2]string{{halves, mixed}, {mixed, "shared=4"}, {"shared=4", halves}, {halves, "dynamic"}, {mixed, "none"}} {
		from, to := change[0], change[1]
		for name, end := range endings {
			t.Run(fmt.Sprint(from, " to ", to, " ", name), func(t *testing.T) {
				t.Parallel()
				cuts := 0
				for ; ; cuts++ {
					s := two310P(t)
					s.pass(from, node.StepReady)
					s.approval = to
					if !s.killAt(cuts+1, to) {
						break
					}
					s.starts("")
					if layout := end(s, from, to); layout != "" {
						s.holds(onTwoChips[layout]...)
						s.starts(layout)
					}
					s.remove()
					s.holds()
				}
				if cuts < 3 {
					t.Errorf("only %d commands were reached", cuts)
				}
			})
		}
	}
}

func TestABootBringsTheLayoutBackWhateverTheDriverRestoresAndWhen(t *testing.T) {
	for _, layout := range []string{mixed, "shared=4"} {
		for _, when := range []string{"never", "before", "during", "after"} {
			s := two310P(t)
			s.pass(layout, node.StepReady)
			s.boot()
			s.sets = nil
			s.before = func(command string) error {
				racesAChange := when == "during" && strings.HasPrefix(command, "set ")
				if when == "before" || racesAChange {
					s.chips.Restore()
				}
				return nil
			}
			// Another layout is pending.
			s.pass(halves, node.StepUpgradePending)
			if when == "after" {
				s.chips.Restore()
			}
			s.holds(onTwoChips[layout]...)
			s.starts(layout)
			if when == "before" && len(s.sets) > 0 {
				t.Errorf("%s: the driver had restored all, and it ran %q", layout, s.sets)
			}
		}
	}
}

func TestABootGivesASlowChipSomeTimeAndThenGoesOnWithoutIt(t *testing.T) {
	for name, c := range map[string]struct {
		hinder, mend func(*server)
		inTheEnd     node.StepState
	}{
		"no device yet for 1 of the chips": {func(s *server) { s.delete("/dev/davinci1") }, func(s *server) { s.Devices() }, node.StepReady},
		"create vnpu failed": {
			func(s *server) { s.File(smi.BrokenChip(1), "") }, func(s *server) { s.delete(smi.BrokenChip(1)) }, node.StepFailed,
		},
	} {
		s := two310P(t)
		s.pass(mixed, node.StepReady)
		s.boot()
		c.hinder(s)
		s.pass(mixed, node.StepWaiting, name)
		s.starts("")
		c.mend(s)
		s.pass(mixed, node.StepReady)
		s.holds(inMixed...)

		s.boot()
		c.hinder(s)
		for range maxDelays {
			s.pass(mixed, node.StepWaiting)
		}
		s.pass(mixed, c.inTheEnd)
		s.holds(inMixed[:2]...)
		s.starts(mixed)
	}
}

func TestTheDriverIsToldToRestoreTheLayoutByItself(t *testing.T) {
	for _, layout := range []string{mixed, "shared=4"} {
		s := two310P(t)
		if layout == mixed {
			s.byHand("set -t vnpu-cfg-recover -d 0")
			s.byHand("set -t vnpu-mode -d 1")
		}
		before := s.chips.Describe()
		s.pass(layout, node.StepReady)
		s.boot()
		s.chips.Restore()
		s.holds(onTwoChips[layout]...)
		s.remove()
		s.holds(before...)
	}
}

func TestAChipThatFailsTakesNoOtherOutOfUseAndEachApprovalTriesOnce(t *testing.T) {
	s := two310P(t)
	s.File(smi.BrokenChip(0), "")
	first := s.pass(mixed, node.StepFailed, "chip 0: a slice vir04 is missing", "npu-smi says: create vnpu failed", "upgrade tries again")
	s.holds(inMixed[2:]...)
	s.starts(mixed)
	s.changesNothing(func() { s.pass(mixed, node.StepFailed, first) })

	s.approve(mixed, node.StepFailed, "after approval 1")
	s.approval = mixed
	s.pass(mixed, node.StepFailed, "after approval 2")
	s.delete(smi.BrokenChip(0))
	s.changesNothing(func() {
		s.pass(mixed, node.StepFailed, "after approval 2")
		s.approval = ""
		s.pass(mixed, node.StepFailed)
	})
	s.approve(mixed, node.StepReady)
	s.holds(inMixed...)
}

func TestASliceThatGoesUnderARunningPluginIsOnlyReported(t *testing.T) {
	s := two310P(t)
	s.pass(halves, node.StepReady)
	s.byHand("set -t destroy-vnpu -i 1 -c 0 -v 100")
	s.changesNothing(func() { s.pass(halves, node.StepFailed, "chip 0: a slice vir04_3c is missing") })
	s.starts(halves)
}

func TestAChipThatDoesNotAnswerIsAskedOnceToChange(t *testing.T) {
	s, asked := two310P(t), 0
	s.before = func(command string) error {
		if !strings.HasPrefix(command, "set -t create-vnpu -i 1 ") {
			return nil
		}
		asked++
		return errors.New("npu-smi: no answer within 1m0s")
	}
	s.pass(mixed, node.StepFailed, "chip 0", "no answer within")
	s.holds(inMixed[2:]...)
	if asked != 1 {
		t.Errorf("it was asked %d times", asked)
	}
}

func TestSlicesThatWereThereBeforeAreAdoptedAndNeverDestroyed(t *testing.T) {
	s := two310P(t)
	s.byHand("set -t create-vnpu -i 1 -c 0 -f vir04_3c -v 103")
	theirs := "slice 103 vir04_3c on 0"
	s.pass(halves, node.StepReady)
	s.holds(inHalves[0], theirs)
	s.boot()
	s.pass(halves, node.StepReady)
	s.holds(inHalves[0], theirs)

	const command = "set -t destroy-vnpu -i 1 -c 0 -v 103"
	s.pass(mixed, node.StepUpgradePending, "That would fail for chip 0: slice 103", command)
	s.changesNothing(func() {
		for _, layout := range []string{"dynamic", "shared=4"} {
			s.delete(hostrecord.LayoutPath)
			s.approval = layout
			s.pass(layout, node.StepUnsupported, command)
			s.starts(halves)
		}
	})
	s.approve(mixed, node.StepFailed, command)
	s.holds(slices.Concat([]string{inHalves[0], theirs}, inMixed[2:])...)
	testtool.Contains(s.t, s.remove(), "slices that npu-setup did not make", command)
	s.holds(theirs)
	s.byHand(command)
	s.holds()
}

func TestSharingThatWasOnBeforeStaysOn(t *testing.T) {
	s := two310P(t)
	s.byHand("set -t device-share-cfg-recover -d 1")
	s.byHand("set -t device-share -i 4 -c 0 -d 1")
	s.pass("shared=4", node.StepReady)
	s.changesNothing(func() { s.approve("shared=8", node.StepReady) })
	s.approve("none", node.StepReady)
	s.boot()
	s.chips.Restore()
	s.holds(inShared[1:]...)
}

func TestTheSlicesOfDynamicPodsAreLeftAloneAndClearedWithTheMode(t *testing.T) {
	s := two310P(t)
	s.pass("dynamic", node.StepReady)
	s.byHand("set -t create-vnpu -i 4 -c 0 -f vir02")
	s.changesNothing(func() {
		s.pass("dynamic", node.StepReady)
		s.pass(halves, node.StepUpgradePending)
	})
	s.approve(halves, node.StepReady)
	s.holds(inHalves...)
}

func TestALayoutThatDoesNotSuitTheHostIsNamedBeforeAndAfterApproval(t *testing.T) {
	duo := func(t *testing.T) *server {
		card := hosttree.Function{Vendor: 0x19e5, Device: 0xd500, SubsystemVendor: 0x0200, SubsystemDevice: 0x0110, Class: 0x120000}
		return withDriver(t, hosttree.New(t).PCI(card, card))
	}
	one910B := func(t *testing.T) *server { return newServer(t, ascend.Chip910B, 1) }
	inVM := func(t *testing.T) *server {
		s := one910B(t)
		s.File(smi.InVM, "")
		return s
	}
	of910B := func(t *testing.T) *server {
		s := two310P(t)
		s.family = ascend.Chip910B
		return s
	}
	for _, c := range []struct {
		server          func(*testing.T) *server
		layout, message string
		state           node.StepState
		holds           []string
	}{
		{one910B, "static=1xvir05_1c_8g", "this model has no template vir05_1c_8g, only vir10_3c_32g, vir05_1c_16g", node.StepFailed, nil},
		{two310P, halves + ",9", "chip 9: not on this host, which has chips 0, 1", node.StepFailed, inHalves},
		{
			duo, "static=1xvir02@0,1,2", "chip 2: left whole, since an Atlas 300I Duo has both chips cut or neither; add chip 3",
			node.StepFailed, []string{"slice 100 vir02 on 0", "slice 116 vir02 on 1"},
		},
		{duo, "dynamic", "an Atlas 300I Duo has no dynamic slices", node.StepUnsupported, nil},
		{inVM, "static=1xvir10_3c_32g", "npu-smi says: This command cannot be executed on a VM", node.StepFailed, nil},
		{of910B, "soft", "is for the 910B, and this host has the 310P", node.StepUnsupported, nil},
	} {
		s := c.server(t)
		s.pass("none", node.StepReady)
		forecast := map[node.StepState]string{node.StepFailed: "That would fail", node.StepUnsupported: "That cannot be done"}
		s.pass(c.layout, node.StepUpgradePending, forecast[c.state], c.message)
		s.approve(c.layout, c.state, c.message)
		s.holds(c.holds...)
	}
}

func TestA310PIsCutInAVirtualMachineWhichHasNoVNPUMode(t *testing.T) {
	s := two310P(t)
	s.File(smi.InVM, "")
	s.pass(halves, node.StepReady)
	s.holds(inHalves...)
}

func TestAChipKeepsItsSlicesWhereItsModelLacksTheNewTemplate(t *testing.T) {
	s := newServer(t, ascend.Chip910B, 1)
	s.pass("static=1xvir10_3c_32g", node.StepReady)
	s.changesNothing(func() { s.approve("static=1xvir10_3c_16g", node.StepFailed) })
	s.remove()
	s.holds()
}

func TestTheLayoutWaitsForAWorkingDriver(t *testing.T) {
	for message, hinder := range map[string]func(*server){
		"no driver is installed yet":    func(s *server) { s.delete(ascend.DriverDir); s.delete("/dev") },
		"has made no /dev/davinciN yet": func(s *server) { s.delete("/dev") },
		"the driver is being installed": func(s *server) { s.File(hostrecord.Dir+"/job-driver.json", "{}") },
		"only when the node has rebooted": func(s *server) {
			s.File(hostrecord.Path, `{"version":1,"steps":{"driver":{"state":"RebootRequired","rebootFrom":"`+hosttree.FirstBootID+`"}}}`)
		},
		"the chips cannot be asked: the host has no npu-smi": func(s *server) {
			s.before = func(string) error { return errors.New("the host has no npu-smi") }
		},
	} {
		s := two310P(t)
		hinder(s)
		s.changesNothing(func() { s.pass(halves, node.StepWaiting, message) })
		s.starts("")
		// Whole cards need no driver.
		s.pass("none", node.StepReady)
		s.pass(halves, node.StepUpgradePending, "That will have to wait", message)
	}
}

func TestARemovalThatFailsKeepsItsRecordForTheNext(t *testing.T) {
	s := two310P(t)
	s.pass(mixed, node.StepReady)
	s.File(smi.BrokenChip(1), "")
	_, err := Remove(t.Context(), s.host(), s.npuSMI)
	testtool.Contains(s.t, fmt.Sprint(err), "chip 1: a slice vir04 is left over", "destroy vnpu 116 failed")
	s.holds(inMixed[2:]...)
	s.delete(smi.BrokenChip(1))
	s.remove()
	s.holds()
}

func TestRemovalNamesTheSlicesOfAChipThatIsGone(t *testing.T) {
	s := two310P(t)
	s.pass(mixed, node.StepReady)
	s.delete("/dev/davinci1")
	testtool.Contains(s.t, s.remove(), "slice 116 (vir04) on chip 1: the host no longer shows that chip")
	s.holds(inMixed[2:]...)
}

func TestADryRunPrintsThePlanAndWritesNothing(t *testing.T) {
	s := two310P(t)
	var plan strings.Builder
	h := s.host()
	h.Plan = &plan
	s.changesNothing(func() { s.run(h, halves) })
	testtool.Contains(s.t, plan.String(), "would make slice 100 (vir04_3c) on chip 0\nwould make slice 101")
	if h.Exists(hostrecord.Dir) || h.Exists(hostrecord.LayoutPath) {
		t.Error("it has written to the host")
	}

	s.pass(halves, node.StepReady)
	s.changesNothing(func() {
		_, err := Remove(t.Context(), h, s.npuSMI)
		testtool.Must(s.t, err)
	})
	testtool.Contains(s.t, plan.String(), "would destroy slice 101 (vir04_3c) on chip 0")
	s.starts(halves)
}
