package driver

import (
	"context"
	"fmt"
	"path"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/internal/host/driverinfo"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

// Uninstall is the pass that runs Huawei's own uninstallers, firmware first, when
// no process holds a device.
func Uninstall(_ context.Context, r *step.Run) (step.Outcome, error) {
	info, err := driverinfo.Read(r.Root, "")
	if err != nil {
		return step.Outcome{}, err
	}
	if !info.Recorded && info.Version == "" {
		return uninstalled(r), nil
	}
	const script = "script/uninstall.sh"
	job := Job{Uninstall: true}
	if own := path.Join(info.Dir, "../firmware", script); r.Exists(own) {
		job.Installers = append(job.Installers, Installer{firmware, own})
	}
	own := path.Join(info.Dir, script)
	if !r.Exists(own) {
		return step.Outcome{}, step.Refusef("there is no %s; uninstall the driver with its package's --uninstall", own)
	}
	job.Installers = append(job.Installers, Installer{driver, own})
	if err := checkIdle(r.Host, "the driver's removal"); err != nil {
		return step.Outcome{}, err
	}
	return r.HandOver("uninstall driver "+info.Version, job)
}

func uninstalled(r *step.Run) step.Outcome {
	r.Entry = hostrecord.Step{Changes: r.Entry.Changes}
	return step.Ready("no driver is installed")
}

func (j *Job) uninstall(ctx context.Context, r *step.Run) (step.Outcome, error) {
	if err := checkIdle(r.Host, "the driver's removal"); err != nil {
		return step.Outcome{}, err
	}
	for _, script := range j.Installers {
		if !r.Exists(script.Path) {
			continue // It has run, and removed itself.
		}
		if _, err := runInstaller(ctx, r.Host, script.Path, "--quiet"); err != nil {
			return step.Outcome{}, fmt.Errorf("uninstalling the %s: %w", script.Part, err)
		}
	}
	return uninstalled(r), nil
}
