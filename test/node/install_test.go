//go:build nodesuite

package node

import (
	"slices"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/test/rig/nodevm"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

func TestTheWholeStackOnACleanNode(t *testing.T) {
	nodevm.Isolate(t, func(t *testing.T) {
		s := newSite(t, "", testnode.Package{Version: oldDriver})
		equal(s, "the gate on a clean node", s.gated(), true)
		s.sync()
		s.playClusterD()
		ready := s.awaitVerdict(node.ReasonReady, "")
		s.awaitStack()

		s.step("ready", func(s *site) {
			s.Run("kubectl npu status --strict --policy policy.yaml", "1 of 1 NPU node ready, 8 of 8 cards healthy")
			equal(s, "the gate", s.gated(), false)
			equal(s, "the installers' runs", s.installerRuns(), []string{"driver " + oldDriver + " --full"})
			equal(s, "containerd's starts", s.engineStarts(), 2)
			s.agentWasRefusedNothing()
			s.nothingCrashed()
		})
		s.step("job", func(s *site) {
			s.startJob()
			s.deletePod(job)
			s.alwaysReadySince(ready)
		})
		s.step("survey", (*site).survey)
		s.step("uninstall", (*site).uninstall)
	})
}

// survey must confirm what this node really shows. What it says of the stand-ins is not checked.
func (s *site) survey() {
	s.startJob()
	before := s.files()
	s.Run("kubectl -n npu-system exec "+s.podOf(node.Driver).Name+" -- /setup/npu-setup survey",
		"| runtime-image | confirmed |", "| var-lib-exec | confirmed |", "| shim-note | confirmed |", "| readable-files | confirmed |")
	// The runtime logs each call, and containerd makes some whenever it likes.
	isRuntimeLog := func(path string) bool { return strings.HasPrefix(path, ascend.RuntimeLogDir) }
	equal(s, "the files that changed", slices.DeleteFunc(s.files().changedSince(before), isRuntimeLog), nil)
	s.deletePod(job)
}

// playClusterD publishes the scheduler's view of the cards, which the stand-in in ClusterD's pod does not.
func (s *site) playClusterD() {
	clusterD := simulation.ClusterD{Client: s.cluster.Client, Image: "clusterd:v7.3.0"}
	var running sync.WaitGroup
	running.Go(func() {
		if err := clusterD.Run(s.t.Context()); s.t.Context().Err() == nil {
			s.t.Errorf("ClusterD has ended: %v", err)
		}
	})
	s.t.Cleanup(running.Wait)
}

// agentWasRefusedNothing shows that the agent's user, mounts, role and admission policy are enough for all that it tries.
func (s *site) agentWasRefusedNothing() {
	logs := s.Run("kubectl -n npu-system logs "+s.podOf(node.Agent).Name, `"msg":"started"`)
	for _, refusal := range []string{"permission denied", "forbidden"} {
		equal(s, "whether the agent's log has "+refusal, strings.Contains(logs, refusal), false)
	}
}

// nothingCrashed lets a container end with its sandbox, which this containerd sometimes loses in a restart.
func (s *site) nothingCrashed() {
	events, err := s.cluster.Client.CoreV1().Events("").List(s.t.Context(), metav1.ListOptions{FieldSelector: "reason=BackOff"})
	testtool.Must(s.t, err)
	for _, event := range events.Items {
		s.t.Errorf("%s: %s", event.InvolvedObject.Name, event.Message)
	}
}

// Huawei's installers exit 2 for "installed, and needs a reboot". Here the runtime is also the default one, so that after the reboot
// every pod depends on it.
func TestAnInstallThatNeedsAReboot(t *testing.T) {
	nodevm.Isolate(t, func(t *testing.T) {
		s := newSite(t, noControllers+noMonitors+"  ociRuntime: {default: true}\n",
			testnode.Package{Version: oldDriver, Firmware: firmware, Reboot: true})
		s.sync()
		s.awaitStep(node.Driver, node.StepRebootRequired)
		equal(s, "the installers' runs", s.installerRuns(), []string{"driver " + oldDriver + " --full", "firmware " + firmware + " --full"})
		s.awaitStep(node.OCIRuntime, node.StepReady)
		s.awaitVerdict(node.ReasonDriverNotReady, "reboot")
		s.Start("kubectl npu status").Exits(1, "0 of 1 NPU node ready", "reboot")

		// The reboot alone does not make the node ready: its devices must come too.
		s.onNode("install -D /dev/null " + nodevm.DriverIsLate)
		testtool.Must(s.t, s.machine.Reboot())
		s.awaitKubelet()
		s.awaitVerdict(node.ReasonDriverNotReady, "does not work")
		s.neverReadySince(0)
		equal(s, "the gate", s.gated(), true)

		s.onNode(nodevm.LoadDriver)
		ready := s.awaitVerdict(node.ReasonReady, "")
		s.awaitStack()
		equal(s, "the gate", s.gated(), false)
		equal(s, "the installers' runs after the reboot", s.installerRuns(), nil)
		equal(s, "containerd's starts after the reboot", s.engineStarts(), 1)
		s.alwaysReadySince(ready)

		s.step("uninstall", (*site).uninstallDefaultRuntime)
	})
}
