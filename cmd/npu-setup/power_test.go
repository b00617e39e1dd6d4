package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// jobFiles lists the pending jobs, and the units that would resume them.
func jobFiles(n *testnode.Node) (found []string) {
	for _, pattern := range []string{hostrecord.Dir + "/job-*", "/etc/systemd/system/npu-setup*", "/etc/systemd/system/*/npu-setup*"} {
		matches, _ := filepath.Glob(n.Path(pattern))
		found = append(found, matches...)
	}
	return found
}

// bootAlone boots a node whose power was cut, and waits until it has dealt with its jobs. No pod runs.
func bootAlone(n *testnode.Node) {
	n.Boot()
	n.Eventually("the job and its unit to go", func() bool { return len(jobFiles(n)) == 0 })
}

// startRejectingK3s starts a k3s that will not start again once its template has our handler, and returns that template's text.
func startRejectingK3s(t *testing.T) (n *runtimeNode, own string) {
	t.Helper()
	n = startEngine(t, rancher("k3s", testnode.Containerd1, "k3s", version2, nil), "")
	own = "{{ template \"base\" . }}\n[" + criV2 + ".containerd.runtimes.ascend]\nruntime_type = \"io.containerd.runc.v2\"\n"
	n.File(k3sDir+"config.toml.tmpl", own)
	return n, own
}

func TestAfterAPowerCutAtAnyStepOfARejectedChangeTheNodeGetsItsEngineBackByItself(t *testing.T) {
	t.Parallel()
	n, own := startRejectingK3s(t)
	generated := n.Read(k3sDir + "config.toml")
	n.pass(node.StepFailed) // The runtime's files are now in place, so the lines that remain are the job's.
	again := func() {
		n.File(k3sDir+"config.toml", generated)
		n.retry()
	}
	again()
	interruptAtEachLine(t, n.Node, n.pod, n.CutPowerAtLine, 7, func() {
		bootAlone(n.Node)
		testtool.Equal(t, "the template", n.Read(k3sDir+"config.toml.tmpl"), own)
		testtool.Equal(t, "the default handler", n.live().Table("containerd").Text("defaultRuntimeName"), "runc")
		again()
	})
}

// cutAfterSwap cuts the power when the job has written the engine's file, and is about to restart it.
func (n *runtimeNode) cutAfterSwap() {
	n.t.Helper()
	resume := n.PauseRestarts()
	n.pod.Start()
	n.Eventually("the restart", func() bool { return n.restarts() > 0 })
	n.CutPowerAtLine(0)
	resume()
}

func TestAfterAPowerCutAGoodChangeIsConfirmedWithNoPod(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2), "")
	before := n.live()
	n.cutAfterSwap()
	bootAlone(n.Node)
	testtool.Equal(t, "the state", n.Step(node.OCIRuntime).State, node.StepReady)
	n.hasOnlyGained(before, "ascend")
}

func TestTheRepairThatTheRecordNamesRollsBackAndSaysThatTheChangeFailed(t *testing.T) {
	t.Parallel()
	n, own := startRejectingK3s(t)
	n.cutAfterSwap()
	n.Delete("/etc/systemd/system/multi-user.target.wants")
	n.Boot()
	_, repair, _ := strings.Cut(n.Step(node.OCIRuntime).Message, "run on it: ")
	for range 2 {
		output, exit := n.Run(strings.Fields(repair)...)
		testtool.Contains(t, output, "Failed: the new configuration failed, so the old one is back")
		testtool.Equal(t, "the exit code", exit, 1)
	}
	testtool.Equal(t, "the template", n.Read(k3sDir+"config.toml.tmpl"), own)
	testtool.Equal(t, "the default handler", n.live().Table("containerd").Text("defaultRuntimeName"), "runc")
	testtool.Equal(t, "what is left of the job", jobFiles(n.Node), nil)
}

func TestAfterAPowerCutAtAnyStepOfAFirstInstallTheNodeHasAllOfItOrNone(t *testing.T) {
	n := startDriver(t, "", withFirmware.Zip())
	finished := 0
	interruptAtEachLine(t, n.Node, n.pod, n.CutPowerAtLine, 10, func() {
		bootAlone(n.Node)
		driver, firmware := n.Read("/usr/local/Ascend/driver/version.info"), n.Read("/usr/local/Ascend/firmware/version.info")
		if n.Read(installRecord)+driver+firmware != "" {
			finished++
			testtool.Contains(t, driver, desired)
			testtool.Contains(t, firmware, "7.8.0")
		}
		undoesInstall(n)
	})
	if finished < 4 {
		t.Errorf("only %d boots ended with a driver", finished)
	}
}

func TestAPackageManagerThatLostPowerIsRepairedBeforeItRunsAgain(t *testing.T) {
	n := startDriver(t, "", driverOnly.Zip())
	n.Delete("/usr/bin/gcc")
	const aptGetInstall = 5 // The package is staged and handed over, both sides log that, and apt-get updates.
	n.CutPowerAtLine(aptGetInstall)
	n.pod.Once()
	bootAlone(n.Node)
	testtool.Equal(t, "repairs", n.Calls("dpkg"), []string{"dpkg --configure -a"})
	testtool.Equal(t, "the state", n.Step(node.Driver).State, node.StepReady)
}

func TestWhatTheInstallerLeavesRunningOutlivesTheJobAndDoesNotBlockTheNext(t *testing.T) {
	n := startDriver(t, "", testnode.Package{Version: desired, Daemon: true}.Zip())
	n.pass(node.StepReady)
	testtool.Equal(t, "whether the installer's process lives", n.HasProcesses(jobUnit), true)
	remove(t, n.Node, 0, "--driver")
	testtool.Equal(t, "starts", n.Calls("systemd-run", "systemctl"), []string{"systemd-run " + jobUnit, "systemctl start " + jobUnit})
	testtool.Equal(t, "what is left of the jobs", jobFiles(n.Node), nil)
}

func TestRemovalDeletesABootUnitThatHasNoJob(t *testing.T) {
	n := startDriver(t, "", driverOnly.Zip())
	resume := n.midInstall()
	n.pod.Delete()
	n.StopUnit(jobUnit)
	resume()
	testtool.Contains(t, remove(t, n.Node, 0), "a driver install has not finished")
	testtool.Equal(t, "files of the pending job", len(jobFiles(n.Node)), 3)
	n.Delete(hostrecord.Dir + "/job-driver.json")
	remove(t, n.Node, 0)
	testtool.Equal(t, "what is left of the job", jobFiles(n.Node), nil)
}
