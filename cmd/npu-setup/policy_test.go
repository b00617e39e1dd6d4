package main

import (
	"testing"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

func TestRestartIdleWaitsForJobsButNotForMonitors(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2), "")
	n.InstallDriver("25.3.RC1")
	n.Hold("npu-exporter")
	release := n.Hold("python")
	n.pass(node.StepWaiting, "no job holds an NPU: python (pid")
	testtool.Equal(t, "the configuration", n.Read(configPath), version2)
	release()
	n.pass(node.StepReady)
}

func TestRestartAlwaysDoesNotWait(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2), "ociRuntime: {restart: always}")
	n.InstallDriver("25.3.RC1")
	n.Hold("python")
	n.pass(node.StepReady)
}

func TestRestartNeverWritesTheFileAndLeavesTheRestartToTheAdministrator(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2), "ociRuntime: {restart: never}")
	before := n.live()
	n.pass(node.StepWaiting, "restart containerd yourself")
	testtool.Equal(t, "the live configuration", n.live(), before)
	n.RestartUnit("containerd")
	n.pass(node.StepReady)
	n.hasOnlyGained(before, "ascend")
	testtool.Equal(t, "commands", n.Calls(""), nil)
}

func TestBecomingTheDefaultIsOptInAndCanBeTakenBack(t *testing.T) {
	t.Parallel()
	for name, engine := range map[string]testnode.Engine{
		"1.x":              stock(testnode.Containerd1, version2),
		"2.x with no file": {Release: testnode.Containerd2},
		"k0s":              k0s(testnode.Containerd2, "version = 3\n", criV3),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := startEngine(t, engine, "ociRuntime: {default: true}")
			before := n.live()
			n.pass(node.StepReady)
			testtool.Equal(t, "the default", n.live().Table("containerd").Text("defaultRuntimeName"), "ascend")
			staysPut(t, n.Node, n.pod, node.OCIRuntime, node.StepReady)

			n.newPod("operator: {runtimeClass: npu}")
			n.pass(node.StepReady)
			n.hasOnlyGained(before, "npu")
			remove(t, n.Node, 0)
			n.hasItsOwnFiles()
		})
	}
}

func TestThePolicysEndpointAndFileWin(t *testing.T) {
	t.Parallel()
	engine := testnode.Engine{Socket: "/run/site/c.sock", Files: map[string]string{"/data/c.toml": version2}}
	n := startEngine(t, engine,
		"host: {runtimeEndpoint: 'unix:///run/site/c.sock', runtimeConfig: /data/c.toml}\nociRuntime: {restart: never}")
	n.pod.Annotate(node.AnnotationEndpoint, "unix:///run/stale.sock")
	n.pass(node.StepWaiting, "needs a restart")
	testtool.Contains(t, n.Read("/data/c.toml"), binary)
}
