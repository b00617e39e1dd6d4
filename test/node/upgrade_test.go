//go:build nodesuite

package node

import (
	"fmt"
	"testing"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/test/rig/nodevm"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testnode/wire"
)

func TestAnUpgradeAroundAJobAndThroughAPowerCut(t *testing.T) {
	nodevm.Isolate(t, func(t *testing.T) {
		s := newSite(t, noControllers+"  exporter: {managed: false}\n", nodevm.Options{
			Drivers: []testnode.Package{{Version: oldDriver, Daemon: true}, {Version: newDriver, Firmware: firmware, Reboot: true}},
		})
		s.sync()
		ready := s.awaitVerdict(node.ReasonReady, "")
		s.startJob()
		installed := []string{"driver " + oldDriver + " --full"}
		// What the installer left in the background outlives its job, and does not keep the next job from starting.
		s.onNode("kill -0 $(cat " + wire.DaemonPID + ")")

		// The sync replaces the driver's pod, and changes nothing on the host.
		s.Edit(oldDriver, newDriver)
		s.sync()
		s.awaitStack()
		s.onNode("touch " + wire.Pause)
		upgrade := s.Start(fmt.Sprint("kubectl npu upgrade --apply --timeout ", 2*nodevm.Patience))
		upgrade.Says("waiting for", "default/training")
		s.awaitStep(node.Driver, node.StepUpgradePending)
		equal(s, "the cordon", s.node().Spec.Unschedulable, true)
		equal(s, "the installers' runs", s.installerRuns(), installed)
		s.stillRuns(job)
		s.alwaysReadySince(ready)

		s.deletePod(job)
		s.awaitOnNode("the driver's installer is at work", "grep -q '^driver "+newDriver+"' "+wire.Calls)
		equal(s, "the installers' runs", s.installerRuns(),
			append(installed, "firmware "+firmware+" --upgrade", "driver "+newDriver+" --upgrade"))
		atWork := s.awaitVerdict(node.ReasonDriverNotReady, "")
		s.must(s.machine.CutPower())

		// The firmware is not flashed a second time.
		s.awaitStep(node.Driver, node.StepRebootRequired)
		equal(s, "the installers' runs after the power cut", s.installerRuns(), []string{"driver " + newDriver + " --upgrade"})
		s.await("the command asks for a reboot", func() error { return upgrade.Lacks("reboot") })
		s.neverReadySince(atWork)
		s.must(s.machine.Reboot())

		upgrade.Exits(0)
		s.awaitStack()
		s.Run("kubectl npu status --strict --policy policy.yaml", "1 of 1 NPU node ready, 8 of 8 cards healthy")
		s.onNode("grep " + newDriver + " " + ascend.DriverDir + "/version.info")
		equal(s, "the installers' runs after the reboot", s.installerRuns(), nil)
		equal(s, "the cordon", s.node().Spec.Unschedulable, false)
		s.startJob()
	})
}
