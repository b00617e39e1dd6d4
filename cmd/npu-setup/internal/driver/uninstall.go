package driver

import (
	"context"
	"fmt"
	"path"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

// Uninstall is the pass that runs Huawei's own uninstallers, firmware first, when
// no process holds a device.
func Uninstall(_ context.Context, r *step.Run) (step.Outcome, error) {
	info := inspect(r, "")
	if !info.Recorded && info.Version == "" {
		if info.unreadable != nil {
			return step.Outcome{}, step.Waitf("%v; repair or delete that file", info.unreadable)
		}
		return uninstalled(r), nil
	}
	if !info.Recorded || info.Misplaced {
		return step.Outcome{}, step.Refusef("Huawei's uninstaller goes by %s, which does not lead to the driver; "+
			"give it the line Driver_Install_Path_Param=%s", ascend.InstallRecord, path.Dir(info.Dir))
	}
	ofFirmware, ofDriver := UninstallScripts(info.Dir)
	if !r.Exists(ofDriver) {
		return step.Outcome{}, step.Refusef("there is no %s; uninstall the driver with its package's --uninstall", ofDriver)
	}
	job := Job{Uninstall: true}
	if r.Exists(ofFirmware) {
		job.Installers = append(job.Installers, Installer{firmware, ofFirmware})
	}
	job.Installers = append(job.Installers, Installer{driver, ofDriver})
	if err := checkIdle(r.Host, "the driver's removal"); err != nil {
		return step.Outcome{}, err
	}
	return r.HandOver("uninstall driver "+info.Version, job)
}

// UninstallScripts returns where Huawei's uninstallers are, for a driver in that directory.
func UninstallScripts(dir string) (ofFirmware, ofDriver string) {
	const script = "script/uninstall.sh"
	return path.Join(dir, "../firmware", script), path.Join(dir, script)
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
			return step.Outcome{}, fmt.Errorf("uninstalling the %s: %w; see %s", script.Part, err, ascend.InstallLog)
		}
	}
	if found := inspect(r, ""); found.Recorded && found.Version != "" {
		return step.Outcome{}, fmt.Errorf("the uninstaller has left driver %s; uninstall it with its package's --uninstall", found.Version)
	}
	return uninstalled(r), nil
}
