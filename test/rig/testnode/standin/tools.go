package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/npu-render/npu-render/test/rig/testnode/wire"
)

func systemctl(args []string) error {
	unit := wire.Unit{Name: strings.TrimSuffix(args[len(args)-1], ".service")}
	switch args[0] {
	case "show":
		reply, err := wire.Call("/", wire.Request{Op: wire.Show, Unit: unit})
		state := "inactive"
		if reply.Active {
			state = "active"
		}
		load := "not-found"
		if reply.Loaded {
			load = "loaded"
		}
		fmt.Printf("MainPID=%d\nKillMode=%s\nLoadState=%s\nActiveState=%s\n", reply.PID, reply.KillMode, load, state)
		return err
	case "reset-failed":
		return nil
	case "start", "restart":
		if err := logCall("systemctl", args[0], unit.Name); err != nil {
			return err
		}
		for args[0] == "restart" && exists(wire.PauseRestart) {
			time.Sleep(10 * time.Millisecond)
		}
		_, err := wire.Call("/", wire.Request{Op: wire.Restart, Unit: unit})
		return err
	}
	return fmt.Errorf("unknown command verb %s", args[0])
}

func systemdRun(args []string) error {
	end := slices.Index(args, "--")
	unit := wire.Unit{
		Name:           option(args, "--unit"),
		Argv:           args[end+1:],
		RestartOnCrash: slices.Contains(args, "--property=Restart=on-abnormal"),
		KeepsChildren:  slices.Contains(args, "--property=KillMode=process"),
		Transient:      true,
		Counted:        true,
	}
	unit.Log = "/var/log/units/" + unit.Name
	if err := logCall("systemd-run", unit.Name); err != nil {
		return err
	}
	_, err := wire.Call("/", wire.Request{Op: wire.Start, Unit: unit})
	return err
}

func option(args []string, name string) string {
	for _, arg := range args {
		if value, ok := strings.CutPrefix(arg, name+"="); ok {
			return value
		}
	}
	return ""
}

func listed(database, name string) bool {
	text, _ := os.ReadFile("/etc/" + database)
	return strings.Contains("\n"+string(text), "\n"+name+":")
}

func accounts(program string, args []string) error {
	name := args[len(args)-1]
	if program == "getent" {
		if !listed(args[0], name) {
			os.Exit(2)
		}
		return nil
	}
	database := "group"
	if program == "useradd" {
		database = "passwd"
	}
	if listed(database, name) {
		return fmt.Errorf("%s already exists", name)
	}
	return errors.Join(logCall(program, name), appendLine("/etc/"+database, name+":x:1000:"))
}

func packages(program string, args []string) error {
	files := map[string]string{
		"gcc": "/usr/bin/gcc", "make": "/usr/bin/make", "dkms": "/usr/sbin/dkms",
		"pciutils": "/usr/bin/lspci", "net-tools": "/usr/sbin/ifconfig",
	}
	headers := "kernel-devel-"
	if program == "apt-get" {
		headers = "linux-headers-"
	}
	files[headers+wire.Kernel] = "/lib/modules/" + wire.Kernel + "/build/Makefile"
	words := slices.DeleteFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") })
	for _, name := range words[1:] {
		if files[name] == "" {
			return fmt.Errorf("unable to locate package %s", name)
		}
		if err := write(files[name], ""); err != nil {
			return err
		}
	}
	return logCall(append([]string{program}, words...)...)
}

// errNeedsReboot is how Huawei's installers say that they have succeeded, but could not reset the cards.
var errNeedsReboot error = exitCode(2)

// install keeps to the documented contract of Huawei's .run packages.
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
	const record = "/etc/ascend_install.info"
	part, upgrade := "driver", slices.Contains(args, "--upgrade")
	if installer.Firmware {
		part = "firmware"
	}
	if err := logCall(append([]string{part, installer.Version}, args...)...); err != nil {
		return err
	}
	switch {
	case installer.Damaged:
		fmt.Fprintln(os.Stderr, "Error in SHA256 checksums: 5d41 is different from 7c21")
		return exitCode(2) // Makeself's header ends the run, before Huawei's script starts.
	case !slices.Contains(args, "--quiet") || upgrade == slices.Contains(args, "--full"):
		return errors.New("would prompt")
	case !listed("passwd", "HwHiAiUser") || !listed("group", "HwHiAiUser"):
		return errors.New("[ERROR] HwHiAiUser does not exist")
	case upgrade && !exists(record), installer.Firmware && !exists(record):
		return errors.New("[ERROR] the driver is not installed")
	case installer.Fails:
		return errors.New("[ERROR] dkms install failed")
	case installer.Firmware:
		fmt.Println("Firmware package installed successfully! " +
			"Reboot now or after driver installation for the installation/upgrade to take effect.")
		return cmp.Or(writeUnsynced("/usr/local/Ascend/firmware/version.info", "Version="+installer.Version+"\n"), errNeedsReboot)
	}
	prefix := option(args, "--install-path")
	if prefix == "" {
		prefix = "/usr/local/Ascend"
	}
	begun := "Driver_Install_Path_Param=" + prefix + "\n"
	if err := writeUnsynced(record, begun); err != nil {
		return err
	}
	for exists(wire.Pause) {
		time.Sleep(10 * time.Millisecond)
	}
	for path, text := range wire.DriverFiles(prefix, installer.Version) {
		if err := writeUnsynced(path, text); err != nil {
			return err
		}
	}
	if installer.Daemon {
		if err := startDaemon(); err != nil {
			return err
		}
	}
	if installer.Reboot {
		fmt.Println("Driver package installed successfully! Reboot needed for installation/upgrade to take effect!")
		return errNeedsReboot
	} else {
		fmt.Println("Driver package installed successfully! The new version takes effect immediately.")
	}
	return nil
}

func startDaemon() error {
	daemon := exec.CommandContext(context.Background(), wire.Program, "daemon", os.DevNull)
	if err := daemon.Start(); err != nil {
		return err
	}
	return write(wire.DaemonPID, fmt.Sprintln(daemon.Process.Pid))
}

func smi() error {
	if exists(wire.SMIFails) || !exists("/dev/davinci_manager") {
		return errors.New("dcmi module initialize failed. ret is -8005")
	}
	return nil
}

// hold keeps a file open until the process is killed.
func hold(args []string) error {
	if len(args) != 1 || !filepath.IsAbs(args[0]) {
		return errors.New("no stand-in by this name")
	}
	if _, err := syscall.Open(args[0], syscall.O_RDONLY, 0); err != nil {
		return err
	}
	fmt.Println("holding")
	for {
		time.Sleep(time.Hour)
	}
}
