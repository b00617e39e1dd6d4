package main

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

func TestAConfigurationThatTheDaemonRejectsIsRolledBackAndNotTriedAgain(t *testing.T) {
	t.Parallel()
	for release, c := range map[testnode.Release]struct{ base, plugin string }{
		testnode.Containerd1: {version2, criV2},
		testnode.Containerd2: {"version = 3\n" + settings(criV3), criV3},
	} {
		t.Run(string(release), func(t *testing.T) {
			t.Parallel()
			n := startEngine(t, rancher("k3s", release, "k3s", c.base, nil), "")
			// The template has gained a table since k3s last started, so only the
			// restart shows that ours repeats it.
			const template = k3sDir + "config.toml.tmpl"
			own := "{{ template \"base\" . }}\n[" + c.plugin + ".containerd.runtimes.ascend]\nruntime_type = \"io.containerd.runc.v2\"\n"
			n.File(template, own)

			n.pass(node.StepFailed, "the old one is back and k3s answers again", "npu-setup retry ociRuntime")
			testtool.Equal(t, "the template", n.Read(template), own)
			testtool.Equal(t, "the default handler", n.live().Table("containerd").Text("defaultRuntimeName"), "runc")
			testtool.Equal(t, "restarts", n.restarts(), 2)

			n.Delete(template)
			n.RestartUnit("k3s")
			n.pass(node.StepReady)
		})
	}
}

// containerd 1.x dumps this without complaint, but with a handler named untrusted
// beside it, its CRI plugin does not start.
const untrusted = "[" + criV2 + ".containerd.untrusted_workload_runtime]\nruntime_type = \"io.containerd.runc.v2\"\n"

func TestAHandlerThatStopsTheCRIPluginIsRolledBackUntilRetried(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2+untrusted), "operator: {runtimeClass: untrusted}")
	before := n.live()
	n.pass(node.StepFailed, "without its CRI plugin", "containerd answers again")
	testtool.Equal(t, "the configuration", n.Read(configPath), version2+untrusted)
	testtool.Equal(t, "the live configuration", n.live(), before)
	staysPut(t, n.Node, n.pod, node.OCIRuntime, node.StepFailed)

	n.retry()
	n.pass(node.StepFailed)
	testtool.Equal(t, "restarts after a retry", n.restarts(), 4)
}

func TestARejectedChangeIsNotLeftForSomeoneElsesRestart(t *testing.T) {
	t.Parallel()
	const handler = "operator: {runtimeClass: untrusted}"
	n := startEngine(t, stock(testnode.Containerd1, version2+untrusted), handler)
	n.pass(node.StepFailed)
	n.newPod(handler + "\nociRuntime: {restart: never}")
	n.pass(node.StepFailed, "without its CRI plugin")
	testtool.Equal(t, "the configuration", n.Read(configPath), version2+untrusted)
}

func TestARejectionIsRememberedWhereTheRecordsDirectoryIsASymlink(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2+untrusted), "operator: {runtimeClass: untrusted}")
	n.File("/data/npu-setup/moved", "").Symlink(hostrecord.Dir, "/data/npu-setup")
	n.pod.Once()
	n.pod.Once()
	testtool.Equal(t, "restarts", n.restarts(), 2)
	n.pass(node.StepFailed, "containerd answers again")
}

func TestAKillAtAnyStepOfAnInstallLeavesAWholeFileAndTheNextRunConverges(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2), "")
	before := n.live()
	interruptAtEachLine(t, n.Node, n.pod, n.KillAtLine, 10, func() {
		after := n.Read(configPath)
		n.pass(node.StepReady)
		if after != version2 && after != n.Read(configPath) {
			t.Errorf("the kill left:\n%s", after)
		}
		n.hasOnlyGained(before, "ascend")
		remove(t, n.Node, 0)
		n.hasItsOwnFiles()
	})
}

func TestAKillAtAnyStepOfARollbackStillEndsWithTheOldEngine(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2+untrusted), "operator: {runtimeClass: untrusted}")
	before := n.live()
	n.pass(node.StepFailed) // The runtime's files are now in place, so the lines that remain are the job's.
	n.retry()
	interruptAtEachLine(t, n.Node, n.pod, n.KillAtLine, 8, func() {
		n.pass(node.StepFailed, "containerd answers again")
		testtool.Equal(t, "the configuration", n.Read(configPath), version2+untrusted)
		testtool.Equal(t, "the live configuration", n.live(), before)
		n.retry()
	})
}

func TestTwoRunsAtOnceRestartTheEngineOnce(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2), "")
	before, first := n.live(), n.pod
	n.newPod("", testnode.RuntimeArchive("7.3.0"))
	var runs sync.WaitGroup
	for _, pod := range []*testnode.Pod{first, n.pod} {
		runs.Go(func() {
			if output, exit := pod.Once(); exit != 0 {
				t.Errorf("exit %d: %s", exit, output)
			}
		})
	}
	runs.Wait()
	n.hasOnlyGained(before, "ascend")
	testtool.Equal(t, "restarts", n.restarts(), 1)
}

