// Package pci finds the Ascend NPUs on a host's PCI bus. It needs no driver.
package pci

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/npu-render/npu-render/internal/ascend"
)

// Huawei is the PCI vendor id of most NPUs, and of many other devices.
const Huawei = 0x19e5

// The driver also binds the partnerDevices under the vendor ids of these partners.
var (
	partners       = []uint64{0x20c6, 0x203f, 0x20e9}
	partnerDevices = []uint64{0xd500, 0xd802}
)

// The PCI classes under which an NPU shows, without the programming interface.
const (
	ClassAccelerator = 0x1200
	ClassBridge      = 0x0604
)

// chips is keyed by device id. Vendor and class are not enough: the compression
// engine of Huawei's Kunpeng processors is a processing accelerator too.
var chips = map[uint16]ascend.Chip{
	0xd100: ascend.Chip310,
	0xd105: ascend.Chip310B,
	0xd107: ascend.Chip310B,
	0xd500: ascend.Chip310P,
	0xd801: ascend.Chip910,
	0xd802: ascend.Chip910B,
	0xd803: ascend.ChipA3,
	0xd804: ascend.Chip910B,
	0xd806: ascend.ChipA5,
	0xd807: ascend.ChipA5,
}

// ChipOf returns the family of a Huawei device id, or "" if it is no NPU's.
func ChipOf(deviceID uint16) ascend.Chip { return chips[deviceID] }

// Device is one PCI function of an NPU: a card, or one of the two dies of an A3 card.
type Device struct {
	// Address is the function's place on the bus, such as "0000:c1:00.0".
	Address                          string
	Chip                             ascend.Chip
	ID                               uint16
	SubsystemVendor, SubsystemDevice uint16
	// Bridge is true for a module that shows only as a PCI bridge.
	Bridge bool
	// PassedThrough is true for a function that is set aside for a virtual machine.
	PassedThrough bool
}

// BusDir has one entry for each PCI function of a host.
const BusDir = "/sys/bus/pci/devices"

// NPUs is what Scan found, ordered by address.
type NPUs []Device

// Scan lists the NPUs under hostRoot. A host without a PCI bus has none. Virtual
// functions are left out, and so is a bridge where the same chip also shows as an
// accelerator, so that nothing counts twice.
func Scan(hostRoot string) (NPUs, error) {
	bus := filepath.Join(hostRoot, BusDir)
	entries, err := os.ReadDir(bus)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("listing PCI devices: %w", err)
	}
	var found NPUs
	accelerators := map[ascend.Chip]bool{}
	for _, entry := range entries {
		device, err := read(filepath.Join(bus, entry.Name()))
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENODEV) {
			continue // It left the bus while we were reading.
		}
		if err != nil {
			return nil, fmt.Errorf("reading PCI device %s: %w", entry.Name(), err)
		}
		if device != nil {
			found = append(found, *device)
			accelerators[device.Chip] = accelerators[device.Chip] || !device.Bridge
		}
	}
	return slices.DeleteFunc(found, func(d Device) bool { return d.Bridge && accelerators[d.Chip] }), nil
}

// read returns nil for a device that is no NPU.
func read(dir string) (*Device, error) {
	vendor, err := number(dir, "vendor")
	fromPartner := slices.Contains(partners, vendor)
	knownVendor := vendor == Huawei || fromPartner
	if err != nil || !knownVendor {
		return nil, err
	}
	id, err := number(dir, "device")
	chip := ChipOf(uint16(id))
	if err != nil || chip == "" {
		return nil, err
	}
	if fromPartner && !slices.Contains(partnerDevices, id) {
		return nil, nil
	}
	class, err := number(dir, "class")
	class >>= 8
	npuClass := class == ClassAccelerator || class == ClassBridge
	if err != nil || !npuClass {
		return nil, err
	}
	if _, err := os.Lstat(filepath.Join(dir, "physfn")); err == nil {
		return nil, nil
	}
	subsystemVendor, vendorErr := number(dir, "subsystem_vendor")
	subsystemDevice, deviceErr := number(dir, "subsystem_device")
	driver, _ := os.Readlink(filepath.Join(dir, "driver")) // A function need not have one.
	return &Device{
		Address:         filepath.Base(dir),
		Chip:            chip,
		ID:              uint16(id),
		SubsystemVendor: uint16(subsystemVendor),
		SubsystemDevice: uint16(subsystemDevice),
		Bridge:          class == ClassBridge,
		PassedThrough:   filepath.Base(driver) == "vfio-pci",
	}, errors.Join(vendorErr, deviceErr)
}

func number(dir, name string) (uint64, error) {
	text, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return 0, err
	}
	value, err := strconv.ParseUint(strings.TrimSpace(string(text)), 0, 24)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", name, err)
	}
	return value, nil
}

// Addresses lists the functions' places on the bus.
func (n NPUs) Addresses() []string {
	addresses := make([]string, len(n))
	for i, device := range n {
		addresses[i] = device.Address
	}
	return addresses
}

// OfHost leaves out the functions that are passed through, which no device plugin can offer.
func (n NPUs) OfHost() NPUs {
	return slices.DeleteFunc(slices.Clone(n), func(d Device) bool { return d.PassedThrough })
}

// Chips lists the families on the bus, in the order of ascend.Chips.
func (n NPUs) Chips() []ascend.Chip {
	return slices.DeleteFunc(ascend.Chips(), func(chip ascend.Chip) bool {
		return !slices.ContainsFunc(n, func(d Device) bool { return d.Chip == chip })
	})
}

// Chip is the host's one family, or "" if it has no NPU or mixes families.
func (n NPUs) Chip() ascend.Chip {
	if families := n.Chips(); len(families) == 1 {
		return families[0]
	}
	return ""
}

// Cards counts physical cards. An A3 card is two dies, each a Device, and one
// that has lost a die still counts.
func (n NPUs) Cards() int {
	dies := 0
	for _, device := range n {
		if device.Chip == ascend.ChipA3 {
			dies++
		}
	}
	return len(n) - dies/2
}

// Processors is the most whole devices that a device plugin can offer: one for
// each function, and two for an Atlas 300I Duo.
func (n NPUs) Processors() int {
	count := len(n)
	for _, device := range n {
		if device.Chip == ascend.Chip310P && device.SubsystemDevice == 0x0110 {
			count++
		}
	}
	return count
}
