package host

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Process is one of the host's processes.
type Process struct {
	PID int
	dir string
}

// Process returns the process with that id.
func (h Host) Process(pid int) Process {
	return Process{PID: pid, dir: filepath.Join(h.Root, "proc", strconv.Itoa(pid))}
}

func (p Process) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(p.dir, name))
	return string(data)
}

// Name is the process's short name.
func (p Process) Name() string { return strings.TrimSpace(p.read("comm")) }

// Args is its command line.
func (p Process) Args() []string { return strings.Split(p.read("cmdline"), "\x00") }

// Program is the path of its program, which may since have been replaced.
func (p Process) Program() (string, error) {
	program, err := os.Readlink(filepath.Join(p.dir, "exe"))
	return strings.TrimSuffix(program, " (deleted)"), err
}

// Dir is its working directory.
func (p Process) Dir() string {
	dir, _ := os.Readlink(filepath.Join(p.dir, "cwd"))
	return dir
}

// Getenv returns a variable of the environment it started with.
func (p Process) Getenv(name string) string { return field(p.read("environ"), "\x00", name+"=") }

// Parent is its parent's id, or 0.
func (p Process) Parent() int {
	parent, _ := strconv.Atoi(field(p.read("status"), "\n", "PPid:"))
	return parent
}

var serviceGroup = regexp.MustCompile(`(?m)/([^/\n]+)\.service$`)

// Service names the service whose control group holds it, or is "".
func (p Process) Service() string {
	if match := serviceGroup.FindStringSubmatch(p.read("cgroup")); match != nil {
		return match[1]
	}
	return ""
}

func field(text, separator, prefix string) string {
	for item := range strings.SplitSeq(text, separator) {
		if value, ok := strings.CutPrefix(item, prefix); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// Holders are processes that have an NPU device open.
type Holders []Process

var npuDevice = regexp.MustCompile(`/dev/(davinci\d+|vdavinci\d+|davinci_manager\w*|devmm_svm|hisi_hdc)( \(deleted\))?$`)

// Holders lists the processes that have an NPU device open. It fails where it
// cannot see every process, as a short list would pass for an idle node.
func (h Host) Holders() (Holders, error) {
	entries, err := os.ReadDir(filepath.Join(h.Root, "proc"))
	if err != nil {
		return nil, fmt.Errorf("looking for processes that hold an NPU: %w", err)
	}
	var holders Holders
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		process := h.Process(pid)
		holds, err := process.holdsNPU()
		if os.IsPermission(err) {
			return nil, fmt.Errorf("looking for processes that hold an NPU needs a privileged pod: %w", err)
		}
		if holds {
			holders = append(holders, process)
		}
	}
	slices.SortFunc(holders, func(a, b Process) int { return a.PID - b.PID })
	return holders, nil
}

// holdsNPU goes by the names of open files: to stat them could hang on a dead mount.
func (p Process) holdsNPU() (bool, error) {
	descriptors, err := os.ReadDir(filepath.Join(p.dir, "fd"))
	for _, descriptor := range descriptors {
		target, err := os.Readlink(filepath.Join(p.dir, "fd", descriptor.Name()))
		if os.IsPermission(err) {
			return false, err
		}
		if npuDevice.MatchString(target) {
			return true, nil
		}
	}
	return false, err
}

// Jobs leaves out the stack's own monitors, which hold the devices all the time.
func (holders Holders) Jobs() Holders {
	return slices.DeleteFunc(slices.Clone(holders), func(p Process) bool {
		return slices.Contains([]string{"device-plugin", "noded", "npu-exporter", "npu-smi"}, p.Name())
	})
}

// String names the first few, as in "python (pid 12), python (pid 13)".
func (holders Holders) String() string {
	const most = 8
	var names []string
	for _, p := range holders[:min(len(holders), most)] {
		names = append(names, fmt.Sprintf("%s (pid %d)", p.Name(), p.PID))
	}
	if len(holders) > most {
		names = append(names, fmt.Sprintf("and %d more", len(holders)-most))
	}
	return strings.Join(names, ", ")
}
