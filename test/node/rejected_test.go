//go:build nodesuite

package node

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/nodevm"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// containerd 1.x dumps this table without complaint. But with a handler named untrusted beside it, its CRI plugin does not start, and so
// no pod does.
const untrusted = `[plugins."io.containerd.grpc.v1.cri".containerd.untrusted_workload_runtime]
  runtime_type = "io.containerd.runc.v2"
`

// holdRestarts stops a restart of containerd before the old daemon is told to end, until the file in /run is gone. A boot forgets both.
const holdRestarts = `touch /run/hold
mkdir -p /run/systemd/system/containerd.service.d
cat >/run/systemd/system/containerd.service.d/hold.conf <<END
[Service]
ExecStop=/bin/sh -c 'touch /run/held; while [ -e /run/hold ]; do sleep 1; done; rm /run/held'
TimeoutStopSec=infinity
END
systemctl daemon-reload`

const rolledBack = "the old one is back"

func TestAConfigurationThatContainerdRejects(t *testing.T) {
	nodevm.Isolate(t, func(t *testing.T) {
		s := newSite(t, noControllers+noMonitors+"  operator: {runtimeClass: untrusted}\n", testnode.Package{Version: oldDriver})
		original := s.onNode(fmt.Sprintf("cat >>%s <<END\n%sEND\nsystemctl restart containerd\nsync\ncat %[1]s", engineConfig, untrusted))

		s.step("pod deleted", func(s *site) {
			s.swapAndHold()
			pod := s.podOf(node.OCIRuntime)
			s.Run(fmt.Sprint("kubectl -n npu-system delete pod ", pod.Name, " --timeout ", nodevm.Patience))
			s.onNode("rm /run/hold")
			s.comesBack(original)
		})
		s.step("power cut", func(s *site) {
			s.swapAndHold()
			testtool.Must(s.t, s.machine.CutPower())
			s.comesBack(original)
			// The cut came late enough for this boot to begin with the bad file.
			s.onNode("journalctl --boot --unit=containerd --grep='conflicting definitions'")
		})
		s.neverReadySince(0)
	})
}

// swapAndHold returns when the bad file is in place, and containerd is about to be restarted with it.
func (s *site) swapAndHold() {
	s.onNode(holdRestarts)
	if firstTry := s.readiness.mark() == 0; firstTry {
		s.sync()
	} else {
		pod := s.podOf(node.OCIRuntime).Name
		s.Run("kubectl -n npu-system exec " + pod + " -- /setup/npu-setup retry ociRuntime && kubectl -n npu-system delete pod " + pod)
	}
	s.awaitOnNode("the restart has begun", "[ -e /run/held ]")
	s.onNode("grep runtimes.untrusted " + engineConfig)
}

// comesBack does nothing to the node. It must put the old file back, run pods again, and say what happened.
func (s *site) comesBack(original string) {
	s.awaitOnNode("the bad file is gone", "! grep -q runtimes.untrusted "+engineConfig)
	step := s.awaitStep(node.OCIRuntime, node.StepFailed)
	if !strings.Contains(step.Message, rolledBack) {
		s.t.Fatalf("the record says: %s", step.Message)
	}
	equal(s, "containerd's configuration", s.onNode("cat "+engineConfig), original)
	s.awaitKubelet()
	s.await("the runtime's pod runs again, and reports the failure", func() error {
		pods := s.cluster.Client.CoreV1().Pods("npu-system")
		log, err := pods.GetLogs(s.podOf(node.OCIRuntime).Name, &corev1.PodLogOptions{}).DoRaw(s.t.Context())
		if !strings.Contains(string(log), rolledBack) {
			return errors.Join(fmt.Errorf("its log is: %s", log), err)
		}
		return nil
	})
	s.awaitVerdict(node.ReasonRuntimeNotReady, rolledBack)
	s.Start("kubectl npu status").Exits(1, "npu-setup retry ociRuntime")
	equal(s, "containerd's configuration, with the pod running again", s.onNode("cat "+engineConfig), original)
}
