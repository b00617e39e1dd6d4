package main

import (
	"os"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/driverinfo"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testnode/wire"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const versionFile = "/usr/local/Ascend/driver/version.info"

// adviceCase is a host, the outcome that it gets, and what a user does who follows that outcome's advice.
type adviceCase struct {
	prepare func(*driverNode)
	state   node.StepState
	advice  string
	follow  func(*driverNode)
}

// endsReady runs each case on a node with that driver, if any. No installer may run before the advice is followed.
func endsReady(t *testing.T, installed string, cases map[string]adviceCase) {
	t.Helper()
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			n := startDriver(t, installed, driverOnly.Zip())
			c.prepare(n)
			n.pass(c.state, c.advice)
			n.ran()
			if c.state != node.StepReady {
				c.follow(n)
				n.pass(node.StepReady)
			}
			// The agent reports what this returns.
			info, _ := driverinfo.Read(n.Root, "")
			testtool.Equal(t, "the version that the agent reads", info.Version, desired)
		})
	}
}

func writes(path, text string) func(*driverNode) { return func(n *driverNode) { n.File(path, text) } }

func deletes(paths ...string) func(*driverNode) {
	return func(n *driverNode) {
		for _, path := range paths {
			n.Delete(path)
		}
	}
}

func installsByHand(n *driverNode) {
	n.AddAccount()
	n.byHand(driverOnly.Installers()[0], "--full", "--quiet")
}

func spoilsRecord(n *driverNode) {
	n.Delete(installRecord)
	n.File(installRecord+"/a-directory", "")
}

func TestADriverThatWasInstalledByHandIsReadyOrItsAdviceMakesItSo(t *testing.T) {
	const stockPath = "Driver_Install_Path_Param=/usr/local/Ascend\n"
	ready := func(prepare func(*driverNode)) adviceCase { return adviceCase{prepare: prepare, state: node.StepReady} }
	endsReady(t, desired, map[string]adviceCase{
		"no status line":       ready(writes(installRecord, "UserName=HwHiAiUser\nDriver_Install_Type=full\n"+stockPath)),
		"an unknown status":    ready(writes(installRecord, stockPath+"Driver_Install_Status=installing\n")),
		"only the firmware":    ready(writes(installRecord, "Firmware_Install_Path_Param=/usr/local/Ascend\n")),
		"a record of zeros":    ready(writes(installRecord, strings.Repeat("\x00", 200))),
		"a path that is gone":  ready(writes(installRecord, "Driver_Install_Path_Param=/opt/gone\nDriver_Install_Status=complete\n")),
		"no record":            ready(deletes(installRecord)),
		"an unreadable record": ready(spoilsRecord),
		"no record, and another directory": ready(func(n *driverNode) {
			testtool.Must(n.t, os.Rename(n.Path("/usr/local/Ascend"), n.Path("/data")))
			n.Delete(installRecord)
			n.File(driverinfo.LibraryList, "/data/driver/lib64/driver\n")
		}),
		"libraries in the site's own list": ready(func(n *driverNode) {
			testtool.Must(n.t, os.Rename(n.Path(driverinfo.LibraryList), n.Path("/etc/ld.so.conf.d/site.conf")))
		}),
		"no version": {deletes(versionFile), node.StepUpgradePending, "install it again by hand", installsByHand},
		"no library": {deletes("/usr/local/Ascend/driver/lib64"), node.StepUnhealthy, "install it again by hand", installsByHand},
		"only the record is left": {
			deletes("/usr/local/Ascend", "/dev/davinci_manager"), node.StepUnhealthy,
			"delete " + installRecord + " to have it installed", deletes(installRecord),
		},
		"another version, and a path that is gone": {
			func(n *driverNode) {
				n.InstallDriver(older)
				n.File(installRecord, "Driver_Install_Path_Param=/opt/gone\n")
			}, node.StepUpgradePending, "approve " + desired, func(n *driverNode) { n.approve(desired) },
		},
		"an approved upgrade, and an unreadable record": {
			func(n *driverNode) {
				n.InstallDriver(older)
				spoilsRecord(n)
				n.approve(desired)
			}, node.StepWaiting, "repair or delete that file", deletes(installRecord),
		},
	})
}

