package survey

import (
	"os"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/ociruntime"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/host/crisocket"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/test/rig/hosttree"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const (
	driverRun = "Ascend-hdk-910b-npu-driver_25.3.rc1_linux-aarch64.run"
	driverZip = "Ascend-hdk-910b-npu_25.3.rc1_linux-aarch64.zip"
	bundle    = "/run/containerd/io.containerd.runtime.v2.task/k8s.io/4f1c"
	scripts   = "/usr/local/Ascend/driver/script/"
)

// A trial is a host, and what one check must make of it.
type trial struct {
	id      string
	verdict Verdict
	seen    string
	host    func(*fixture)
}

func file(name, text string) testnode.File { return testnode.File{Name: name, Data: []byte(text)} }

// installerPod runs a command of npu-setup in a pod that has those files from its image.
func installerPod(command string, files ...testnode.File) func(*fixture) {
	return func(f *fixture) {
		f.put(f.start(process{pid: 20, command: "/setup/npu-setup " + command + " --payload=/setup/payload"})+"/setup/payload", files...)
	}
}

// vendorPod runs a program in a pod that has those files.
func vendorPod(p process, files ...testnode.File) func(*fixture) {
	return func(f *fixture) {
		p.pid, p.inPod = 21, true
		root := f.start(p)
		for _, file := range files {
			f.File(root+file.Name, string(file.Data))
			testtool.Must(f.t, os.Chmod(f.Path(root+file.Name), 0o755))
		}
	}
}

func downloads(files ...testnode.File) func(*fixture) {
	return func(f *fixture) { f.put("/downloads", files...) }
}

func imageTrials() []trial {
	archive := testnode.RuntimeArchive("7.3.0")
	catalogue := func(name string) testnode.File {
		return file("NPU/25.3.RC1/config.json", `{"url": "https:\/\/ann:`+secret+`@mirror.example/`+secret+`/`+name+`?key=`+secret+`"}`)
	}
	wheel := file("mindio_acp-7.2rc1-py3-none-linux_"+testnode.Machine()+".whl", "")
	plugin := process{command: "/usr/local/bin/device-plugin", env: "LD_LIBRARY_PATH=/lib:/driver"}
	clusterd := process{command: "clusterd", uid: 9000}
	scheduler := process{command: "/vc-scheduler --scheduler-conf=/etc/conf --plugins-dir=plugins", uid: 9000}
	conf := file("/etc/conf", "tiers:\n- plugins:\n  - name: volcano-npu_v7.3.1_linux-aarch64\n")
	return []trial{
		{"runtime-image", Confirmed, archive.Name, installerPod("runtime", archive)},
		{"runtime-image", Confirmed, "ascend-docker-hook", installerPod("runtime", testnode.RuntimeFiles("7.3.0")...)},
		{"runtime-image", Refuted, "no ascend-docker-cli", installerPod("runtime", file("base.list", ""))},
		{"runtime-image", NotSettled, "cannot be seen", func(f *fixture) {
			installerPod("runtime")(f)
			testtool.Must(f.t, os.RemoveAll(f.Path("/proc/20/root")))
		}},
		{"runtime-archive", Confirmed, archive.Name, installerPod("runtime", archive)},
		{"runtime-archive", Refuted, "no usable skip", downloads(file(archive.Name, "#!/bin/sh\n"+secret))},
		{"driver-catalogue", Confirmed, "25.3.RC1; 1 package, such as " + driverZip, installerPod("driver", catalogue(driverZip))},
		{"driver-catalogue", Refuted, "no https URL", installerPod("driver", catalogue(secret+".zip"))},
		{"driver-catalogue", Refuted, "has no NPU/VERSION", installerPod("driver")},
		{"mindio-wheels", Confirmed, wheel.Name, installerPod("mindio acp --version=v7.2.RC1", wheel)},
		{"mindio-wheels", Refuted, "no acp 7.3.0 wheel", installerPod("mindio acp --version=7.3.0", wheel)},
		{"mindio-wheels", Refuted, "no ttp wheel", installerPod("mindio tft", wheel)},
		{"library-path", Confirmed, "in /driver", vendorPod(plugin, file("/driver/libdcmi.so", ""))},
		{"library-path", Refuted, "device-plugin", vendorPod(plugin, file("/elsewhere/libdcmi.so", ""))},
		{"image-shell", Confirmed, "noded", vendorPod(process{command: "noded"}, file("/bin/sh", ""), file("/usr/bin/sleep", ""))},
		{"image-shell", Refuted, "noded", vendorPod(process{command: "noded"}, file("/bin/sh", ""))},
		{"image-shell", NotSettled, "neither", vendorPod(process{command: "noded", uid: 1000})},
		{"image-chown", Confirmed, "clusterd", vendorPod(clusterd, file("/bin/chown", ""))},
		{"image-chown", Refuted, "clusterd", vendorPod(clusterd)},
		{"plugin-name", Confirmed, "v7.3.1", vendorPod(scheduler, conf, file("/plugins/volcano-npu_v7.3.1_linux-aarch64.so", ""))},
		{"plugin-name", Refuted, "[volcano-npu.so]", vendorPod(scheduler, conf, file("/plugins/volcano-npu.so", ""))},
	}
}

