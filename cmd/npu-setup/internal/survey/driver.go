package survey

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/driver"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/host/pci"
)

// This file checks the installed driver.

const noDriver = "no driver is installed"

var (
	errorNumber = regexp.MustCompile(`ERR_NO:0x[0-9a-fA-F]{4}`)
	// installedPackage matches a line of the installers' operation.log.
	installedPackage = regexp.MustCompile(`(?m)^(?:Install|Upgrade) .* (\S*driver\S*) success`)
)

// ranInstallers lists the driver packages that npu-setup has run with success.
func (m *machine) ranInstallers() (names []string) {
	for _, change := range m.step(catalog.Driver).Changes {
		if name, ran := strings.CutPrefix(change, "ran "); ran && driverName.MatchString(name) {
			names = append(names, name)
		}
	}
	return names
}

func firstInstall(m *machine) Finding {
	step := m.step(catalog.Driver)
	switch {
	case step.Unfinished && step.Rejected != nil:
		numbers := errorNumber.FindAllString(m.Text(ascend.InstallLog), -1)
		return refuted(fmt.Sprintf("the first install of %s failed; its log has [%s]", step.Version, list(numbers)))
	case step.FirstInstall == "":
		return notSettled("npu-setup has made no first install here")
	}
	return confirmed(step.FirstInstall + " succeeded under npu-setup")
}

var installedPendingReboot = regexp.MustCompile(`(?i)driver package installed.*reboot needed`)

// firmwareBeforeReboot takes the driver's last words from the job's journal, and the firmware's fate from the record.
func firmwareBeforeReboot(m *machine) Finding {
	step := m.step(catalog.Driver)
	succeeded := slices.ContainsFunc(step.Changes, func(change string) bool { return strings.Contains(change, "-npu-firmware_") })
	failed := step.Rejected != nil && strings.HasPrefix(step.Rejected.Change, "firmware ")
	if !succeeded && !failed {
		return notSettled("npu-setup has run no firmware's installer here")
	}
	journal, err := m.output("journalctl", "--unit=npu-setup-driver", "--output=cat", "--lines=5000", "--no-pager")
	switch {
	case err != nil:
		return notSettled(err.Error())
	case !installedPendingReboot.MatchString(journal):
		return notSettled("the journal has no first install whose driver asked for a reboot")
	case failed:
		return refuted("the driver asked for a reboot, and the firmware is not installed")
	}
	return confirmed("the driver asked for a reboot, and the firmware's installer succeeded")
}

func driverVersion(m *machine) Finding {
	installed, packages := m.driver().Version, m.ranInstallers()
	if installed == "" && len(packages) == 0 {
		return notSettled(noDriver)
	}
	// The installer's own log also knows of an install by hand, and which was the last.
	if logged := installedPackage.FindAllStringSubmatch(m.Text(ascend.OperationLog), -1); len(logged) > 0 {
		packages = []string{path.Base(logged[len(logged)-1][1])}
	}
	packages = slices.DeleteFunc(packages, func(name string) bool { return !driverName.MatchString(name) })
	if len(packages) == 0 || installed == "" {
		return notSettled("no log names the package of the installed driver")
	}
	for _, name := range packages {
		if ascend.SameDriverVersion(firstGroup(driverName, name), installed) {
			return confirmed(installed + " from " + name)
		}
	}
	return refuted(installed + " from " + list(packages))
}

func (m *machine) libraryDir() string { return driver.LibraryDir(m.Host, driver.LoaderDirs(m.Host)) }

func driverFiles(m *machine) Finding {
	if _, err := m.summary(); err != nil {
		return notSettled(err.Error())
	}
	npus, _ := pci.Scan(m.Root) // Without a family, every device is asked for.
	library := refuted(driver.Library + " is not where the loader is told to look")
	if dir := m.libraryDir(); dir != "" {
		library = confirmed(driver.Library + " is in " + dir)
	}
	return overall([]Finding{allExist(m.Host, driver.Devices(npus.Chip())...), library}, "")
}

func (m *machine) withDriver(check func() Finding) Finding {
	if m.driver().Version == "" {
		return notSettled(noDriver)
	}
	return check()
}

func mountedPaths(m *machine) Finding {
	return m.withDriver(func() Finding { return allExist(m.Host, ascend.DCMIDir, "/tmp") })
}

func vnpuConfig(m *machine) Finding {
	return m.withDriver(func() Finding { return allExist(m.Host, "/etc/vnpu.cfg") })
}

// uninstallScripts reads the scripts, and does not run them: even a flag that they do not know makes them write to their log.
func uninstallScripts(m *machine) Finding {
	return m.withDriver(func() Finding {
		ofFirmware, ofDriver := driver.UninstallScripts(m.driver().Dir)
		var findings []Finding
		for _, script := range []string{ofDriver, ofFirmware} {
			switch {
			case strings.Contains(m.Text(script), "--quiet"):
				findings = append(findings, confirmed(script+" knows it"))
			case m.Exists(script):
				findings = append(findings, refuted(script+" does not mention it"))
			case script == ofDriver:
				findings = append(findings, refuted("there is no "+script))
			}
		}
		return overall(findings, "")
	})
}

// users returns the jobs that the driver knows of, and the processes that have a device open.
func (m *machine) users() (jobs []int, holders host.Holders, err error) {
	s, err := m.summary()
	if err != nil {
		return nil, nil, err
	}
	if !s.listsJobs {
		return nil, nil, errors.New("npu-smi has no table of processes")
	}
	holders, err = m.Holders()
	return s.jobs, holders, err
}

func jobHoldsDevice(m *machine) Finding {
	jobs, holders, err := m.users()
	if err != nil {
		return notSettled(err.Error())
	}
	// One may have ended since npu-smi answered.
	jobs = slices.DeleteFunc(slices.Clone(jobs), func(pid int) bool { return !m.Exists(fmt.Sprint("/proc/", pid)) })
	unseen := slices.DeleteFunc(slices.Clone(jobs), func(pid int) bool {
		return slices.ContainsFunc(holders.Jobs(), func(p host.Process) bool { return p.ID() == pid })
	})
	seen := fmt.Sprintf("we see %d of the %d processes that npu-smi lists", len(jobs)-len(unseen), len(jobs))
	switch {
	case len(jobs) == 0:
		return notSettled("no job is running")
	case len(unseen) > 0:
		return refuted(seen)
	}
	return confirmed(seen)
}

func idleHolders(m *machine) Finding {
	jobs, holders, err := m.users()
	names := func(processes host.Holders) (all []string) {
		for _, process := range processes {
			all = append(all, process.Name())
		}
		return all
	}
	switch {
	case err != nil:
		return notSettled(err.Error())
	case len(jobs) > 0:
		return notSettled("a job is running")
	case len(holders.Jobs()) > 0:
		return refuted("npu-smi lists no process, and a device is held by " + list(names(holders.Jobs())))
	}
	return confirmed(fmt.Sprintf("the devices are held by [%s]", list(names(holders))))
}
