package driver

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/host/driverinfo"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

// Job is an install or upgrade, done on the host.
type Job struct {
	Version string `json:"version"`
	Dir     string `json:"dir"`
	// Fresh is true on a host that had no driver; Upgrade, on one that has a whole one.
	Fresh   bool `json:"fresh"`
	Upgrade bool `json:"upgrade"`
	// Preparing is set before the package manager runs.
	Preparing bool `json:"preparing,omitempty"`
	// Begun is set before the first installer runs.
	Begun bool `json:"begun"`
	// Uninstall is true if Installers are the uninstall scripts.
	Uninstall bool `json:"uninstall"`
	// Prerequisites are the package manager's command lines.
	Prerequisites [][]string `json:"prerequisites,omitempty"`
	// Installers are those that are still to run, in order.
	Installers []Installer `json:"installers"`
}

// Installer is a .run file on the host.
type Installer struct {
	Part part   `json:"part"`
	Path string `json:"path"`
}

func (j *Job) command(installer Installer) []string {
	argv := []string{installer.Path, "--full", "--quiet"}
	switch {
	case j.Upgrade:
		argv[1] = "--upgrade"
	case installer.Part == driver:
		argv = append(argv, "--install-for-all") // Containers run as users of their own.
		if j.Dir != ascend.DriverDir {
			argv = append(argv, "--install-path="+path.Dir(j.Dir))
		}
	}
	return argv
}

func (j *Job) describe(r *step.Run) {
	commands := j.Prerequisites
	for _, installer := range j.Installers {
		commands = append(commands, j.command(installer))
	}
	fmt.Fprintln(r.Plan, "would create the account "+account+", if it is missing")
	for _, argv := range commands {
		fmt.Fprintln(r.Plan, "would run", strings.Join(argv, " "))
	}
}

// Work does a Job. An installer that fails is not run again unasked.
func Work(ctx context.Context, r *step.Run, j *Job, giveUp bool) (step.Outcome, error) {
	if giveUp {
		cause := errors.New("the install was cut short again and again")
		if j.onlyFirmwareIsLeft() && !j.Uninstall {
			return step.Outcome{}, j.withoutFirmware(r, cause)
		}
		return step.Outcome{}, r.Reject(change(driver, j.Version), cause)
	}
	if j.Uninstall {
		return j.uninstall(ctx, r)
	}
	if len(j.Installers) > 0 && !j.onlyFirmwareIsLeft() {
		if err := j.prepare(ctx, r); err != nil {
			return step.Outcome{}, err
		}
		// Staging and preparing take minutes, in which someone else may have installed a driver, or a job may have started.
		info, err := driverinfo.Read(r.Root, j.Dir)
		if err != nil {
			return step.Outcome{}, err
		}
		if j.Fresh && !j.Begun && !needsFirstInstall(r, info) {
			r.Entry.Installed = info.Version
			return assess(ctx, r, info), nil
		}
		if err := j.begin(r); err != nil {
			return step.Outcome{}, err
		}
	}
	for len(j.Installers) > 0 {
		if err := j.run(ctx, r, j.Installers[0]); err != nil {
			return step.Outcome{}, err
		}
		j.Installers = j.Installers[1:]
		if err := r.Checkpoint(j); err != nil {
			r.Log.Warn("could not save the job's progress", "error", err)
		}
	}
	info, err := driverinfo.Read(r.Root, j.Dir)
	r.Entry.Installed, r.Entry.Rejected = info.Version, nil
	if err != nil || !ascend.SameDriverVersion(info.Version, j.Version) {
		mismatch := fmt.Errorf("the installer succeeded, but the host has driver %q", info.Version)
		return step.Outcome{}, r.Reject(change(driver, j.Version), errors.Join(mismatch, err))
	}
	if err := r.RemoveTree(StagingDir(r.Host)); err != nil {
		r.Log.Warn("could not delete the packages", "error", err)
	}
	return assess(ctx, r, info), nil
}

// begin notes that the first installer is about to run, unless a device is in use.
func (j *Job) begin(r *step.Run) error {
	if err := checkIdle(r.Host, "driver "+j.Version); err != nil {
		return err
	}
	j.Begun, j.Prerequisites = true, nil // A job that a boot resumes may have no network.
	return r.Checkpoint(j)
}

// onlyFirmwareIsLeft is true in an install whose driver is in place, and may be in use.
func (j *Job) onlyFirmwareIsLeft() bool {
	return !j.Upgrade && len(j.Installers) > 0 && j.Installers[0].Part == firmware
}

// withoutFirmware ends such an install. The host has a driver, so no later pass installs anything.
func (j *Job) withoutFirmware(r *step.Run, cause error) error {
	r.Entry.Rejected = &hostrecord.Rejection{
		Change: change(firmware, j.Version),
		Message: fmt.Sprintf("the driver is installed, but not its firmware: %v. Run %s by hand, and then: npu-setup retry driver",
			cause, j.Installers[0].Path),
	}
	return r.Rejected(r.Entry.Rejected.Change)
}

func (j *Job) run(ctx context.Context, r *step.Run, installer Installer) error {
	if j.onlyFirmwareIsLeft() {
		// The stack's own monitors open the devices as soon as there are any.
		holders, err := r.Holders()
		if jobs := holders.Jobs(); len(jobs) > 0 {
			err = fmt.Errorf("a job holds a device: %s", jobs)
		}
		if err != nil {
			return j.withoutFirmware(r, err)
		}
	}
	name := path.Base(installer.Path)
	r.Entry.Unfinished = j.Fresh && installer.Part == driver
	if err := r.Progress("running " + name); err != nil {
		return err
	}
	needsReboot, err := runInstaller(ctx, r.Host, j.command(installer)...)
	if err != nil && j.onlyFirmwareIsLeft() {
		return j.withoutFirmware(r, err)
	}
	if err != nil {
		return r.Reject(change(installer.Part, j.Version), fmt.Errorf("%w; see /var/log/ascend_seclog/ascend_install.log", err))
	}
	r.Note("ran " + name)
	r.Entry.Unfinished = false
	if installer.Part == firmware || needsReboot {
		r.Entry.RebootFrom = r.BootID()
	}
	return nil
}
