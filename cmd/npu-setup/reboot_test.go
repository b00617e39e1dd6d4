package main

import (
	"testing"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/hosttree"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

func (n *driverNode) approveReboot(version, boot string) {
	n.approve(node.Approval{Version: version, RebootFrom: boot}.String())
}

func (n *driverNode) reboots(want int) {
	n.t.Helper()
	testtool.Equal(n.t, "reboots", len(n.Calls("systemctl reboot")), want)
}

func TestANodeRebootsOnceAndOnlyWithAnApprovalForThatDriverAndBoot(t *testing.T) {
	n := startDriver(t, older, withFirmware.Zip())
	n.pass(node.StepUpgradePending)
	testtool.Equal(t, "the record's CanReboot", n.Step(node.Driver).CanReboot, true)
	n.approve(desired)
	n.pass(node.StepRebootRequired)
	for _, other := range []node.Approval{
		{}, {Version: desired}, {Version: desired, RebootFrom: "another-boot"}, {Version: older, RebootFrom: hosttree.FirstBootID},
	} {
		n.approve(other.String())
		n.pass(node.StepRebootRequired, "reboot the node for it")
	}

	n.approveReboot(desired, hosttree.FirstBootID)
	release := n.Hold("python")
	n.pass(node.StepRebootRequired, "the reboot waits until no process holds a device: python")
	release()
	mend := n.BreakReboot()
	n.pass(node.StepRebootRequired, "could not reboot the host", "Access denied", "by hand")
	mend()
	output, _ := n.pod.Once("--dry-run")
	testtool.Contains(t, output, "would reboot the host")
	n.reboots(0)

	n.pass(node.StepRebootRequired, "the node is rebooting")
	n.pass(node.StepRebootRequired, "the node is rebooting")
	n.NewBoot()
	n.pass(node.StepReady)
	n.reboots(1)
}

func TestAnInstallThatAsksForNoRebootGetsNone(t *testing.T) {
	n := startDriver(t, older, driverOnly.Zip())
	n.approveReboot(desired, hosttree.FirstBootID)
	n.pass(node.StepReady)
	n.pass(node.StepReady)
	n.reboots(0)
}
