package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const (
	desired       = "25.3.RC1"
	older         = "24.1.0"
	packageDir    = "/tmp/driver_pkg"
	jobUnit       = "npu-setup-driver"
	installRecord = "/etc/ascend_install.info"

	installsDriver   = "driver 25.3.RC1 --full --quiet --install-for-all"
	installsFirmware = "firmware 7.8.0 --full --quiet"
)

var (
	driverOnly   = testnode.Package{Version: desired}
	withFirmware = testnode.Package{Version: desired, Firmware: "7.8.0"}
)

type driverNode struct {
	*testnode.Node
	t   *testing.T
	pod *testnode.Pod
}

// startDriver starts a node with that driver version, if any, and those packages in its directory.
func startDriver(t *testing.T, installed string, packages ...testnode.File) *driverNode {
	t.Helper()
	t.Parallel()
	n := &driverNode{Node: testnode.Start(t), t: t}
	n.Cards(node.Chip910B, 8)
	if installed != "" {
		n.InstallDriver(installed)
	}
	n.Put(packageDir, packages...)
	n.newPod("")
	return n
}

// newPod takes more keys of the driver's section.
func (n *driverNode) newPod(keys string, image ...testnode.File) {
	n.t.Helper()
	n.pod = n.PreparePod(rendered(n.t, node.Driver, "driver: {version: "+desired+", "+keys+"}"), testnode.Images{"payload": image})
}

func (n *driverNode) pass(state node.StepState, phrases ...string) {
	n.t.Helper()
	pass(n.t, n.Node, n.pod, node.Driver, state, phrases...)
}

func (n *driverNode) ran(installers ...string) {
	n.t.Helper()
	testtool.Equal(n.t, "installers", n.Calls("driver", "firmware"), installers)
}

func (n *driverNode) retry() { n.pod.Exec("/setup/npu-setup", "retry", "driver") }

// byHand runs an installer as an administrator would.
func (n *driverNode) byHand(installer testnode.File, args ...string) {
	n.t.Helper()
	n.Program("/root/"+installer.Name, installer.Data)
	if output, exit := n.Run(append([]string{"/root/" + installer.Name}, args...)...); exit != 0 && exit != 2 {
		n.t.Fatalf("%s exited with %d: %s", installer.Name, exit, output)
	}
}

func (n *driverNode) approve(version string) { n.pod.Annotate(node.AnnotationApprovedDriver, version) }

func TestAFreshNodeGetsTheAccountThenDriverThenFirmwareAndAsksForAReboot(t *testing.T) {
	n := startDriver(t, "",
		testnode.Package{Version: older}.Zip(), testnode.Package{Version: desired, Chip: "910"}.Zip(),
		testnode.Package{Version: desired, Arch: "riscv64"}.Zip(), testnode.File{Name: "broken.zip"}, withFirmware.Zip())
	files := snapshot(t, n.Node)
	output, _ := n.pod.Once("--dry-run")
	testtool.Contains(t, output, "--full --quiet --install-for-all", "firmware_7.8.0.run --full")
	testtool.Equal(t, "files after a dry run", snapshot(t, n.Node), files)

	n.pass(node.StepRebootRequired, "reboot the node")
	testtool.Equal(t, "commands", n.Calls(""), []string{
		"systemd-run " + jobUnit, "groupadd HwHiAiUser", "useradd HwHiAiUser", installsDriver, installsFirmware,
	})
	staysPut(t, n.Node, n.pod, node.Driver, node.StepRebootRequired)
	n.NewBoot()
	n.pass(node.StepReady)
	testtool.Equal(t, "the recorded version", n.Step(node.Driver).Installed, desired)
	testtool.Contains(t, n.Read("/var/log/mindx-dl/driver/driver.log"), "Ready: driver 25.3.RC1 works")
}

func TestADriverThatTakesEffectAtOnceIsReady(t *testing.T) {
	n := startDriver(t, "", testnode.Package{Version: "25.3.rc1", Chip: "910B"}.Installers()...)
	n.pass(node.StepReady)
}

func TestADriverThatAsksForARebootIsNotReady(t *testing.T) {
	n := startDriver(t, "", testnode.Package{Version: desired, Reboot: true}.Zip())
	n.pass(node.StepRebootRequired)
}