func packageTrials() []trial {
	const help = "#!/bin/sh\n  --help | -h\n  --quiet\n  --full\n  --upgrade\n  --install-path=<path>\n"
	return []trial{
		{"zip-names", Confirmed, driverRun, downloads(testnode.Zip(driverZip, file("sub/"+driverRun, "")))},
		{"zip-names", Refuted, "has driver.run", downloads(testnode.Zip(driverZip, file("driver.run", "")))},
		{"zip-names", NotSettled, "cannot be read", downloads(file(driverZip, "<html>"))},
		{"zip-names", Confirmed, driverRun, func(f *fixture) {
			f.start(process{pid: 20, command: "npu-setup driver --payload=/none", env: "HOST_DRIVER_SOURCE_PATH=/tmp/driver_pkg"})
			f.put("/tmp/driver_pkg", testnode.Zip(driverZip, file(driverRun, "")))
		}},
		{"installer-flags", Confirmed, driverRun, downloads(testnode.Zip(driverZip, file("./"+driverRun, help+"  --install-for-all\n")))},
		{"installer-flags", Confirmed, "firmware", downloads(file("Ascend-hdk-910b-npu-firmware_7.8.0.run", help))},
		{"installer-flags", Refuted, "lacks --install-for-all", downloads(file(driverRun, help))},
		{"installer-flags", NotSettled, "does not start with its help", downloads(file(driverRun, "\x7fELF"))},
	}
}

// onServer changes a working server.
func onServer(change func(*fixture)) func(*fixture) {
	return func(f *fixture) {
		f.server()
		change(f)
	}
}

func server(f *fixture) { f.server() }