func TestAHostThatCannotBeChangedSafelyKeepsItsEngineAndRecovers(t *testing.T) {
	t.Parallel()
	const socket = "/run/containerd/containerd.sock"
	for name, c := range map[string]struct {
		harm    func(*runtimeNode) (undo func())
		state   node.StepState
		message string
	}{
		"a read-only /etc": {func(n *runtimeNode) func() { return n.ReadOnly("/etc") }, node.StepUnsupported, "read-only file system"},
		"a read-only /etc/containerd": {
			func(n *runtimeNode) func() { return n.ReadOnly("/etc/containerd") }, node.StepUnsupported, "could not write " + configPath,
		},
		"a full disk under the configuration": {
			func(n *runtimeNode) func() { return n.FullDisk(configPath, "/etc/containerd") }, node.StepFailed, "no space left",
		},
		"a full disk under the programs": {
			func(n *runtimeNode) func() { return n.SmallDisk("/var/lib/npu-container-toolkit", 1) }, node.StepFailed, "no space left",
		},
		"a directory where the socket should be": {func(n *runtimeNode) func() {
			testtool.Must(n.t, errors.Join(os.Rename(n.Path(socket), n.Path(socket+"~")), os.Mkdir(n.Path(socket), 0o755)))
			return func() { n.Delete(socket); n.Symlink(socket, socket+"~") }
		}, node.StepWaiting, socket + " is a directory"},
		"no runc": {func(n *runtimeNode) func() {
			n.Delete("/usr/bin/runc")
			return func() { n.Program("/usr/local/bin/runc", nil) }
		}, node.StepUnsupported, "no runc on containerd's PATH"},
		"a symlink above the programs": {func(n *runtimeNode) func() {
			n.Symlink("/var/lib/npu-container-toolkit", "/data")
			return func() { n.Delete("/var/lib/npu-container-toolkit") }
		}, node.StepUnsupported, "/var/lib/npu-container-toolkit is a symlink"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := startEngine(t, stock(testnode.Containerd1, version2), "")
			undo := c.harm(n)
			config := n.Read(configPath)
			n.pass(c.state, c.message)
			testtool.Equal(t, "the configuration", n.Read(configPath), config)
			testtool.Equal(t, "restarts", n.restarts(), 0)
			undo()
			n.pass(node.StepReady)
		})
	}
}

func TestAFileThatRulesOutTheChangeIsNamedAndHoldsNothingBackOnceMended(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2), "")
	for _, c := range []struct {
		file, text string
		state      node.StepState
		message    string
	}{
		{"/etc/os-release", "NAME=Talos\nID=talos\n", node.StepUnsupported, "machine configuration"},
		{configPath, "version = 5\n", node.StepUnsupported, "configuration version 5"},
		{configPath, version2 + "[oops\n", node.StepFailed, "is not valid TOML"},
		{configPath, "imports = [\"gone.toml\"]\n" + version2, node.StepFailed, "/etc/containerd/gone.toml"},
		{configPath, "oom_score = \"low\"\n" + version2, node.StepFailed, "already invalid"},
		// The dump passes these two. The daemon would come back without CRI, also after a rollback.
		{configPath, strings.Replace(version2, `name = "runc"`, `name = "gone"`, 1), node.StepFailed, "default handler gone"},
		{configPath, "disabled_plugins = [\"io.containerd.grpc.v1.cri\"]\n" + version2, node.StepFailed, "disabled_plugins"},
	} {
		old := n.Read(c.file)
		n.File(c.file, c.text)
		n.isRefused(c.state, c.message)
		testtool.Equal(t, "what is held back after "+c.message, n.Step(node.OCIRuntime).Rejected, nil)
		n.File(c.file, old)
	}
	n.pass(node.StepReady)
}

func TestWithNoRoomForTheRecordNothingIsChanged(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2), "")
	n.SmallDisk(hostrecord.Dir, 1)
	output, exit := n.pod.Once()
	testtool.Contains(t, output, "no space left")
	testtool.Equal(t, "the exit code", exit, 1)
	testtool.Equal(t, "ready", n.pod.Ready(), false)
	testtool.Equal(t, "the configuration", n.Read(configPath), version2)
}

func TestABadRuntimeImageIsReportedAndNothingIsInstalled(t *testing.T) {
	t.Parallel()
	damaged, foreign := testnode.RuntimeArchive("7.3.0"), testnode.RuntimeArchive("7.3.0")
	damaged.Data[len(damaged.Data)-20]++
	foreign.Name = strings.NewReplacer("x86_64", "aarch64", "aarch64", "x86_64").Replace(foreign.Name)
	// An ELF header for RISC-V.
	header := append([]byte("\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\xf3\x00\x01"), bytes.Repeat([]byte{0}, 43)...)
	n := startEngine(t, stock(testnode.Containerd1, version2), "")
	for _, c := range []struct {
		image   []testnode.File
		state   node.StepState
		message string
	}{
		{[]testnode.File{damaged}, node.StepFailed, "SHA-256"},
		{[]testnode.File{foreign}, node.StepWaiting, "no Ascend Docker Runtime for"},
		{testnode.RuntimeFiles("7.3.0")[:3], node.StepFailed, "lack ascend-docker-hook"},
		{append(testnode.RuntimeFiles("7.3.0"), testnode.File{Name: "ascend-docker-cli", Data: header}), node.StepFailed, "built for EM_RISCV"},
	} {
		n.newPod("", c.image...)
		testtool.Contains(t, n.pod.Log("config"), c.message, "problems=1")
		n.pass(c.state, c.message)
		n.hasItsOwnFiles()
	}
	n.Put("/opt/npu-setup/runtime", testnode.RuntimeArchive("7.3.0"))
	n.newPod("")
	n.pass(node.StepReady)
}
