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
	"github.com/npu-render/npu-render/test/rig/testtool"
)

func TestAnUpgradeAroundAJobAndThroughAPowerCut(t *testing.T) {
	nodevm.Isolate(t, func(t *testing.T) {
		s := newSite(t, noControllers+"  exporter: {managed: false}\n",
			testnode.Package{Version: oldDriver, Daemon: true}, testnode.Package{Version: newDriver, Firmware: firmware, Reboot: true})
		s.sync()
		ready := s.awaitVerdict(node.ReasonReady, "")
		s.startJob()
		s.deployCache()
		installed := []string{"driver " + oldDriver + " --full"}
		// What the installer left in the background outlives its job, and does not keep the next job from starting.
		s.onNode("kill -0 $(cat " + wire.DaemonPID + ")")

		// The sync replaces the driver's pod, and changes nothing on the host.
		s.Edit(oldDriver, newDriver)
		s.sync()
		s.awaitStack()
		s.onNode("touch " + wire.Pause)
		upgrade := s.Start(fmt.Sprint("kubectl npu upgrade --apply --reboot --evict movable --timeout ", 2*nodevm.Patience))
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
		testtool.Must(s.t, s.machine.CutPower())

		// The firmware is not flashed a second time.
		s.awaitStep(node.Driver, node.StepRebootRequired)
		equal(s, "the installers' runs after the power cut", s.installerRuns(), []string{"driver " + newDriver + " --upgrade"})
		s.await("the reboot waits for the cache", func() error { return upgrade.Lacks("before the reboot: waiting for default/cache-") })
		s.neverReadySince(atWork)

		// Nothing but npu-setup reboots the node.
		earlier := s.awaitKubelet()
		s.Run("kubectl label pods -l app=cache movable=yes")
		s.await("the reboot is approved", func() error { return upgrade.Lacks("evicted default/cache-", "approved one reboot") })
		testtool.Must(s.t, s.machine.AwaitBoot(earlier))
		boot := s.awaitKubelet()

		upgrade.Exits(0, "done; back in service", "progress: 1 of 1 done")
		s.awaitStack()
		s.Run("kubectl npu status --strict --policy policy.yaml", "1 of 1 NPU node ready, 8 of 8 cards healthy")
		s.onNode("grep " + newDriver + " " + ascend.DriverDir + "/version.info")
		equal(s, "the installers' runs after the reboot", s.installerRuns(), nil)
		equal(s, "the cordon", s.node().Spec.Unschedulable, false)
		s.startJob()
		equal(s, "the boot", s.awaitKubelet(), boot)
	})
}

// cacheDeployment holds no card, and has local data, so a drain leaves it until a selector names it.
const cacheDeployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: cache, namespace: default}
spec:
  selector: {matchLabels: {app: cache}}
  template:
    metadata: {labels: {app: cache}}
    spec:
      securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}
      volumes: [{name: data, emptyDir: {}}]
      containers:
      - name: main
        image: ` + nodevm.ShellImage + `
        command: [/bin/sh, -c, "trap 'exit 0' TERM; sleep 2147483647 & wait"]
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
`

func (s *site) deployCache() {
	s.t.Helper()
	_, err := s.cluster.Apply(s.t.Context(), []byte(cacheDeployment))
	testtool.Must(s.t, err)
	s.Run(fmt.Sprint("kubectl rollout status deployment/cache --timeout ", nodevm.Patience))
}