func driverTrials() []trial {
	installed := func(f *fixture, changes ...string) {
		f.record(catalog.Driver, node.StepReady, hostrecord.Step{Changes: changes})
	}
	firmwareAfter := func(driversWords string, rejected *hostrecord.Rejection) func(*fixture) {
		return func(f *fixture) {
			entry := hostrecord.Step{Rejected: rejected}
			if rejected == nil {
				entry.Changes = []string{"ran Ascend-hdk-910b-npu-firmware_7.8.0.run"}
			}
			f.record(catalog.Driver, node.StepRebootRequired, entry)
			f.answers["journalctl --unit=npu-setup-driver --output=cat --lines=5000 --no-pager"] = secret +
				"\n[Driver] [INFO]Driver package installed successfully! " + driversWords + "\nThe firmware's Reboot needed\n"
		}
	}
	logged := func(name string) func(*fixture) {
		return onServer(func(f *fixture) {
			f.File(ascend.OperationLog, "Install SUGGESTION root 2026-01-01 10:00:00 127.0.0.1 "+driverRun+" success cmdlist=--full.\n"+
				"Upgrade MINOR root 2026-02-01 10:00:00 127.0.0.1 "+name+" success cmdlist=--upgrade.\n")
		})
	}
	withJob := func(holds string) func(*fixture) {
		return func(f *fixture) {
			f.server(30, 31)
			f.start(process{pid: 30, command: "python", holds: holds})
		}
	}
	heldBy := func(command string) func(*fixture) {
		return onServer(func(f *fixture) { f.start(process{pid: 30, command: command, holds: "/dev/davinci_manager"}) })
	}
	return []trial{
		{"first-install", Confirmed, driverRun, func(f *fixture) {
			f.record(catalog.Driver, node.StepReady, hostrecord.Step{FirstInstall: driverRun})
		}},
		{"first-install", NotSettled, "no first install", func(f *fixture) { installed(f, "ran "+driverRun) }}, // As after an upgrade.
		{"firmware-order", Confirmed, "succeeded", firmwareAfter("Reboot needed for installation/upgrade to take effect!", nil)},
		{"firmware-order", Refuted, "not installed", firmwareAfter("Reboot needed", &hostrecord.Rejection{Change: "firmware of 25.3.rc1"})},
		{"firmware-order", NotSettled, "no first install", firmwareAfter("The new version takes effect immediately.", nil)},
		{"first-install", Refuted, "[ERR_NO:0x0091]", func(f *fixture) {
			f.record(catalog.Driver, node.StepFailed, hostrecord.Step{Unfinished: true, Rejected: &hostrecord.Rejection{Message: secret}})
			f.File(ascend.InstallLog, "[ERROR]ERR_NO:0x0091;ERR_DES:"+secret+"\n")
		}},
		{"driver-version", Confirmed, "25.3.RC1 from " + driverRun, onServer(func(f *fixture) { installed(f, "ran "+driverRun) })},
		{"driver-version", Confirmed, "25.3.RC1 from " + driverRun, logged(driverRun)},
		{"driver-version", Refuted, "25.3.rc1.2", logged("Ascend-hdk-910b-npu-driver_25.3.rc1.2_linux-aarch64.run")},
		{"driver-version", NotSettled, "no log names", logged("Ascend910B-driver-25.5.0")},
		{"driver-files", Confirmed, "/dev/hisi_hdc", server},
		{"driver-files", Refuted, "no /dev/devmm_svm", onServer(func(f *fixture) { testtool.Must(f.t, os.Remove(f.Path("/dev/devmm_svm"))) })},
		{"driver-files", Refuted, "libdcmi.so", onServer(func(f *fixture) { f.File("/etc/ld.so.conf.d/ascend_driver_so.conf", "") })},
		{"driver-files", Confirmed, "libdcmi.so", onServer(func(f *fixture) {
			testtool.Must(f.t, os.Rename(f.Path("/etc/ld.so.conf.d/ascend_driver_so.conf"), f.Path("/etc/ld.so.conf.d/site.conf")))
		})},
		{"mounted-paths", Confirmed, "/usr/local/dcmi", onServer(func(f *fixture) { f.touch("/tmp/x", "/usr/local/dcmi/x") })},
		{"mounted-paths", Refuted, "no /usr/local/dcmi", onServer(func(f *fixture) { f.touch("/tmp/x") })},
		{"vnpu-config", Confirmed, "/etc/vnpu.cfg", onServer(func(f *fixture) { f.touch("/etc/vnpu.cfg") })},
		{"vnpu-config", Refuted, "no /etc/vnpu.cfg", server},
		{"job-holds-device", Confirmed, "1 of the 1", withJob("/dev/davinci3")},
		{"job-holds-device", Refuted, "0 of the 1", withJob("/dev/other")},
		{"job-holds-device", NotSettled, "no job", server},
		{"idle-holders", Confirmed, "[npu-exporter]", heldBy("npu-exporter")},
		{"idle-holders", Refuted, "held by slogd", heldBy("slogd")},
		{"idle-holders", NotSettled, "a job is running", withJob("/dev/davinci3")},
		{"idle-holders", NotSettled, "no table", onServer(func(f *fixture) { f.answers["npu-smi info"] = "| NPU | Name |" })},
		{"uninstall-scripts", Confirmed, scripts, onServer(func(f *fixture) { f.File(scripts+"uninstall.sh", "--quiet) quiet=y") })},
		{"uninstall-scripts", Refuted, "does not mention", onServer(func(f *fixture) { f.File(scripts+"uninstall.sh", secret) })},
		{"uninstall-scripts", Refuted, "there is no", server},
	}
}