func TestEachRefusalOfAFirstInstallEndsWhenItsAdviceIsFollowed(t *testing.T) {
	zip := driverOnly.Zip()
	putsPackage := func(n *driverNode) { n.Put(packageDir, zip) }
	const user = "HwHiAiUser:x:7:7::/home/HwHiAiUser:/bin/bash\n"
	endsReady(t, "", map[string]adviceCase{
		"no cards": {deletes("/sys"), node.StepWaiting, "fit or pass through the cards", func(n *driverNode) { n.Cards(node.Chip910B, 1) }},
		"a chip with no package": {
			func(n *driverNode) {
				n.Delete("/sys")
				n.Cards(node.Chip310B, 1)
			}, node.StepUnsupported, "install driver " + desired + " by hand", installsByHand,
		},
		"no systemd": {deletes("/run/systemd/system"), node.StepUnsupported, "install driver " + desired + " by hand", installsByHand},
		"no package, and no downloads": {
			func(n *driverNode) {
				n.Delete(packageDir)
				n.newPod("source: local")
			}, node.StepWaiting, "put it there", putsPackage,
		},
		"a package with another checksum": {
			func(n *driverNode) { n.newPod(listed("https://mirror.invalid/"+zip.Name, strings.Repeat("a", 64))) },
			node.StepFailed, "but the policy says " + strings.Repeat("a", 64) + "; replace the file, or correct its sha256",
			func(n *driverNode) { n.newPod(listed("https://mirror.invalid/"+zip.Name, zip.SHA256())) },
		},
		"a package that others may write": {
			func(n *driverNode) { testtool.Must(n.t, os.Chmod(n.Path(packageDir), 0o777)) }, node.StepWaiting, "chmod go-w",
			func(n *driverNode) { testtool.Must(n.t, os.Chmod(n.Path(packageDir), 0o755)) },
		},
		"a package of another user": {
			func(n *driverNode) { testtool.Must(n.t, os.Chown(n.Path(packageDir), 1000, 1000)) },
			node.StepWaiting, "driver_pkg belongs to user 1000",
			func(n *driverNode) { testtool.Must(n.t, os.Chown(n.Path(packageDir), 0, 0)) },
		},
		"another release's firmware beside the driver": {
			func(n *driverNode) {
				n.Delete(packageDir)
				n.Put(packageDir, append(driverOnly.Installers(), testnode.Package{Version: older, Firmware: "7.5.0"}.Installers()...)...)
			}, node.StepWaiting, "give each release a directory",
			func(n *driverNode) {
				n.Delete(packageDir + "/" + driverOnly.Installers()[0].Name)
				n.Put(packageDir+"/new", driverOnly.Installers()...)
			},
		},
		"no tool and no package manager": {
			deletes("/usr/bin/rev", "/usr/bin/apt-get"), node.StepWaiting, "needs util-linux; install them on the host",
			func(n *driverNode) { n.Program("/usr/bin/rev", nil) },
		},
		"an account of a directory service": {
			writes(wire.Directory+"/passwd", user), node.StepWaiting, "getent passwd HwHiAiUser >> /etc/passwd",
			func(n *driverNode) {
				line, _ := n.Run("/usr/bin/getent", "passwd", "HwHiAiUser")
				n.File("/etc/passwd", line)
			},
		},
	})
}

func TestEveryToolThatTheInstallerLooksForIsInstalled(t *testing.T) {
	n := startDriver(t, "", driverOnly.Zip())
	for tool := range strings.FieldsSeq("lspci ifconfig which update-rc.d chattr lsattr ps rev udevadm") {
		n.Delete("/usr/bin/" + tool)
	}
	n.pass(node.StepReady)
	testtool.Equal(t, "installs", n.Calls("apt-get install"),
		[]string{"apt-get install pciutils net-tools debianutils init-system-helpers e2fsprogs procps util-linux udev"})
}

func TestAnAccountWithNoShellIsNamedWhenTheInstallerFails(t *testing.T) {
	n := startDriver(t, "", driverOnly.Zip())
	n.AddAccount()
	n.File("/etc/passwd", strings.Replace(n.Read("/etc/passwd"), "/bin/bash", "/usr/sbin/nologin", 1))
	n.pass(node.StepFailed, "usermod --shell /bin/bash HwHiAiUser", "npu-setup retry driver")
	n.Run("/usr/bin/usermod", "--shell", "/bin/bash", "HwHiAiUser")
	n.retry()
	n.pass(node.StepReady)
}

