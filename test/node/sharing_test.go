//go:build nodesuite

package node

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/test/rig/nodevm"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testnode/wire"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const (
	wholeCard = "huawei.com/Ascend910"
	half      = wholeCard + "-10c.3cpu.32g"
	quarter   = wholeCard + "-5c.1cpu.16g"

	halves   = "template: vir10_3c_32g, count: 2, chips: [0, 1]"
	quarters = "template: vir05_1c_16g, count: 4, chips: [1]"
)

func TestSlicesAreMadeKeptChangedAndRemoved(t *testing.T) {
	inHalves := []string{"100 vir10_3c_32g", "101 vir10_3c_32g", "116 vir10_3c_32g", "117 vir10_3c_32g"}
	nodevm.Isolate(t, func(t *testing.T) {
		s := newSite(t, noControllers+noMonitors, testnode.Package{Version: oldDriver})
		s.Edit("devices: 8", "devices: 8, sharing: {mode: static, slices: [{"+halves+"}]}")

		s.step("created", func(s *site) {
			s.sync()
			s.awaitStep(catalog.Sharing, node.StepReady)
			s.awaitStack()
			equal(s, "the slices", s.slices(), inHalves)
			s.awaitOffer(map[string]int64{wholeCard: 6, half: 4})
			equal(s, "the gate", s.gated(), false)
		})
		s.step("kept through a reboot", func(s *site) {
			// The driver restores the slices of chip 0, and has lost those of chip 1.
			s.onNode("sed -i '/^1:/d' /etc/vnpu.cfg")
			testtool.Must(s.t, s.machine.Reboot())
			s.awaitKubelet()
			s.startJobOn(half)
			equal(s, "the slices", s.slices(), inHalves)
			equal(s, "the changes in this boot", s.chipChanges(), []string{
				"create-vnpu -i 1 -c 0 -f vir10_3c_32g -v 116", "create-vnpu -i 1 -c 0 -f vir10_3c_32g -v 117",
			})
			s.awaitOffer(map[string]int64{wholeCard: 6, half: 4})
		})

		ready, plugin, changes := s.awaitVerdict(node.ReasonReady, ""), s.podOf(node.DevicePlugin).UID, s.chipChanges()
		isUntouched := func(s *site) {
			s.t.Helper()
			s.stillRuns(job)
			equal(s, "the changes", s.chipChanges(), changes)
			equal(s, "the device plugin's pod", s.podOf(node.DevicePlugin).UID, plugin)
			s.awaitOffer(map[string]int64{wholeCard: 6, half: 4})
			s.alwaysReadySince(ready)
		}
		s.step("left alone by a sync", func(s *site) {
			s.Edit(halves, quarters)
			s.sync()
			s.awaitStep(catalog.Sharing, node.StepUpgradePending)
			s.awaitVerdict(node.ReasonReady, "static=4xvir05_1c_16g@1 is desired")
			s.awaitStack()
			isUntouched(s)
		})
		s.step("changed after approval", func(s *site) {
			upgrade := s.Start(fmt.Sprint("kubectl npu upgrade --apply --timeout ", nodevm.Patience))
			upgrade.Says("waiting for", "default/"+job)
			equal(s, "the cordon", s.node().Spec.Unschedulable, true)
			isUntouched(s)

			s.deletePod(job)
			upgrade.Exits(0, "done; back in service")
			equal(s, "the slices", s.slices(), []string{"116 vir05_1c_16g", "117 vir05_1c_16g", "118 vir05_1c_16g", "119 vir05_1c_16g"})
			s.awaitOffer(map[string]int64{wholeCard: 7, quarter: 4})
			s.Run("kubectl npu status --strict --policy policy.yaml", "1 of 1 NPU node ready, 8 of 8 cards healthy")
			s.startJobOn(quarter)
			s.deletePod(job)
		})
		s.step("removed", func(s *site) {
			s.uninstall()
			equal(s, "the slices", s.slices(), nil)
			equal(s, "the slices that a boot would restore", s.onNode("grep create-vnpu /etc/vnpu.cfg || true"), "")
		})
	})
}

// slices lists the ids and templates that npu-smi shows an administrator.
func (s *site) slices() (found []string) {
	s.t.Helper()
	tables := s.onNode(fmt.Sprintf("for card in $(seq 0 %d); do npu-smi info -t info-vnpu -i $card -c 0; done", nodevm.Cards-1))
	for line := range strings.Lines(tables) {
		if cells := strings.Fields(strings.ReplaceAll(line, "|", "")); strings.Contains(line, " vir") {
			found = append(found, cells[0]+" "+cells[len(cells)-1])
		}
	}
	return found
}

// chipChanges lists what npu-smi was told to set in this boot, other than by the driver.
func (s *site) chipChanges() (changes []string) {
	s.t.Helper()
	for line := range strings.Lines(s.onNode("cat " + wire.Calls)) {
		if change, is := strings.CutPrefix(strings.TrimSpace(line), "npu-smi set -t "); is {
			changes = append(changes, change)
		}
	}
	return changes
}

// awaitOffer waits until the kubelet has those NPU resources to give out, and no others.
func (s *site) awaitOffer(want map[string]int64) {
	s.t.Helper()
	s.await(fmt.Sprint("the node offers ", want), func() error {
		offered := map[string]int64{}
		for name, amount := range s.node().Status.Allocatable {
			if strings.HasPrefix(string(name), wholeCard) && !amount.IsZero() {
				offered[string(name)] = amount.Value()
			}
		}
		if !maps.Equal(offered, want) {
			return fmt.Errorf("it offers %v", offered)
		}
		return nil
	})
}