func systemTrials() []trial {
	underSELinux := func(state node.StepState, message string) func(*fixture) {
		return func(f *fixture) {
			entry := hostrecord.Step{Changes: []string{"edited /etc/containerd/config.toml"}}
			entry.Message = message
			f.File("/sys/fs/selinux/enforce", "1").File(hostrecord.ProgramPath, "")
			f.record(catalog.OCIRuntime, state, entry)
		}
	}
	noexecAt := func(dir string) func(*fixture) {
		return func(f *fixture) {
			f.File("/proc/1/mountinfo", "30 20 8:2 / "+dir+" rw,noexec shared:2 - cifs //nas/x rw,password="+secret+"\n"+
				"20 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n")
		}
	}
	baseList := func(text string) func(*fixture) {
		return onServer(func(f *fixture) {
			f.File("/etc/ascend-docker-runtime.d/base.list", text).File("/usr/local/bin/npu-smi", "")
		})
	}
	withMode := func(hostPath string, mode os.FileMode) func(*fixture) {
		return onServer(func(f *fixture) {
			f.Kubelet("--config", "/var/lib/kubelet/config.yaml").File("/var/lib/kubelet/config.yaml", secret)
			testtool.Must(f.t, os.Chmod(f.Path(hostPath), mode))
		})
	}
	return []trial{
		{"selinux-jobs", Confirmed, "ociRuntime", underSELinux(node.StepReady, "")},
		{"selinux-jobs", Refuted, "Access denied", underSELinux(node.StepFailed, "systemctl: exit status 1: Access denied "+secret)},
		{"selinux-jobs", NotSettled, "no job", underSELinux(node.StepFailed, "the disk is full")},
		{"var-lib-exec", Confirmed, "/ is not", noexecAt("/var/li")},
		{"var-lib-exec", Refuted, "/var is mounted noexec", noexecAt("/var")},
		{"base-list", Confirmed, "npu-smi", baseList("/usr/local/Ascend/driver/lib64\n/usr/local/bin/npu-smi\n")},
		{"base-list", Refuted, "gives npu-smi", baseList("/usr/local/Ascend/driver/lib64\n/usr/local/sbin/npu-smi\n")},
		{"base-list", Refuted, "lib64/driver", baseList("/usr/local/bin/npu-smi\n")},
		{"readable-files", Confirmed, "config.yaml", withMode("/var/lib/kubelet", 0o711)},
		{"readable-files", Refuted, "/var/lib/kubelet has mode 0700", withMode("/var/lib/kubelet", 0o700)},
		{"readable-files", Refuted, "ascend_install.info has mode 0600", withMode("/etc/ascend_install.info", 0o600)},
	}
}

