// Package driver installs Huawei's NPU driver and firmware on a host that has
// none, and upgrades them when that host's upgrade has been approved. It never
// unloads a module or reboots.
package driver

import (
	"context"
	"strings"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/host/driverinfo"
)

// Settings says what the host should have, and where to get it.
type Settings struct {
	Version string
	// Approved is the version that this host may be upgraded to.
	Approved string
	// Dir is the driver's directory on the host, if its install record names none.
	Dir string
	// HostPackages is a host directory; Payload is the local one with the image's files.
	HostPackages, Payload string
	Packages              []Package
	// Local forbids downloads, of packages and of prerequisites.
	Local bool
}

// Pass reports on an installed driver, and installs or upgrades one where it may.
func (s Settings) Pass(ctx context.Context, r *step.Run) (step.Outcome, error) {
	info, err := driverinfo.Read(r.Root, s.Dir)
	r.Entry.Version, r.Entry.Installed = s.Version, info.Version
	if err != nil {
		return step.Outcome{}, err
	}
	current := ascend.SameDriverVersion(info.Version, s.Version)
	if info.Complete {
		r.Entry.Unfinished = false
	}
	fresh := needsFirstInstall(r, info)
	upgrade := !fresh && !current && ascend.SameDriverVersion(s.Approved, s.Version)

	firmwareMatters := current || upgrade
	if err := r.Rejected(change(firmware, s.Version)); err != nil && firmwareMatters {
		return step.Outcome{}, err
	}
	if !fresh && !upgrade {
		r.Entry.Rejected = nil
		return assess(ctx, r, info), nil
	}
	if err := r.Rejected(change(driver, s.Version)); err != nil {
		return step.Outcome{}, err
	}
	if err := checkIdle(r.Host, "driver "+s.Version); err != nil {
		return step.Outcome{}, err
	}
	job := Job{Version: s.Version, Dir: info.Dir, Fresh: fresh, Upgrade: upgrade && info.Complete}
	if job.Prerequisites, err = prerequisites(r.Host, s.Local); err != nil {
		return step.Outcome{}, err
	}
	if job.Installers, err = s.stage(ctx, r, job.Upgrade); err != nil {
		return step.Outcome{}, err
	}
	if len(job.Installers) == 0 { // A dry run has downloaded nothing.
		return step.Ended(node.StepInProgress, "would install driver %s from that download", s.Version), nil
	}
	if r.DryRun() {
		job.describe(r)
	}
	return r.HandOver("install driver "+s.Version, job)
}

// needsFirstInstall reports whether the host has no driver, or only what a first install of ours has left.
func needsFirstInstall(r *step.Run, info driverinfo.Info) bool {
	// A driver that something else has loaded leaves no install record.
	present := info.Recorded || info.Version != "" || r.Exists(ascend.ManagerDevice)
	ourUnfinishedInstall := r.Entry.Unfinished && !info.Complete
	return !present || ourUnfinishedInstall
}

// change identifies the install of one part of a driver version.
func change(p part, version string) string { return string(p) + " of " + strings.ToLower(version) }

func checkIdle(h host.Host, what string) error {
	holders, err := h.Holders()
	if len(holders) > 0 {
		return step.Waitf("%s waits until no process holds a device: %s", what, holders)
	}
	return err
}
