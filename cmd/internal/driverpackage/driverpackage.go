// Package driverpackage names the files in which Huawei ships drivers and firmware.
package driverpackage

import (
	"strings"

	"github.com/npu-render/npu-render/fn/node"
)

var prefixes = map[node.Chip]string{
	node.Chip310P: "Ascend-hdk-310p-npu",
	node.Chip910:  "Ascend-hdk-910-npu",
	node.Chip910B: "Ascend-hdk-910b-npu",
	node.ChipA3:   "Atlas-A3-hdk-npu",
}

// Prefix starts the names of a chip's packages. It is "" for a chip whose
// packages are not known.
func Prefix(chip node.Chip) string { return prefixes[chip] }

// Driver names a driver's installer. machine is what uname -m prints.
func Driver(chip node.Chip, version, machine string) string {
	return Prefix(chip) + "-driver_" + version + "_linux-" + strings.ReplaceAll(machine, "_", "-") + ".run"
}

// Firmware is a pattern, because firmware has version numbers of its own.
func Firmware(chip node.Chip) string { return Prefix(chip) + "-firmware_*.run" }
