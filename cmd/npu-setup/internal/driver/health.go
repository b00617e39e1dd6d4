package driver

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/host/pci"
)

// reinstall ends any trouble with a driver's files.
const reinstall = "install it again by hand, with its package's --full --quiet"

// assess returns the state of the installed driver, which it does not change.
func assess(ctx context.Context, r *step.Run, found installation) step.Outcome {
	installed, desired := found.version(), r.Entry.Version
	if found.unfinished {
		return step.Ended(node.StepUnhealthy, "the upgrade from driver %s did not finish; approve it again with kubectl npu upgrade. "+
			"If you have finished it by hand, add the line Driver_Install_Status=complete to %s", r.Entry.UpgradeFrom, ascend.InstallRecord)
	}
	if r.Entry.RebootFrom != "" && r.Entry.RebootFrom == r.BootID() {
		return step.Ended(node.StepRebootRequired, "driver %s is installed; reboot the node for it and its firmware to take effect", installed)
	}
	r.Entry.RebootFrom = ""
	if err := health(ctx, r.Host); err != nil {
		return step.Ended(node.StepUnhealthy, "driver %s is installed but does not work, and is left alone: %v; %s",
			installed, err, found.remedy())
	}
	switch {
	case found.Version == "":
		return step.Ended(node.StepUpgradePending, "a driver of unknown version works, as %s/version.info names none; to have %s, %s",
			found.Dir, desired, reinstall)
	case !ascend.SameDriverVersion(found.Version, desired):
		return step.Ended(node.StepUpgradePending, "driver %s is installed; approve %s with kubectl npu upgrade", installed, desired)
	}
	return step.Ready("driver %s works", installed)
}

// remedy is the advice for a driver that does not work.
func (i installation) remedy() string {
	switch {
	case i.unreadable != nil:
		return fmt.Sprintf("also, %v; repair or delete that file first", i.unreadable)
	case i.Recorded && i.Version == "":
		return fmt.Sprintf("its install did not finish, or it has been deleted: %s, or delete %s to have it installed",
			reinstall, ascend.InstallRecord)
	}
	return "reboot the node, and if that does not help, " + reinstall
}

// health says why the driver does not work, if it does not. It reads no record.
func health(ctx context.Context, h host.Host) error {
	npus, err := pci.Scan(h.Root)
	if err != nil {
		return err
	}
	for _, device := range Devices(npus.Chip()) {
		if len(h.Glob(device)) == 0 {
			return fmt.Errorf("there is no %s", device)
		}
	}
	if LibraryDir(h, LoaderDirs(h)) == "" {
		return errors.New(Library + " is in no directory that /etc/ld.so.conf.d lists")
	}
	_, err = h.Run(ctx, host.Command{Argv: []string{"npu-smi", "info"}, Timeout: time.Minute})
	return err
}

// Devices returns patterns for the device files of a working driver.
func Devices(chip ascend.Chip) []string {
	devices := []string{ascend.ManagerDevice, ascend.CardDevicePrefix + "[0-9]*"}
	switch chip {
	case ascend.Chip310B: // Systems on a chip have other helper devices.
		return devices
	case ascend.ChipA5:
		return append(devices, ascend.ChannelDevice)
	}
	return append(devices, ascend.ChannelDevice, ascend.MemoryDevice)
}

// Library is the driver's management library.
const Library = "libdcmi.so"

// LoaderDirs lists the directories in which the host's dynamic loader looks for libraries.
func LoaderDirs(h host.Host) (dirs []string) {
	for _, list := range append(h.Glob("/etc/ld.so.conf.d/*.conf"), "/etc/ld.so.conf") {
		dirs = append(dirs, strings.Fields(h.Text(list))...)
	}
	return append(dirs, "/usr/lib64", "/usr/lib")
}

// LibraryDir returns the first of some directories that holds Library, or "".
func LibraryDir(h host.Host, dirs []string) string {
	for _, dir := range dirs {
		if h.Exists(path.Join(dir, Library)) {
			return dir
		}
	}
	return ""
}