func TestWithNoStatusLineOnlyOurOwnRecordSaysThatAnUpgradeIsUnfinished(t *testing.T) {
	n := startDriver(t, older, testnode.Package{Version: desired, Fails: true}.Zip())
	n.File(installRecord, "Driver_Install_Path_Param=/usr/local/Ascend\n")
	failAndWithdraw := func() {
		n.approve(desired)
		n.pass(node.StepFailed)
		n.approve("")
	}
	failAndWithdraw()
	n.pass(node.StepUpgradePending)

	n.Put(packageDir, testnode.Package{Version: desired, FailsLate: true}.Zip())
	failAndWithdraw()
	n.pass(node.StepUnhealthy, "did not finish; approve it again", "add the line Driver_Install_Status=complete")
	n.Put(packageDir, testnode.Package{Version: desired, NoStatus: true}.Zip())
	n.approve(desired)
	n.pass(node.StepReady)
	staysPut(t, n.Node, n.pod, node.Driver, node.StepReady)
}

func TestAFirstInstallWhoseDriverIsFinishedByHandStillGetsItsFirmware(t *testing.T) {
	n := startDriver(t, "", testnode.Package{Version: desired, Firmware: "7.8.0", FailsLate: true}.Zip())
	n.pass(node.StepFailed)
	n.File(installRecord, n.Read(installRecord)+"Driver_Install_Status=complete\n")
	n.pass(node.StepRebootRequired)
	n.ran(installsDriver, installsFirmware)
}

func TestEachRefusalOfTheDriversRemovalEndsWhenItsAdviceIsFollowed(t *testing.T) {
	n := startDriver(t, desired)
	n.Delete(installRecord)
	_, line, _ := strings.Cut(remove(t, n.Node, 1, "--driver"), "give it the line ")
	n.File(installRecord, line)
	n.Delete("/usr/local/Ascend/driver/script")
	testtool.Contains(t, remove(t, n.Node, 1, "--driver"), "with its package's --uninstall")
	n.byHand(driverOnly.Installers()[0], "--uninstall")
	remove(t, n.Node, 0, "--driver")
}

func TestADownloadThatHoldsNoInstallerIsDroppedAndFetchedAgain(t *testing.T) {
	for _, good := range []testnode.File{driverOnly.Zip(), driverOnly.Installers()[0]} {
		t.Run(good.Name, func(t *testing.T) {
			n := startDriver(t, "")
			url, trust := n.serve(testnode.File{Name: good.Name, Data: []byte("<html>Please sign in</html>")})
			trust()
			n.newPod(listed(url, ""))
			n.pass(node.StepFailed, "perhaps an error page; check that the node gets the package")
			n.Put("/srv", good)
			n.pass(node.StepReady)
		})
	}
}

func TestEachRefusalOfMindIOEndsWhenItsAdviceIsFollowed(t *testing.T) {
	t.Parallel()
	const offline = "/opt/openFuyao/mindio"
	n, wanted := testnode.Start(t), wheel("acp", "7.3.0", testnode.Machine())
	pod := n.PreparePod(rendered(t, node.MindIOACP, ""), nil)
	pass(t, n, pod, node.MindIOACP, node.StepWaiting, offline+"; put one in either")
	n.Put(offline, wanted, testnode.File{Name: "cut.zip"})
	pass(t, n, pod, node.MindIOACP, node.StepFailed, "cut.zip", "replace or delete it")
	n.Delete(offline + "/cut.zip")
	makeWritable := n.ReadOnly("/opt")
	pass(t, n, pod, node.MindIOACP, node.StepUnsupported, "make it writable")
	makeWritable()
	n.File("/opt/acp-whl-package/"+wanted.Name+"/unpacked", "")
	pass(t, n, pod, node.MindIOACP, node.StepFailed, "move it away")
	n.Delete("/opt/acp-whl-package/" + wanted.Name)
	pass(t, n, pod, node.MindIOACP, node.StepReady)
}