func engineTrials() []trial {
	taken := func(f *fixture) {
		entry := hostrecord.Step{Changes: []string{"edited /etc/containerd/config.toml"}}
		entry.Message = "containerd v2.3.1 has the handler ascend"
		f.record(catalog.OCIRuntime, node.StepReady, entry)
	}
	rolledBack := func(f *fixture) {
		f.record(catalog.OCIRuntime, node.StepFailed, hostrecord.Step{Rejected: &hostrecord.Rejection{Message: secret}})
	}
	onK3s := func(change func(*fixture)) func(*fixture) {
		return func(f *fixture) {
			f.k3s("process")
			change(f)
		}
	}
	k3sShim := func(searchPath string) func(*fixture) {
		return onK3s(func(f *fixture) {
			f.touch(k3sBin+"/runc", "/usr/sbin/runc")
			f.start(process{pid: 40, command: k3sBin + "/containerd-shim-runc-v2", env: "PATH=" + searchPath})
		})
	}
	shim := func(files ...string) func(*fixture) {
		return func(f *fixture) {
			f.start(process{pid: 40, command: "/usr/bin/containerd-shim-runc-v2", dir: bundle})
			f.touch(files...)
		}
	}
	docker := func(flags string, inPod bool) func(*fixture) {
		return func(f *fixture) {
			f.Symlink("/var/run", "../run")
			f.start(process{pid: 50, command: "dockerd " + flags, inPod: inPod})
		}
	}
	k3sSays := func(text string) func(*fixture) {
		return onK3s(func(f *fixture) { f.answers[k3sBin+"/k3s --version"] = text })
	}
	return []trial{
		{"distribution-version", Confirmed, "v1.28.1+k3s1", k3sSays("k3s version v1.28.1+k3s1 (38b77e0c)\ngo version go1.20.7\n")},
		{"distribution-version", Refuted, "no such version", k3sSays(secret)},
		{"containerd-edit", Confirmed, "containerd v2.3.1", taken},
		{"containerd-edit", Refuted, "has failed", rolledBack},
		{"containerd-edit", NotSettled, "belongs to k3s", onK3s(taken)},
		{"distribution-template", Confirmed, "k3s v2.3.1", onK3s(taken)},
		{"distribution-template", Refuted, "k3s", onK3s(rolledBack)},
		{"distribution-unit", Confirmed, "k3s-agent.service has KillMode=process, and containerd at depth 2", onK3s(server)},
		{"distribution-unit", Refuted, "KillMode=mixed", func(f *fixture) { f.k3s("mixed") }},
		{"distribution-unit", Refuted, "descends from none", onK3s(func(f *fixture) {
			f.answers["systemctl show --property=MainPID,KillMode k3s-agent.service"] = "MainPID=99\nKillMode=process\n"
		})},
		{"k3s-runc", Confirmed, k3sBin + "/runc", k3sShim(k3sBin + ":/usr/sbin")},
		{"k3s-runc", Refuted, "/usr/sbin/runc", k3sShim("/usr/sbin:" + k3sBin)},
		{"shim-note", Confirmed, "k8s.io", shim(bundle+"/init.pid", bundle+"/runtime")},
		{"shim-note", Refuted, "k8s.io", shim(bundle + "/init.pid")},
		{"shim-note", NotSettled, "no container", shim()},
		{"stock-sockets", Confirmed, "/run/k3s/", onK3s(func(f *fixture) { f.touch("/run/k3s/containerd/containerd.sock") })},
		{"stock-sockets", Refuted, "crio.sock", func(f *fixture) { f.start(process{pid: 50, command: "/usr/bin/crio"}) }},
		{"stock-sockets", Refuted, crisocket.Containerd, func(f *fixture) { f.File("/etc/os-release", "NAME=\"Talos\"\nID=talos\n") }},
		{"docker-containerd", Confirmed, "that socket", docker("--containerd=/var"+crisocket.Containerd, false)},
		{"docker-containerd", Refuted, "/run/other.sock", docker("--containerd /run/other.sock", false)},
		{"docker-containerd", NotSettled, "does not run", docker("--containerd /run/other.sock", true)},
	}
}

func runtimeTrials() []trial {
	withCLI := func(release, text string) func(*fixture) {
		return func(f *fixture) {
			installerPod("runtime", testnode.RuntimeArchive(release))(f)
			f.File("/var/lib/npu-container-toolkit/runtime/ascend-docker-cli", text)
		}
	}
	asDefault := func(state node.StepState, message, tried string) func(*fixture) {
		return func(f *fixture) {
			installerPod("runtime --default=true")(f)
			f.record(catalog.OCIRuntime, state, hostrecord.Step{Step: node.Step{Message: message}, Tried: tried})
		}
	}
	const words = "failed to check whiteList value: %s.\x00"
	return []trial{
		{"mount-allow-list", Confirmed, "the entry", withCLI("7.3.0", words+"/usr/local/dcmi\x00")},
		{"mount-allow-list", Refuted, "no entry", withCLI("7.3.0", words)},
		{"mount-allow-list", Refuted, "lacks the words", withCLI("26.0.1", "packed")},
		{"mount-allow-list", NotSettled, "a later release", withCLI("26.1.0", "no list")},
		{"default-trial", Confirmed, "has run it", asDefault(node.StepReady, "", "containerd 1.7.3, runtime 4f1c")},
		{"default-trial", NotSettled, "has not tried", asDefault(node.StepReady, "", "")},
		{"default-trial", Refuted, "runc has run it", asDefault(node.StepFailed, ociruntime.TrialFailed+": "+secret, "")},
	}
}

