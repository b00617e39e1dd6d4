// Package driver installs Huawei's NPU driver and firmware on a host that has
// none, and upgrades them when that host's upgrade has been approved. It reboots
// only if that is approved too. Huawei's installer unloads modules and resets cards,
// so it runs only while no process holds one.
package driver

import (
	"context"
	"path"
	"strings"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

// Settings says what the host should have, and where to get it.
type Settings struct {
	Version string
	// Approved is what may be done to this host.
	Approved node.Approval
	// Dir is the driver's directory on the host, if its install record names none.
	Dir string
	// HostPackages is a host directory; Payload is the local one with the image's files.
	HostPackages, Payload string
	Packages              []Package
	Source                Source
}

// Source says what may be downloaded.
type Source string

// The values of driver.source.
const (
	// SourceAuto allows Packages, the URLs of the image's catalogue, and prerequisites.
	SourceAuto Source = "auto"
	// SourceLocal allows nothing.
	SourceLocal Source = "local"
	// SourcePackages allows only Packages.
	SourcePackages Source = "packages"
)

// Pass reports on an installed driver, and installs or upgrades one where it may.
func (s Settings) Pass(ctx context.Context, r *step.Run) (step.Outcome, error) {
	found := inspect(r, s.Dir)
	r.Entry.Version, r.Entry.CanReboot = s.Version, true
	current := ascend.SameDriverVersion(found.Version, s.Version)
	upToDate := current && !found.unfinished
	upgrade := !found.needsFirstInstall && !upToDate && ascend.SameDriverVersion(s.Approved.Version, s.Version)

	firmwareMatters := current || upgrade
	if err := r.Rejected(changeID(firmware, s.Version)); err != nil && firmwareMatters {
		return step.Outcome{}, err
	}
	if found.needsFirstInstall || upgrade {
		return s.install(ctx, r, found)
	}
	r.Entry.Rejected = nil
	if upToDate && owesFirmware(r, found) {
		job := Job{Version: s.Version, Dir: found.Dir, Fresh: true, Begun: true, Installers: []Installer{{firmware, r.Entry.FirmwareOwed}}}
		return r.HandOver("install the firmware of driver "+s.Version, job)
	}
	r.Entry.FirmwareOwed = ""
	return s.rebootIfApproved(ctx, r, assess(ctx, r, found)), nil
}

// owesFirmware reports whether a first install has put its driver in place, but ended before its firmware's turn.
func owesFirmware(r *step.Run, found installation) bool {
	staged := r.Entry.FirmwareOwed != "" && r.Exists(r.Entry.FirmwareOwed)
	return staged && !r.Exists(path.Join(found.Dir, "../firmware/version.info"))
}

// install plans a first install or an approved upgrade, and hands it to the host.
func (s Settings) install(ctx context.Context, r *step.Run, found installation) (step.Outcome, error) {
	if err := r.Rejected(changeID(driver, s.Version)); err != nil {
		return step.Outcome{}, err
	}
	if found.unreadable != nil {
		return step.Outcome{}, step.Waitf("%v; repair or delete that file, which the installer needs", found.unreadable)
	}
	if err := checkIdle(r.Host, "driver "+s.Version); err != nil {
		return step.Outcome{}, err
	}
	job := Job{Version: s.Version, Dir: found.Dir, Fresh: found.needsFirstInstall, Upgrade: found.upgradable(), Misplaced: found.Misplaced}
	var err error
	if job.Prerequisites, err = prerequisites(r.Host, s.Source); err != nil {
		return step.Outcome{}, err
	}
	accounts, err := accountCommands(ctx, r.Host)
	if err != nil {
		return step.Outcome{}, err
	}
	from, err := s.find(r)
	if err != nil {
		return step.Outcome{}, err
	}
	if len(from.toDownload) > 0 {
		return startDownloads(r, from.toDownload), nil
	}
	if job.Installers, err = from.stage(r, job.Upgrade); err != nil {
		return step.Outcome{}, err
	}
	if r.DryRun() {
		job.describe(r, accounts)
	}
	return r.HandOver("install driver "+s.Version, job)
}

// changeID identifies the install of one part of a driver version.
func changeID(p part, version string) string { return string(p) + " of " + strings.ToLower(version) }

func checkIdle(h host.Host, what string) error {
	holders, err := h.Holders()
	if len(holders) == 0 {
		return err
	}
	advice := "let them end"
	if len(holders.Jobs()) < len(holders) {
		advice += "; the node label " + node.LabelMaintenance + "=true sends the stack's own away"
	}
	return step.Waitf("%s waits until no process holds a device: %s; %s", what, holders, advice)
}
