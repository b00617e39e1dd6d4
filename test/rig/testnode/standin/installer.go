package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/test/rig/testnode/wire"
)

const (
	installRecord = "/etc/ascend_install.info"
	defaultPrefix = "/usr/local/Ascend"
	account       = "HwHiAiUser"
)

// errNeedsReboot is how Huawei's installers say that they have succeeded, but could not reset the cards.
var errNeedsReboot error = exitCode(2)

// vendorError is a message in the installer's own punctuation.
type vendorError string

func (e vendorError) Error() string { return string(e) }

// install does what the published scripts of Huawei's .run packages do, in their order.
func install(path string, args []string) error {
	script, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	_, encoded, _ := strings.Cut(string(script), "\n")
	var installer wire.Installer
	if err := json.Unmarshal([]byte(encoded), &installer); err != nil {
		return err
	}
	part := "driver"
	if installer.Firmware {
		part = "firmware"
	}
	if err := logCall(append([]string{part, installer.Version}, args...)...); err != nil {
		return err
	}
	if installer.Damaged {
		fmt.Fprintln(os.Stderr, "Error in SHA256 checksums: 5d41 is different from 7c21")
		return exitCode(2) // Makeself's header ends the run, before Huawei's script starts.
	}
	if slices.Contains(args, "--uninstall") {
		return uninstall()
	}
	if !slices.Contains(args, "--full") && !slices.Contains(args, "--upgrade") {
		return errors.New("[ERROR]ERR_NO:0x0004;ERR_DES: Unrecognized parameters")
	}
	if !slices.Contains(args, "--quiet") {
		return errors.New("would prompt")
	}
	if err := cmp.Or(checkTools(), checkAccount()); err != nil {
		return err
	}
	switch {
	case installer.Fails:
		return errors.New("[ERROR] dkms install failed")
	case installer.Firmware:
		return installFirmware(installer)
	}
	return installDriver(installer, cmp.Or(option(args, "--install-path"), recordedPrefix(), defaultPrefix))
}

func checkTools() error {
	has := func(program string) bool {
		return slices.ContainsFunc([]string{"/usr/bin/", "/usr/sbin/", "/bin/", "/sbin/", "/usr/local/bin/", "/usr/local/sbin/"},
			func(dir string) bool { return exists(dir + program) })
	}
	missing := ""
	for oneOf := range strings.FieldsSeq("which lspci ifconfig chkconfig,update-rc.d chattr lsattr ps rev udevadm") {
		if !slices.ContainsFunc(strings.Split(oneOf, ","), has) {
			missing += oneOf + ","
		}
	}
	if missing != "" {
		return errors.New("[ERROR]The list of missing tools: " + missing)
	}
	return nil
}

// checkAccount reads the local files alone. One of the two installers also runs su - USER -c, which needs a shell.
func checkAccount() error {
	user, group := entry("/etc/passwd", account), entry("/etc/group", account)
	switch {
	case len(user) < 7 || len(group) < 4:
		return vendorError("[ERROR]ERR_NO:0x0091;ERR_DES:" + account + " not exists!")
	case user[3] != group[2] && !strings.Contains(group[3], account):
		return vendorError("[ERROR]ERR_NO:0x0096;ERR_DES:" + account + " not right!")
	case filepath.Base(user[6]) == "nologin":
		return errors.New("[ERROR]ERR_NO:0x0003;ERR_DES:The " + account + " do not have the permission to access the install path")
	}
	return nil
}

func recordedPrefix() string {
	text, _ := os.ReadFile(installRecord)
	return option(strings.Fields(string(text)), "Driver_Install_Path_Param")
}

func installFirmware(installer wire.Installer) error {
	prefix := recordedPrefix()
	if prefix == "" {
		return errors.New("[ERROR] the driver is not installed")
	}
	fmt.Println("Firmware package installed successfully! " +
		"Reboot now or after driver installation for the installation/upgrade to take effect.")
	return cmp.Or(writeUnsynced(prefix+"/firmware/version.info", "Version="+installer.Version+"\n"), errNeedsReboot)
}

func installDriver(installer wire.Installer, prefix string) error {
	if prefix != defaultPrefix && !exists(filepath.Dir(prefix)) {
		return errors.New("[ERROR]ERR_NO:0x0003;ERR_DES:runpackage only support create one level of directory")
	}
	begun := "Driver_Install_Path_Param=" + prefix + "\n"
	if err := cmp.Or(os.RemoveAll(prefix+"/driver/version.info"), writeUnsynced(installRecord, begun)); err != nil {
		return err
	}
	waitWhile(wire.Pause)
	files := wire.DriverFiles(prefix, installer.Version)
	if installer.NoStatus || installer.FailsLate {
		files[installRecord] = begun
	}
	for path, text := range files {
		if err := writeUnsynced(path, text); err != nil {
			return err
		}
	}
	if installer.Daemon {
		if err := startDaemon(); err != nil {
			return err
		}
	}
	switch {
	case installer.FailsLate:
		return vendorError("[INFO]Failed to install driver package, please retry after uninstall and reboot!")
	case installer.Reboot:
		fmt.Println("Driver package installed successfully! Reboot needed for installation/upgrade to take effect!")
		return errNeedsReboot
	}
	fmt.Println("Driver package installed successfully! The new version takes effect immediately.")
	return loadDevices()
}

func startDaemon() error {
	daemon := exec.Command(wire.Program, "daemon", os.DevNull)
	if err := daemon.Start(); err != nil {
		return err
	}
	return write(wire.DaemonPID, fmt.Sprintln(daemon.Process.Pid))
}

// uninstall finds the driver by the record alone.
func uninstall() error {
	prefix := recordedPrefix()
	if prefix == "" {
		return errors.New("[ERROR]ERR_NO:0x0080;ERR_DES:Driver package is not installed on this device, uninstall failed")
	}
	return errors.Join(os.RemoveAll(prefix+"/driver"), os.Remove(installRecord))
}
