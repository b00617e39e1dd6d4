package npusmi

import (
	"context"
	"slices"
	"strings"
)

// Switch is a setting of the driver that is 0 or 1.
type Switch struct {
	// Name is npu-smi's.
	Name string
	// field is the line that shows it, and off and on are that line's words for 0 and 1.
	field, off, on string
	address        []string
}

// The switches that a host has once.
var (
	// SlicesForVMs, when on, keeps slices for virtual machines. npu-smi then neither lists nor makes any for containers.
	SlicesForVMs = Switch{Name: "vnpu-mode", field: "vnpu-mode", off: "docker", on: "VM"}
	// RestoreSlices has the driver make again, at each boot, the slices that were made while it was on.
	RestoreSlices = Switch{Name: "vnpu-cfg-recover", field: "VNPU config recover mode", off: "Disable", on: "Enable"}
	// RestoreSharing does the same for DeviceShare.
	RestoreSharing = Switch{Name: "device-share-cfg-recover", field: "Device-share config recover mode", off: "Disable", on: "Enable"}
)

// DeviceShare lets several containers open a chip. On an A3 it switches both chips of the card.
func DeviceShare(chip Chip) Switch {
	return Switch{Name: "device-share", field: "Device-share Status", off: "False", on: "True", address: chip.address()}
}

// Word is how npu-smi shows a position.
func (s Switch) Word(on bool) string {
	if on {
		return s.on
	}
	return s.off
}

// IsOn reads a switch.
func (t Tool) IsOn(ctx context.Context, s Switch) (bool, error) {
	output, err := t.info(ctx, s.Name, s.address...)
	if err != nil {
		return false, err
	}
	word := field(output, s.field)
	on := strings.EqualFold(word, s.on)
	if !on && !strings.EqualFold(word, s.off) {
		return false, Refusal{output}
	}
	return on, nil
}

// Turn sets a switch.
func (t Tool) Turn(ctx context.Context, s Switch, on bool) error {
	value := "0"
	if on {
		value = "1"
	}
	return t.set(ctx, s.Name, slices.Concat(s.address, []string{"-d", value})...)
}
