package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testnode/wire"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const (
	defaultPolicy = "ociRuntime: {default: true}"
	trialDir      = "/var/lib/npu-setup/trial"
)

// runtimeWith is an image whose runtime is another program.
func runtimeWith(program string) []testnode.File {
	files := testnode.RuntimeFiles("26.1.0")
	files[slices.IndexFunc(files, func(f testnode.File) bool { return f.Name == "ascend-docker-runtime" })].Data = []byte(program)
	return files
}

// The first exits with 1 at any call; the second exits with 0, and starts nothing.
const (
	failingRuntime = "#!" + wire.Program + " no-such-library\n"
	idleRuntime    = "#!/usr/bin/systemctl reset-failed\n"
)

// trials counts the containers that the stand-in runtime has started.
func (n *runtimeNode) trials() int {
	return strings.Count(n.Read(wire.RuntimeLog), " start npu-setup-trial")
}

func (n *runtimeNode) hasNoTrialLeft() {
	n.t.Helper()
	for file := range snapshot(n.t, n.Node) {
		if strings.HasPrefix(file, trialDir) {
			n.t.Errorf("%s is left behind", file)
		}
	}
	const bundle = "/run/containerd/io.containerd.runtime.v2.task/npu-setup/npu-setup-trial"
	testtool.Equal(n.t, "the trial's bundle", n.Read(bundle+"/config.json"), "")
}

func TestARuntimeBecomesTheDefaultAndIsReplacedOnlyAfterItHasRunAContainer(t *testing.T) {
	t.Parallel()
	for _, release := range testnode.Releases() {
		t.Run(string(release), func(t *testing.T) {
			t.Parallel()
			n := startEngine(t, stock(release, version2), defaultPolicy)
			before := n.live()
			n.newPod(defaultPolicy, runtimeWith(failingRuntime)...)
			n.pass(node.StepFailed, "does not run a container that runc runs", "no stand-in by this name", "initRuntimeImageSpec")
			n.hasItsOwnFiles()
			n.hasNoTrialLeft()
			testtool.Equal(t, "the live configuration", n.live(), before)
			testtool.Equal(t, "restarts", n.restarts(), 0)

			n.newPod(defaultPolicy, testnode.RuntimeArchive("7.3.0"))
			n.pass(node.StepReady)
			n.pass(node.StepReady)
			testtool.Equal(t, "trials", n.trials(), 1)

			n.newPod(defaultPolicy, runtimeWith(idleRuntime)...)
			n.pass(node.StepFailed, "does not run a container")
			testtool.Equal(t, "the program", n.Read(binary), testnode.RuntimeProgram("7.3.0"))
			testtool.Equal(t, "a helper", n.Read(runtimeDir+"/ascend-docker-hook"), "hook 7.3.0\n")

			n.newPod(defaultPolicy, testnode.RuntimeArchive("26.1.0"))
			n.pass(node.StepReady)
			testtool.Equal(t, "the program", n.Read(binary), testnode.RuntimeProgram("26.1.0"))
			testtool.Equal(t, "trials", n.trials(), 2)
			testtool.Equal(t, "restarts", n.restarts(), 1)
			n.hasNoTrialLeft()
		})
	}
}

func TestARuntimeInPlaceIsTriedOnceWhenItBecomesTheDefault(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2), "")
	n.pass(node.StepReady)
	testtool.Equal(t, "trials while it is not the default", n.trials(), 0)

	n.InstallDriver("25.3.RC1")
	release := n.Hold("python")
	n.newPod(defaultPolicy)
	output, _ := n.pod.Once("--dry-run")
	testtool.Contains(t, output, "would try the runtime in a container")
	testtool.Equal(t, "trials in a dry run", n.trials(), 0)
	n.pass(node.StepWaiting, "no job holds an NPU")
	release()
	n.pass(node.StepReady)
	testtool.Equal(t, "trials", n.trials(), 1)
	testtool.Contains(t, n.Read(wire.RuntimeLog), binary+" --root")
}

func TestATrialThatRuncFailsTooIsNotBlamedOnTheRuntime(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2), defaultPolicy)
	n.Program("/usr/local/bin/runc", []byte(failingRuntime))
	n.follow(advice{
		state: node.StepFailed, phrases: []string{"not even runc runs", "ociRuntime.default: false"},
		do: func(n *runtimeNode, _ string) { n.newPod("", testnode.RuntimeArchive("7.3.0")) },
	})
}

func TestATrialWhosePodIsKilledIsClearedByTheNextPassOrByRemoval(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2), defaultPolicy)
	killInATrial := func(version string) {
		n.newPod(defaultPolicy, testnode.RuntimeArchive(version))
		resume := n.PauseRuntime()
		n.Delete(wire.RuntimeLog)
		n.pod.Start()
		n.Eventually("the trial", func() bool { return n.trials() > 0 })
		n.pod.Delete()
		resume()
	}
	killInATrial("7.3.0")
	testtool.Equal(t, "the program", n.Read(binary), "")
	n.newPod(defaultPolicy, testnode.RuntimeArchive("7.3.0"))
	n.pass(node.StepReady)
	n.hasNoTrialLeft()

	killInATrial("26.1.0")
	remove(t, n.Node, 0)
	n.hasNoTrialLeft()
	n.hasItsOwnFiles()
}