func cardTrials() []trial {
	card := func(device, subsystem uint16, name string, chips int) func(*fixture) {
		return func(f *fixture) {
			f.PCI(hosttree.Function{Vendor: 0x19e5, Device: device, SubsystemVendor: 0x0200, SubsystemDevice: subsystem, Class: 0x120000})
			f.npuSMI(name, 1, chips)
		}
	}
	withBoard := func(id string) func(*fixture) { return onServer(func(f *fixture) { f.board(id) }) }
	return []trial{
		{"pci-ids", Confirmed, "19e5:d802 (subsystem 19e5:3000, class 120000) is a 910B3", server},
		{"pci-ids", Confirmed, "d801", card(0xd801, 0x0100, "910B", 1)},
		{"pci-ids", Confirmed, "d803", func(f *fixture) {
			card(0xd803, 0x0100, "", 1)(f)
			f.answers["npu-smi info -m"] = "NPU ID  Chip ID  Chip Logic ID  Chip Phy-ID  Chip Name\n0  0  0  0  Ascend910\n0  2  -  -  Mcu\n"
		}},
		{"pci-ids", Refuted, "19e5:d8ff (subsystem 0200:0100, class 120000) is a 910B3 to npu-smi, and no NPU", card(0xd8ff, 0x0100, "910B3", 1)},
		{"pci-ids", Refuted, "and a 310 to us", card(0xd100, 0x0100, "310P3", 1)},
		{"pci-ids", NotSettled, "a name that is not known", card(0xd802, 0x0100, "999", 1)},
		{"chip-count", Confirmed, "npu-smi has 8 chips", server},
		{"chip-count", Confirmed, "npu-smi has 2 chips", card(0xd500, 0x0110, "310P3", 2)},
		{"chip-count", Refuted, "count as 1 chips; npu-smi has 2", card(0xd500, 0x0100, "310P3", 2)},
		{"chip-count", Confirmed, "7 PCI functions", onServer(func(f *fixture) {
			f.Symlink("/sys/devices/pci0000:00/0000:05:00.0/driver", "../../../bus/pci/drivers/vfio-pci")
			f.npuSMI("910B3", 7, 1)
		})},
		{"chip-count", NotSettled, "may be down", onServer(func(f *fixture) { f.npuSMI("910B3", 7, 1) })},
		{"accelerator-type", Confirmed, "module-910b-8 to us; board 0x30", withBoard("0x30")},
		{"accelerator-type", Refuted, "board 0x50 is module-910b-16", withBoard("0x50")},
		{"accelerator-type", NotSettled, "0x7f is not known", withBoard("0x7F")},
	}
}

func TestEachCheckConfirmsOnOneHostAndRefutesOnAnother(t *testing.T) {
	shown := map[string]bool{}
	all := [][]trial{
		imageTrials(), packageTrials(), driverTrials(), systemTrials(), engineTrials(), runtimeTrials(), cardTrials(), sharingTrials(),
	}
	for _, trials := range all {
		for _, c := range trials {
			name := c.id + " " + string(c.verdict)
			shown[name] = true
			t.Run(name, func(t *testing.T) {
				f := newFixture(t)
				c.host(f)
				report := Run(t.Context(), f.options())
				if got := report.Findings[c.id]; got.Verdict != c.verdict || !strings.Contains(got.Seen, c.seen) {
					t.Errorf("got %+v, want it to have seen %q", got, c.seen)
				}
				if text := report.Markdown(); strings.Contains(text, secret) {
					t.Errorf("the report has the secret:\n%s", text)
				}
			})
		}
	}
	for id := range checks {
		if !shown[id+" confirmed"] || !shown[id+" refuted"] {
			t.Errorf("%s needs a host that confirms it, and one that refutes it", id)
		}
	}
}