func TestTheNextInstallerRunsAfterOneThatExitsWithTwo(t *testing.T) {
	for installed, want := range map[string][]string{
		"":    {installsDriver, installsFirmware},
		older: {"firmware 7.8.0 --upgrade --quiet", "driver 25.3.RC1 --upgrade --quiet"},
	} {
		t.Run("over "+cmp.Or(installed, "none"), func(t *testing.T) {
			n := startDriver(t, installed, testnode.Package{Version: desired, Firmware: "7.8.0", Reboot: true}.Zip())
			n.approve(desired)
			n.pass(node.StepRebootRequired)
			n.ran(want...)
			testtool.Equal(t, "whether a first install is recorded", n.Step(node.Driver).FirstInstall != "", installed == "")
			n.NewBoot()
			n.pass(node.StepReady)
		})
	}
}

func TestADamagedArchiveIsAFailureThoughItExitsWithTwo(t *testing.T) {
	n := startDriver(t, older, testnode.Package{Version: desired, Firmware: "7.8.0", DamagedFirmware: true}.Zip())
	n.approve(desired)
	n.pass(node.StepFailed, "Error in SHA256 checksums")
	n.ran("firmware 7.8.0 --upgrade --quiet")
}

func TestAnInstalledDriverIsLeftAlone(t *testing.T) {
	for name, c := range map[string]struct {
		installed, approved string
		harm                func(*driverNode)
		state               node.StepState
		message             string
	}{
		"the same version":                 {installed: "25.3.rc1", approved: desired, state: node.StepReady},
		"another version":                  {installed: older, state: node.StepUpgradePending, message: "approve 25.3.RC1"},
		"an approval for another version":  {installed: older, approved: "25.3", state: node.StepUpgradePending},
		"npu-smi failing":                  {desired, "", func(n *driverNode) { n.BreakSMI() }, node.StepUnhealthy, "-8005"},
		"npu-smi failing, another version": {older, "", func(n *driverNode) { n.BreakSMI() }, node.StepUnhealthy, "left alone"},
		"no devices":                       {desired, "", func(n *driverNode) { n.Delete("/dev/davinci0") }, node.StepUnhealthy, "/dev/davinci"},
		"no library": {
			desired, "", func(n *driverNode) { n.Delete("/usr/local/Ascend/driver/lib64") }, node.StepUnhealthy, "libdcmi.so",
		},
		"someone's unfinished install": {
			"", "", func(n *driverNode) {
				n.File("/etc/ascend_install.info", "Driver_Install_Path_Param=/usr/local/Ascend\n")
			}, node.StepUnhealthy, "did not finish",
		},
		"a loaded driver without a record": {
			"", "", func(n *driverNode) { n.File("/dev/davinci_manager", "") }, node.StepUnhealthy, "of unknown version",
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := startDriver(t, c.installed, withFirmware.Zip())
			if c.harm != nil {
				c.harm(n)
			}
			n.approve(c.approved)
			n.pass(c.state, c.message)
			staysPut(t, n.Node, n.pod, node.Driver, c.state)
			step := n.Step(node.Driver)
			testtool.Equal(t, "the recorded versions", []string{step.Installed, step.Version}, []string{c.installed, desired})
			testtool.Equal(t, "commands", n.Calls(""), nil)
		})
	}
}

func TestAnApprovedUpgradeNamesTheHoldersAndRunsFirmwareFirstWhenIdle(t *testing.T) {
	n := startDriver(t, older, withFirmware.Zip())
	job, monitor := n.Hold("python"), n.Hold("npu-exporter")
	n.pod.Start()
	n.Eventually("the probe", n.pod.Ready)

	n.approve("25.3.rc1\n")
	testtool.Contains(t, n.Await(node.Driver, node.StepWaiting).Message, "python (pid", "npu-exporter (pid")
	n.Eventually("the probe to fail", func() bool { return !n.pod.Ready() })
	n.ran()
	job()
	monitor()
	n.Await(node.Driver, node.StepRebootRequired)
	n.ran("firmware 7.8.0 --upgrade --quiet", "driver 25.3.RC1 --upgrade --quiet")
}

func TestAFailedUpgradeIsRepeatedOnlyAfterANewApproval(t *testing.T) {
	n := startDriver(t, older, testnode.Package{Version: desired, Fails: true}.Zip())
	n.approve(desired)
	n.pass(node.StepFailed, "dkms install failed")
	n.Put(packageDir, driverOnly.Zip())
	staysPut(t, n.Node, n.pod, node.Driver, node.StepFailed)
	n.approve("")
	n.pass(node.StepUpgradePending)
	n.approve(desired)
	n.pass(node.StepReady)
}

