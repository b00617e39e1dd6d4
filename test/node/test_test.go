//go:build nodesuite

package node

import (
	"fmt"
	"testing"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/test/rig/nodevm"
	"github.com/npu-render/npu-render/test/rig/testnode"
)

// The namespace "default" admits only restricted pods.
const testNode = "kubectl npu test " + nodevm.Name + " --namespace default --apply"

func TestANodeTestPassesAndNamesABrokenHandler(t *testing.T) {
	nodevm.Isolate(t, func(t *testing.T) {
		s := newSite(t, noControllers+noMonitors, testnode.Package{Version: oldDriver})
		s.sync()
		s.awaitStack()

		s.step("sound", func(s *site) { s.Run("kubectl npu test --apply", "passed on 8 of 8 cards") })
		// npu-setup would mend the runtime, and its probes take much of the node's CPU.
		s.Run("kubectl -n npu-system delete daemonset npu-driver ascend-runtime-containerd --wait=false")
		s.step("the handler is runc", func(s *site) {
			defer s.coverRuntime(`exec runc "$@"`)()
			s.Start(testNode).Exits(1, "failed at devices: the container has no "+ascend.ManagerDevice)
		})
		s.step("the handler fails", func(s *site) {
			defer s.coverRuntime(`case " $* " in *" create "*) exit 1 ;; esac; exec runc "$@"`)()
			s.Start(testNode).Exits(1, "failed at runtime", "OCI runtime create failed")
		})
		s.step("the engine lacks the handler", func(s *site) {
			s.Run("kubectl get runtimeclass ascend -o yaml | sed 's/^handler: .*/handler: absent/' | kubectl replace --force -f -")
			s.Start(testNode).Exits(1, "failed at runtime: the engine lacks the handler", `no runtime for "absent"`)
		})
	})
}

// coverRuntime mounts a script over the Ascend runtime.
func (s *site) coverRuntime(script string) (uncover func()) {
	const runtime = ascend.RuntimeDir + "/ascend-docker-runtime"
	s.onNode(fmt.Sprintf("cat >/usr/local/lib/cover <<'END'\n#!/bin/sh\n%s\nEND\nchmod 550 /usr/local/lib/cover\n"+
		"mount --bind /usr/local/lib/cover %s", script, runtime))
	return func() { s.onNode("umount --lazy " + runtime) }
}
