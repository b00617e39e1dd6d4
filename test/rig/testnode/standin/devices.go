package main

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/host/pci"
	"github.com/npu-render/npu-render/test/rig/testnode/smi"
)

// loadDevices does what the modules of an installed driver do, at its install and at each boot.
func loadDevices() error {
	chips := smi.Host("/")
	if err := errors.Join(chips.LoadDriver(), makeDevices()); err != nil {
		return err
	}
	chips.Restore()
	return nil
}

// makeDevices makes a character device for each card, and the shared ones. That is for a node with a kernel of its own.
// In namespaces the devices stay plain files.
func makeDevices() error {
	ownKernel := exists("/dev/kmsg")
	if !ownKernel || !exists(ascend.DriverDir+"/version.info") {
		return nil
	}
	cards, err := pci.Scan("/")
	var devices []string
	for card := range cards {
		devices = append(devices, fmt.Sprint(ascend.CardDevicePrefix, card))
	}
	null := int(unix.Mkdev(1, 3))
	for _, device := range append(devices, ascend.MemoryDevice, ascend.ChannelDevice, ascend.ManagerDevice) {
		err = errors.Join(err, os.RemoveAll(device), unix.Mknod(device, unix.S_IFCHR, null), os.Chmod(device, 0o666))
	}
	return err
}
