package survey

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/driver"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/ociruntime"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

// This file checks what the host's operating system allows.

var denied = regexp.MustCompile(`(?i)(access|permission) denied|failed to connect to bus`)

func selinuxJobs(m *machine) Finding {
	if !m.enforcesSELinux() {
		return notSettled("SELinux is not enforcing")
	}
	var findings []Finding
	for _, component := range step.JobComponents {
		entry := m.step(component)
		// The program is copied to the host only for a job.
		ranJob := len(entry.Changes) > 0 && m.Exists(hostrecord.ProgramPath)
		switch {
		case entry.State == node.StepFailed && denied.MatchString(entry.Message):
			findings = append(findings, refuted(fmt.Sprintf("the step %s has failed: %s", component, denied.FindString(entry.Message))))
		case entry.State == node.StepReady && ranJob:
			findings = append(findings, confirmed(fmt.Sprintf("the step %s has changed the host, and is ready", component)))
		}
	}
	return overall(findings, "npu-setup has finished no job here")
}

// isWithin reports whether a path is a directory or lies below it.
func isWithin(hostPath, dir string) bool {
	return strings.HasPrefix(hostPath+"/", strings.TrimSuffix(dir, "/")+"/")
}

func varLibExec(m *machine) Finding {
	const unknown = "the host's mounts cannot be read"
	proc, err := procfs.NewFS(filepath.Join(m.Root, "proc"))
	if err != nil {
		return notSettled(unknown)
	}
	systemd, err := proc.Proc(1)
	if err != nil {
		return notSettled(unknown)
	}
	mounts, _ := systemd.MountInfo()
	var top *procfs.MountInfo
	for _, mount := range mounts {
		// Of two mounts on one directory, the later hides the earlier.
		deepest := top == nil || len(mount.MountPoint) >= len(top.MountPoint)
		if deepest && isWithin(m.Real(hostrecord.Dir), mount.MountPoint) {
			top = mount
		}
	}
	if top == nil {
		return notSettled(unknown)
	}
	if _, forbidden := top.Options["noexec"]; forbidden {
		return refuted(top.MountPoint + " is mounted noexec")
	}
	return confirmed(top.MountPoint + " is not mounted noexec")
}

func baseListSuffices(m *machine) Finding {
	entries := strings.Fields(m.Text(ociruntime.BaseList))
	library := m.libraryDir()
	if len(entries) == 0 || library == "" {
		return notSettled("the runtime or the driver is not installed")
	}
	entries = slices.DeleteFunc(entries, func(entry string) bool { return !m.Exists(entry) })
	var lacks []string
	if !slices.ContainsFunc(entries, func(entry string) bool { return isWithin(path.Join(library, driver.Library), entry) }) {
		lacks = append(lacks, library)
	}
	if !slices.ContainsFunc(entries, func(entry string) bool { return path.Base(entry) == "npu-smi" }) {
		lacks = append(lacks, "npu-smi")
	}
	if len(lacks) > 0 {
		return refuted("no entry that exists gives " + list(lacks))
	}
	return confirmed("its entries give " + library + " and npu-smi")
}

func readableFiles(m *machine) Finding {
	files := []string{ascend.InstallRecord, path.Join(m.driver().Dir, "version.info")}
	for _, kubelet := range m.services("kubelet") {
		if config := host.FlagValue(kubelet.Args(), "--config"); config != "" {
			files = append(files, path.Join("/", config))
		}
	}
	files = slices.DeleteFunc(files, func(file string) bool { return !m.Exists(file) })
	var findings []Finding
	for _, file := range files {
		if closed := closedToOthers(m.Host, m.Real(file)); closed != "" {
			findings = append(findings, refuted(closed))
		}
	}
	switch {
	case len(findings) > 0:
		return overall(findings, "")
	case m.driver().Version == "":
		return notSettled(noDriver)
	case m.enforcesSELinux():
		return notSettled("their modes allow it, but SELinux may not")
	}
	return confirmed("everyone may read " + list(files))
}

// closedToOthers names the file, or the directory above it, whose mode keeps other users from reading it. It is "" if none does.
func closedToOthers(files host.Host, file string) string {
	const read, search = os.FileMode(0o004), os.FileMode(0o001)
	for at, needs := file, read; at != "/"; at, needs = path.Dir(at), search {
		if info, err := os.Stat(files.Local(at)); err == nil && info.Mode()&needs == 0 {
			return fmt.Sprintf("%s has mode %04o", at, info.Mode().Perm())
		}
	}
	return ""
}
