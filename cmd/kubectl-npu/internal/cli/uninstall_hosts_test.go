package cli

import (
	"context"
	"os"
	"path"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testnode"
)

const (
	containerdConfig = "/etc/containerd/config.toml"
	runtimeProgram   = ascend.RuntimeDir + "/ascend-docker-runtime"
	// brokenLogs, as a file of a machine that is only a tree, has the kubelet's error stand in the clean-up pod's log.
	brokenLogs = "/run/broken-logs"
	// otherPod, as a file of a machine with an engine, stands for a pod that runs under our runtime.
	otherPod = "/run/other-pod"
)

// runCleaner runs a clean-up pod's container. On a machine that is only a tree, that takes away the record.
func (m *machine) runCleaner(ctx context.Context, c *simulation.Container) (exit int, err error) {
	if m.host == nil {
		log := "npu-setup has changed nothing on this host\n"
		if _, err := os.Stat(m.Host.Path(brokenLogs)); err == nil {
			log = "unable to retrieve container logs for containerd://4f1c"
		}
		m.Host.File(c.Log, log)
		return 0, os.RemoveAll(m.Host.Path(hostrecord.Dir))
	}
	if strings.Contains(m.host.Read(containerdConfig), `default_runtime_name = "ascend"`) {
		defer m.startUnderOurRuntime(c.ID)()
	}
	// Its bundle is made anew each time: containerd clears one that has no shim when it restarts.
	if m.host.Read(otherPod) != "" {
		defer m.startUnderOurRuntime(m.host.Read(otherPod))()
	}
	return m.setup().Run(ctx, c)
}

// startUnderOurRuntime leaves the note that containerd's shim keeps in a bundle for as long as its container runs.
func (m *machine) startUnderOurRuntime(id string) (stop func()) {
	bundle := path.Join("/run/containerd/io.containerd.runtime.v2.task/k8s.io", id)
	m.host.File(bundle+"/runtime", runtimeProgram)
	return func() { m.host.Delete(bundle) }
}

func TestUninstallOfADefaultRuntimeEndsCleanOrCanBeRunAgain(t *testing.T) {
	const original, unfinished = "version = 2\n", "npu.openfuyao.com/uninstall"
	w := newWorld(t)
	var engines []*machine
	for _, name := range []string{"idle", "in-use"} {
		m := server910B(name, nil).withIdleResource()
		m.host = testnode.StartWithEngine(t, testnode.Engine{Files: map[string]string{containerdConfig: original}})
		m.installer = catalog.OCIRuntime
		m.prepare = func() { m.host.InstallDriver("25.3.RC1") }
		engines = append(engines, m)
	}
	idle, inUse, mute := engines[0], engines[1], server910B("mute", nil).withIdleResource()
	w.boot(idle, inUse, mute)
	before := w.nodesAtRest()
	w.sync(pluginOnly + "ociRuntime: {default: true}\n")
	for _, m := range engines {
		m.host.Await(node.OCIRuntime, node.StepReady)
	}
	w.npu("wait", "--nodes", "3").exits(exitOK)
	inUse.host.File(otherPod, "kube-proxy")
	mute.Host.File(brokenLogs, "")

	first := w.npu("uninstall", "--apply").exits(exitFailed, "idle: clean", "in-use: unfinished", "mute: unfinished",
		"in-use: leaves "+runtimeProgram, "delete such pods, or reboot the node", "log cannot be read")
	for _, untrue := range []string{"in-use: clean,", "mute: clean ", "idle: leaves " + runtimeProgram, "Done."} {
		if first.lacks(untrue) == nil {
			t.Errorf("it said %q", untrue)
		}
	}
	if idle.host.Read(runtimeProgram) != "" || inUse.host.Read(runtimeProgram) == "" {
		t.Error("want the runtime gone from the idle host, and kept on the other")
	}
	if w.node("idle").Labels[unfinished] != "" || w.node("in-use").Labels[unfinished] == "" {
		t.Error("want only the nodes that are not clean labelled")
	}

	// Each piece of advice is followed.
	inUse.host.Delete(otherPod)
	w.must(w.client.EditNode(w.ctx, "mute", func(n *corev1.Node) error { delete(n.Labels, unfinished); return nil }))
	w.npu("uninstall", "--apply").exits(exitOK, "its set-up on 1 node", "in-use: clean", "/var/log/lingqu: devicePlugin", "Done.")
	for _, m := range engines {
		if config := m.host.Read(containerdConfig); config != original || m.host.Read(runtimeProgram) != "" {
			t.Errorf("%s keeps the runtime, or this configuration:\n%s", m.Name, config)
		}
	}
	w.sameNodes(before)
	w.nothingIsLeft()
}
