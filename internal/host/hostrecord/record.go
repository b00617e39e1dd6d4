// Package hostrecord is the record that npu-setup keeps on each host and that
// the agent reads.
package hostrecord

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/host/hostfs"
	"github.com/npu-render/npu-render/internal/host/node"
)

// Where the record lives on a host. Everyone may read the directory and the file.
const (
	Dir  = "/var/lib/npu-setup"
	Path = Dir + "/record.json"
)

// ProgramPath is the host's copy of npu-setup, which runs the jobs.
const ProgramPath = Dir + "/npu-setup"

// LayoutPath holds one line: the layout that the sharing step has put in place in this boot. The device plugin of
// a pool with sharing starts once that is its own. It is below /run, so that every boot starts without it.
const LayoutPath = "/run/npu-setup/layout"

// JobCommand returns the command line that finishes or rolls back a step's pending job. The
// host runs it by itself, also at boot. Where that has not worked, root runs it on the node.
func JobCommand(step catalog.Name) []string {
	return []string{ProgramPath, "job", string(step), "--host-root=/"}
}

// Version is the format that this release writes, and the newest it reads.
const Version = 1

// Record holds the last outcome of each step.
type Record struct {
	Version int                   `json:"version"`
	Steps   map[catalog.Name]Step `json:"steps,omitempty"`
}

// Step is one step's outcome, and what the step has changed on the host.
type Step struct {
	node.Step
	// Installed is the driver version, or the layout, on the host; Step.Version is the desired one.
	Installed string `json:"installed,omitempty"`
	// Files are those that the step wrote whole. Each is listed before it is written.
	Files []File `json:"files,omitempty"`
	// Changes describes the step's other changes, such as a new account.
	Changes []string `json:"changes,omitempty"`
	// Engine is where the runtime step registered its handler.
	Engine *Engine `json:"engine,omitempty"`
	// Directories are those that the runtime step made for the engine's configuration.
	Directories []string `json:"directories,omitempty"`
	// Tried identifies the engine and the runtime that last ran a trial container together.
	Tried string `json:"tried,omitempty"`
	// Rejected is a change that failed, and is not tried again unasked.
	Rejected *Rejection `json:"rejected,omitempty"`
	// Unfinished is true from the start of a first driver install until its end.
	Unfinished bool `json:"unfinished,omitempty"`
	// FirstInstall names the installer that gave the host its first driver, if npu-setup ran that.
	FirstInstall string `json:"firstInstall,omitempty"`
	// UpgradeFrom is the driver version before an upgrade, from the start of its installer until that has succeeded.
	UpgradeFrom string `json:"upgradeFrom,omitempty"`
	// FirmwareOwed is the firmware's installer, from the start of a first driver install until its own turn.
	FirmwareOwed string `json:"firmwareOwed,omitempty"`
	// RebootFrom is the id of the boot that must end before the driver takes effect.
	RebootFrom string `json:"rebootFrom,omitempty"`
	// Rebooting is true from the start of an approved reboot until the next boot, or until its approval is withdrawn.
	Rebooting bool `json:"rebooting,omitempty"`
	// CanReboot is written by every release that understands the approval of a reboot. An older one drops it.
	CanReboot bool `json:"canReboot,omitempty"`
	// Sharing is what the sharing step has done to the chips.
	Sharing Sharing `json:"sharing,omitzero"`
}

// Sharing lists each slice and switch before it is changed.
type Sharing struct {
	Slices []Slice `json:"slices,omitempty"`
	// Switches holds, by npu-smi's name, the position that each of the host's switches had before the step turned it.
	Switches map[string]bool `json:"switches,omitempty"`
	// SharedChips are those on which the step has switched device sharing on.
	SharedChips []int `json:"sharedChips,omitempty"`
	// Failure is the first error of the last change, while the chips differ from the layout.
	Failure string `json:"failure,omitempty"`
	// Delays counts the passes for which the device plugin has been held back for a slow chip.
	Delays int `json:"delays,omitempty"`
	// ApprovalUsed is true from the end of an approved change until the approval is withdrawn.
	ApprovalUsed bool `json:"approvalUsed,omitempty"`
	// FailedApprovals counts those since the chips last matched their layout.
	FailedApprovals int `json:"failedApprovals,omitempty"`
}

// Slice is a vNPU of the layout.
type Slice struct {
	Chip     int    `json:"chip"`
	ID       int    `json:"id"`
	Template string `json:"template"`
	// Adopted is true for one that was there before. It is made again if a boot loses it, and is never destroyed.
	Adopted bool `json:"adopted,omitempty"`
}

// File is a file that a step wrote.
type File struct {
	Path string `json:"path"`
	// SHA256 is that of the last write that succeeded, or "" before the first.
	SHA256 string `json:"sha256"`
	// Pending is the SHA-256 of a write that has begun, and may or may not have succeeded.
	Pending string `json:"pending,omitempty"`
	// Replaced is true if another file had that path first.
	Replaced bool `json:"replaced,omitempty"`
	// Backup is the host path of a copy of that other file, or of this one as someone had edited it.
	Backup string `json:"backup,omitempty"`
}

// Engine is what removal needs in order to find a handler again.
type Engine struct {
	Endpoint   string `json:"endpoint"`
	Handler    string `json:"handler"`
	ConfigFile string `json:"configFile,omitempty"`
}

// Rejection is a failed change.
type Rejection struct {
	// Change identifies what was tried.
	Change  string `json:"change"`
	Message string `json:"message"`
}

// Read returns the record under hostRoot; a host without one has an empty record.
func Read(hostRoot string) (Record, error) {
	data, err := hostfs.ReadFile(hostRoot, Path)
	if errors.Is(err, fs.ErrNotExist) {
		return Record{Version: Version}, nil
	}
	if err != nil {
		return Record{}, err
	}
	var record Record
	if err := json.Unmarshal(data, &record); err != nil {
		return Record{}, fmt.Errorf("reading %s: %w", Path, err)
	}
	if record.Version < 1 || record.Version > Version {
		return Record{}, fmt.Errorf("%s has format version %d; this release reads up to %d", Path, record.Version, Version)
	}
	return record, nil
}
