package main

import (
	"testing"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testnode/smi"
	"github.com/npu-render/npu-render/test/rig/testnode/wire"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// The step's rules have tests of their own. These are about its pod as it is rendered, with npu-smi as a program of the host.

const (
	halves     = "{mode: static, slices: [{template: vir10_3c_32g, count: 2, chips: [1]}]}"
	halvesText = "static=2xvir10_3c_32g@1"
)

var inHalves = []string{"slice 116 vir10_3c_32g on 1", "slice 117 vir10_3c_32g on 1"}

func sharingPod(t *testing.T, n *testnode.Node, sharing string) *testnode.Pod {
	t.Helper()
	return n.PreparePod(rendered(t, catalog.Sharing, "release: v26.1.0\npools: [{name: cut, chip: 910B, sharing: "+sharing+"}]"), nil)
}

func TestTheSharingPodCutsANewNodeChangesItWhenApprovedAndIsUndone(t *testing.T) {
	n := startDriver(t, desired)
	n.Devices()
	chips := smi.Host(n.Root)
	pod := sharingPod(t, n.Node, halves)
	n.Delete("/usr/local/sbin/npu-smi")
	pass(t, n.Node, pod, catalog.Sharing, node.StepWaiting, "the host has no npu-smi")
	n.Symlink("/usr/local/sbin/npu-smi", wire.Program)
	pass(t, n.Node, pod, catalog.Sharing, node.StepReady)
	testtool.Equal(t, "the chips", chips.Describe(), inHalves)
	testtool.Equal(t, "the layout file", n.Read(hostrecord.LayoutPath), halvesText+"\n")
	staysPut(t, n.Node, pod, catalog.Sharing, node.StepReady)

	release := n.Hold("python")
	pod = sharingPod(t, n.Node, "{mode: soft}")
	pod.Start()
	n.Await(catalog.Sharing, node.StepUpgradePending)
	pod.Annotate(node.AnnotationApprovedLayout, "soft")
	testtool.Contains(t, n.Await(catalog.Sharing, node.StepWaiting).Message, "python")
	testtool.Contains(t, remove(t, n.Node, 1, "--driver"), "the layout has to be undone before its driver goes")
	testtool.Equal(t, "the chips under the job", chips.Describe(), inHalves)
	release()
	n.Eventually("the new layout", func() bool { return n.Read(hostrecord.LayoutPath) == "soft\n" })
	testtool.Equal(t, "the shared chips, and the switch that keeps them", len(chips.Describe()), 8+1)

	pod.Delete()
	release = n.Hold("python")
	testtool.Contains(t, remove(t, n.Node, 0), "leaves the cards' layout; run remove again", "python")
	release()
	remove(t, n.Node, 0)
	testtool.Equal(t, "the chips after the removal", chips.Describe(), nil)
}

func TestTheDevicePluginIsHeldBackWhileAnUpgradeOfTheDriverLosesTheSlices(t *testing.T) {
	n := startDriver(t, older, driverOnly.Zip())
	n.Devices()
	sharingPod(t, n.Node, halves).Start()
	published := func() bool { return n.Read(hostrecord.LayoutPath) == halvesText+"\n" }
	n.Eventually("the layout", published)
	n.Delete("/etc/vnpu.cfg") // The new driver has nothing to restore.

	resume := n.PauseInstaller()
	n.pod.Annotate(node.AnnotationApprovedDriver, desired)
	n.pod.Start()
	n.Eventually("the installer", func() bool { return len(n.Calls("driver")) > 0 })
	testtool.Equal(t, "the layout file during the install", n.Read(hostrecord.LayoutPath), "")
	resume()
	n.Eventually("the layout again", published)
	testtool.Equal(t, "the chips", smi.Host(n.Root).Describe(), inHalves)
	testtool.Equal(t, "the slices that were made", len(n.Calls("npu-smi set -t create-vnpu")), 4)
}
