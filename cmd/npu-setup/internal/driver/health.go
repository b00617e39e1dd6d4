package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/host/driverinfo"
	"github.com/npu-render/npu-render/internal/host/pci"
)

// assess returns the state of the installed driver, which it does not change.
func assess(ctx context.Context, r *step.Run, info driverinfo.Info) step.Outcome {
	installed, desired := cmp.Or(info.Version, "of unknown version"), r.Entry.Version
	if r.Entry.RebootFrom != "" && r.Entry.RebootFrom == r.BootID() {
		return step.Ended(node.StepRebootRequired, "driver %s is installed; reboot the node for it and its firmware to take effect", installed)
	}
	r.Entry.RebootFrom = ""
	if err := health(ctx, r.Host, info); err != nil {
		return step.Ended(node.StepUnhealthy, "driver %s is installed but does not work, and is left alone: %v", installed, err)
	}
	if !ascend.SameDriverVersion(info.Version, desired) {
		return step.Ended(node.StepUpgradePending, "driver %s is installed; approve %s with kubectl npu upgrade", installed, desired)
	}
	return step.Ready("driver %s works", installed)
}

func health(ctx context.Context, h host.Host, info driverinfo.Info) error {
	if info.Recorded && !info.Complete {
		return errors.New(ascend.InstallRecord + " says that its install did not finish")
	}
	npus, err := pci.Scan(h.Root)
	if err != nil {
		return err
	}
	devices := []string{ascend.ManagerDevice, ascend.CardDevicePrefix + "[0-9]*", ascend.ChannelDevice, ascend.MemoryDevice}
	switch npus.Chip() {
	case node.ChipA5:
		devices = devices[:3]
	case node.Chip310B: // Systems on a chip have other helper devices.
		devices = devices[:2]
	}
	for _, device := range devices {
		if len(h.Glob(device)) == 0 {
			return fmt.Errorf("there is no %s", device)
		}
	}
	libraries := append(strings.Fields(h.Text("/etc/ld.so.conf.d/ascend_driver_so.conf")), "/usr/lib64", "/usr/lib")
	if !slices.ContainsFunc(libraries, func(dir string) bool { return h.Exists(path.Join(dir, "libdcmi.so")) }) {
		return errors.New("libdcmi.so is in no directory that /etc/ld.so.conf.d/ascend_driver_so.conf lists")
	}
	_, err = h.Run(ctx, host.Command{Argv: []string{"npu-smi", "info"}, Timeout: time.Minute})
	return err
}