func TestAFailedInstallIsRepeatedOnlyOnRequest(t *testing.T) {
	n := startDriver(t, "", testnode.Package{Version: desired, Fails: true}.Zip())
	n.pass(node.StepFailed, "npu-setup retry driver")
	n.Put(packageDir, driverOnly.Zip())
	staysPut(t, n.Node, n.pod, node.Driver, node.StepFailed)
	n.retry()
	n.pass(node.StepReady)
}

func TestFirmwareThatFailsAfterAFreshDriverIsLeftToTheAdministrator(t *testing.T) {
	installers := withFirmware.Installers()
	installers[1].Data = testnode.Package{Fails: true}.Installers()[0].Data
	n := startDriver(t, "", installers...)
	n.pass(node.StepFailed, "but not its firmware", installers[1].Name+" by hand")
	n.pass(node.StepFailed)
	n.byHand(withFirmware.Installers()[1], "--full", "--quiet")
	n.NewBoot()
	calls := n.Calls("")
	n.retry()
	n.pass(node.StepReady)
	testtool.Equal(t, "commands", n.Calls(""), calls)
}

// midInstall starts the pod, and returns when the driver's installer is half done.
func (n *driverNode) midInstall() (resume func()) {
	n.t.Helper()
	resume = n.PauseInstaller()
	n.pod.Start()
	n.Eventually("the installer", func() bool { return n.Read(installRecord) != "" })
	return resume
}

func TestAPodReplacedInTheMiddleOfAnInstallDoesNotStopIt(t *testing.T) {
	n := startDriver(t, "", withFirmware.Zip())
	resume := n.midInstall()
	n.pod.Delete()
	n.newPod("")
	n.pod.Start()
	testtool.Equal(t, "ready", n.pod.Ready(), false)
	testtool.Equal(t, "the state", n.Step(node.Driver).State, node.StepInProgress)
	resume()
	n.Eventually("the new pod's report", func() bool { return strings.Contains(n.pod.Log("npu-driver"), "RebootRequired") })
	n.ran(installsDriver, installsFirmware)
}

func TestFirmwareIsNotFlashedUnderAJobThatTookTheNewDriver(t *testing.T) {
	for holder, c := range map[string]struct {
		state   node.StepState
		message string
		ran     []string
	}{
		"python":        {node.StepFailed, "but not its firmware: a job holds a device: python (pid", []string{installsDriver}},
		"device-plugin": {node.StepRebootRequired, "", []string{installsDriver, installsFirmware}},
	} {
		t.Run(holder, func(t *testing.T) {
			n := startDriver(t, "", withFirmware.Zip())
			resume := n.midInstall()
			n.File("/dev/davinci_manager", "")
			n.Hold(holder)
			resume()
			n.pass(c.state, c.message)
			n.ran(c.ran...)
		})
	}
}

