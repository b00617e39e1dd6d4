package driver

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

// Job is an install or upgrade, done on the host.
type Job struct {
	Version string `json:"version"`
	Dir     string `json:"dir"`
	// Fresh is true on a host that had no driver; Upgrade, on one that has a whole one.
	Fresh   bool `json:"fresh"`
	Upgrade bool `json:"upgrade"`
	// Misplaced is true if the install record would send the installer to another directory than Dir.
	Misplaced bool `json:"misplaced,omitempty"`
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
		if j.Dir != ascend.DriverDir || j.Misplaced {
			argv = append(argv, "--install-path="+path.Dir(j.Dir))
		}
	}
	return argv
}

func (j *Job) describe(r *step.Run, accountCommands [][]string) {
	commands := slices.Concat(j.Prerequisites, accountCommands)
	for _, installer := range j.Installers {
		commands = append(commands, j.command(installer))
	}
	for _, argv := range commands {
		fmt.Fprintln(r.Plan, "would run", strings.Join(argv, " "))
	}
}

// Work does a Job. An installer that fails is not run again unasked.
func Work(ctx context.Context, r *step.Run, j *Job, giveUp bool) (step.Outcome, error) {
	switch {
	case j.Uninstall && giveUp:
		return step.Outcome{}, errors.New("the driver's removal was cut short again and again; run it once more")
	case j.Uninstall:
		return j.uninstall(ctx, r)
	case giveUp && len(j.Installers) > 0:
		return step.Outcome{}, j.fail(r, errors.New("the install was cut short again and again"))
	}
	if len(j.Installers) > 0 && !j.onlyFirmwareIsLeft() {
		if err := j.prepare(ctx, r); err != nil {
			return step.Outcome{}, err
		}
		// Staging and preparing take minutes, in which someone else may have installed a driver, or a job may have started.
		found := inspect(r, j.Dir)
		if j.Fresh && !j.Begun && !found.needsFirstInstall {
			return assess(ctx, r, found), nil
		}
		if err := j.begin(r); err != nil {
			return step.Outcome{}, err
		}
	}
	for len(j.Installers) > 0 {
		if err := j.run(ctx, r, j.Installers[0]); err != nil {
			return step.Outcome{}, j.fail(r, err)
		}
		j.Installers = j.Installers[1:]
		if err := r.Checkpoint(j); err != nil {
			r.Log.Warn("could not save the job's progress", "error", err)
		}
	}
	r.Entry.Rejected = nil
	if err := r.RemoveTree(StagingDir(r.Host)); err != nil {
		r.Log.Warn("could not delete the packages", "error", err)
	}
	return assess(ctx, r, inspect(r, j.Dir)), nil
}

// begin notes that the first installer is about to run, unless a device is in use.
func (j *Job) begin(r *step.Run) error {
	if err := checkIdle(r.Host, "driver "+j.Version); err != nil {
		return err
	}
	// The installer resets the chips, so the device plugin must wait until the sharing step has seen them again.
	if err := r.Remove(hostrecord.LayoutPath); err != nil {
		return err
	}
	j.Begun, j.Prerequisites = true, nil // A job that a boot resumes may have no network.
	return r.Checkpoint(j)
}

// onlyFirmwareIsLeft is true in an install whose driver is in place, and may be in use.
func (j *Job) onlyFirmwareIsLeft() bool {
	return !j.Upgrade && len(j.Installers) > 0 && j.Installers[0].Part == firmware
}

// fail keeps the next installer from being run again unasked, and returns the error that says so.
func (j *Job) fail(r *step.Run, cause error) error {
	next := j.Installers[0]
	inspect(r, j.Dir) // The record is to show what the installer has left.
	dropDownloads(r)  // The next try fetches them anew, in case they are to blame.
	if !j.onlyFirmwareIsLeft() {
		return r.Reject(changeID(next.Part, j.Version), cause)
	}
	// The host has a driver, so no later pass installs anything.
	r.Entry.FirmwareOwed = ""
	r.Entry.Rejected = &hostrecord.Rejection{
		Change: changeID(firmware, j.Version),
		Message: fmt.Sprintf("the driver is installed, but not its firmware: %v. Run %s by hand, with --full --quiet; "+
			"reboot the node, and then: npu-setup retry driver", cause, next.Path),
	}
	return r.Rejected(r.Entry.Rejected.Change)
}

// run runs one installer. The record says beforehand what would be left undone if it never returned.
func (j *Job) run(ctx context.Context, r *step.Run, installer Installer) error {
	if j.onlyFirmwareIsLeft() {
		// The stack's own monitors open the devices as soon as there are any.
		holders, err := r.Holders()
		if err != nil {
			return err
		}
		if jobs := holders.Jobs(); len(jobs) > 0 {
			return fmt.Errorf("a job holds a device: %s", jobs)
		}
	}
	if installer.Part == driver {
		j.noteDriverStart(r)
	}
	name := path.Base(installer.Path)
	if err := r.Progress("running " + name); err != nil {
		return err
	}
	needsReboot, err := runInstaller(ctx, r.Host, j.command(installer)...)
	if err != nil {
		return fmt.Errorf("%w; see %s%s", err, ascend.InstallLog, shellHint(r.Host))
	}
	r.Note("ran " + name)
	if installer.Part == firmware || needsReboot {
		r.Entry.RebootFrom = r.BootID()
	}
	if installer.Part == firmware {
		r.Entry.FirmwareOwed = ""
		return nil
	}
	if j.Fresh {
		r.Entry.FirstInstall = name
	}
	r.Entry.Unfinished, r.Entry.UpgradeFrom = false, ""
	if found := inspect(r, j.Dir); !ascend.SameDriverVersion(found.Version, j.Version) {
		return errors.Join(fmt.Errorf("the installer succeeded, but the host has driver %q", found.Version), found.unreadable)
	}
	return nil
}

func (j *Job) noteDriverStart(r *step.Run) {
	if j.Fresh {
		r.Entry.Unfinished = true
	} else if found := inspect(r, j.Dir); !found.unfinished {
		r.Entry.UpgradeFrom = found.version()
	}
	if len(j.Installers) > 1 {
		r.Entry.FirmwareOwed = j.Installers[1].Path
	}
}