func TestADriverThatArrivesWhileTheHostIsBeingPreparedIsLeftAlone(t *testing.T) {
	n := startDriver(t, "", withFirmware.Zip())
	// A pipe holds the pass where it looks the account up, after it has found no driver.
	testtool.Must(t, syscall.Mkfifo(n.Path("/etc/group"), 0o644))
	n.pod.Start()
	var pipe *os.File
	n.Eventually("the pass", func() bool {
		pipe, _ = os.OpenFile(n.Path("/etc/group"), os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return pipe != nil
	})
	n.Delete("/etc/group")
	n.InstallDriver(older)
	_, err := pipe.WriteString(n.Read("/etc/group"))
	testtool.Must(t, errors.Join(err, pipe.Close()))
	n.pass(node.StepUpgradePending)
	n.ran()
}

func TestAnInstallThatIsCutShortIsFinished(t *testing.T) {
	t.Run("by the service manager, with no pod", func(t *testing.T) {
		n := startDriver(t, "", driverOnly.Zip())
		resume := n.midInstall()
		n.pod.Delete()
		n.CrashUnit(jobUnit)
		n.Eventually("the new job to wait for the old installer", func() bool {
			return strings.Contains(n.Read("/var/log/units/"+jobUnit), "wait for an earlier run")
		})
		n.ran(installsDriver)
		resume()
		n.Await(node.Driver, node.StepReady)
		n.ran(installsDriver, installsDriver)
	})
	t.Run("by the next pod, after the unit was stopped", func(t *testing.T) {
		n := startDriver(t, "", driverOnly.Zip())
		resume := n.midInstall()
		n.pod.Delete()
		n.StopUnit(jobUnit)
		resume()
		n.NewBoot()
		n.newPod("")
		n.pass(node.StepReady)
		n.ran(installsDriver, installsDriver)
	})
	t.Run("but not for ever", func(t *testing.T) {
		n := startDriver(t, "", driverOnly.Zip())
		resume := n.midInstall()
		for start := range 3 {
			n.Eventually("the installer", func() bool { return len(n.Calls("driver")) > start })
			n.StopUnit(jobUnit)
		}
		testtool.Contains(t, n.Await(node.Driver, node.StepFailed).Message, "cut short again and again")
		resume()
		n.retry()
		n.pod.Delete()
		n.newPod("")
		n.pass(node.StepReady)
	})
}

// undoesInstall makes a node new again.
var undoesInstall = deletes("/usr/local/Ascend", installRecord, "/dev/davinci_manager", "/etc/passwd", "/etc/group", hostrecord.Path)

func TestAKillAtAnyStepOfADriverInstallConverges(t *testing.T) {
	n := startDriver(t, "", withFirmware.Zip())
	interruptAtEachLine(t, n.Node, n.pod, n.KillAtLine, 10, func() {
		n.pass(node.StepRebootRequired)
		testtool.Contains(t, n.Read("/usr/local/Ascend/firmware/version.info"), "7.8.0")
		n.NewBoot()
		n.pass(node.StepReady)
		undoesInstall(n)
	})
}

func TestMissingPrerequisitesAreNamedOrInstalled(t *testing.T) {
	for manager, c := range map[string]struct{ headers, before string }{
		"apt-get": {"linux-headers-5.10.0-test", "apt-get update;"},
		"dnf":     {"kernel-devel-5.10.0-test", ""},
	} {
		t.Run(manager, func(t *testing.T) {
			n := startDriver(t, "", driverOnly.Zip())
			testtool.Must(t, os.Rename(n.Path("/usr/bin/apt-get"), n.Path("/usr/bin/"+manager)))
			n.Delete("/usr/bin/gcc")
			n.Delete("/lib/modules")
			n.newPod("source: local")
			n.pass(node.StepWaiting, "needs gcc, "+c.headers)
			testtool.Equal(t, "commands", n.Calls(""), nil)
			n.newPod("source: auto")
			n.pass(node.StepReady)
			testtool.Equal(t, "commands", strings.Join(n.Calls(manager), ";"), c.before+manager+" install gcc "+c.headers)
		})
	}
}

// serve offers a package over HTTPS on the node, and returns its URL.
func (n *driverNode) serve(file testnode.File) (url string, trust func()) {
	n.Put("/srv", file)
	url, certificate := n.Serve("/srv")
	return url + "/" + file.Name, func() { n.File("/etc/ssl/certs/ca-certificates.crt", certificate) }
}

func listed(url, sha256 string) string {
	return fmt.Sprintf("packages: [{chip: 910B, arch: %s, url: %q, sha256: %q}]", runtime.GOARCH, url, sha256)
}

func TestADownloadNeedsATrustedServerTheRightChecksumAndPermission(t *testing.T) {
	n := startDriver(t, "")
	zip := driverOnly.Zip()
	url, trust := n.serve(zip)
	url += "?token=secret"

	n.newPod(listed(url, zip.SHA256()))
	n.pass(node.StepFailed, "certificate signed by unknown authority")
	trust()
	n.newPod("source: local, " + listed(url, zip.SHA256()))
	n.pass(node.StepWaiting, "nothing is downloaded")
	testtool.Equal(t, "requests", n.Calls("GET"), nil)

	n.newPod(listed(url, strings.Repeat("a", 64)))
	n.pass(node.StepFailed, "has SHA-256 "+zip.SHA256())
	staysPut(t, n.Node, n.pod, node.Driver, node.StepFailed)
	n.ran()

	n.newPod(listed(url, zip.SHA256()))
	n.pass(node.StepReady)
	if strings.Contains(n.Read("/var/log/mindx-dl/driver/driver.log"), "secret") {
		t.Error("the log has the URL's query")
	}
}

func TestADownloadOfAnotherVersionIsNotInstalled(t *testing.T) {
	n := startDriver(t, "")
	zip := testnode.Package{Version: older}.Zip()
	url, trust := n.serve(zip)
	trust()
	n.newPod(listed(url, zip.SHA256()))
	n.pass(node.StepFailed, "does not hold Ascend-hdk-910b-npu-driver_25.3.RC1", "name a package that does")
	n.ran()
	kept, _ := filepath.Glob(n.Path(hostrecord.Dir + "/packages/*"))
	testtool.Equal(t, "the downloads that are kept", kept, nil)
	url, _ = n.serve(driverOnly.Zip())
	n.newPod(listed(url, driverOnly.Zip().SHA256()))
	n.pass(node.StepReady)
}

func TestTheImagesCatalogueIsUsedForThisChipAndVersion(t *testing.T) {
	n := startDriver(t, "")
	url, trust := n.serve(driverOnly.Zip())
	trust()
	catalogue := func(version string, urls ...string) testnode.File {
		return testnode.File{
			Name: "/home/npu-driver-files/NPU/" + version + "/config.json", Data: []byte(`{"urls": ["` + strings.Join(urls, `", "`) + `"]}`),
		}
	}
	n.newPod("", catalogue(older, strings.ReplaceAll(url, desired, older)), catalogue(desired, strings.ReplaceAll(url, "910b", "310p"), url))
	n.pass(node.StepReady)
	testtool.Equal(t, "requests", n.Calls("GET"), []string{"GET /" + driverOnly.Zip().Name})
}

func TestTheSourcePackagesDownloadsOnlyWhatIsListed(t *testing.T) {
	n := startDriver(t, "")
	url, trust := n.serve(driverOnly.Zip())
	trust()
	catalogue := testnode.File{Name: "/home/NPU/" + desired + "/config.json", Data: []byte(`["` + url + `"]`)}
	once := func(keys string) string {
		n.newPod(keys, catalogue)
		output, _ := n.pod.Once("--source=packages")
		return output
	}
	testtool.Contains(t, once(""), "name it in driver.packages")
	n.Delete("/usr/bin/gcc")
	testtool.Contains(t, once(listed(url, "")), "needs gcc; install them on the host, as driver.source is packages")
	testtool.Equal(t, "downloads and commands", n.Calls(""), nil)
	n.Program("/usr/bin/gcc", nil)
	testtool.Contains(t, once(listed(url, "")), "Ready: driver")
}

func TestAPackageInTheImageIsInstalledWhereThePolicySays(t *testing.T) {
	n := startDriver(t, "")
	n.pass(node.StepWaiting, "found no Ascend-hdk-910b-npu-driver_25.3.RC1_linux-", packageDir)
	n.pod = n.PreparePod(rendered(t, node.Driver, "driver: {version: "+desired+"}\nhost: {driverPath: /data/Ascend/driver}"),
		testnode.Images{"payload": {driverOnly.Zip()}})
	n.pass(node.StepReady)
	n.ran(installsDriver + " --install-path=/data/Ascend")
}

func TestRemovalLeavesTheDriverUnlessAskedAndIdle(t *testing.T) {
	n := startDriver(t, "", driverOnly.Zip())
	n.pass(node.StepReady)
	testtool.Contains(t, remove(t, n.Node, 0), "leaves driver 25.3.RC1", "useradd")
	release := n.Hold("python")
	testtool.Contains(t, remove(t, n.Node, 1, "--driver"), "python (pid")
	testtool.Equal(t, "uninstallers", n.Calls("uninstall"), nil)
	release()
	testtool.Contains(t, remove(t, n.Node, 0, "--driver"), "reboot the node")
	remove(t, n.Node, 0, "--driver")
	testtool.Equal(t, "uninstallers", n.Calls("uninstall"), []string{"uninstall /usr/local/Ascend/driver/script/uninstall.sh --quiet"})
}

func TestAStagingDirectoryThatIsLinkedToTheUsersOwnLosesNothing(t *testing.T) {
	n := startDriver(t, "", driverOnly.Installers()...)
	n.File(packageDir+"/notes.txt", "mine").Symlink(hostrecord.Dir+"/packages", packageDir)
	n.pass(node.StepReady)
	remove(t, n.Node, 0)
	left, _ := filepath.Glob(n.Path(packageDir + "/*"))
	own := n.Path(packageDir) + "/"
	testtool.Equal(t, "the user's directory", left, []string{own + driverOnly.Installers()[0].Name, own + "notes.txt"})
}
