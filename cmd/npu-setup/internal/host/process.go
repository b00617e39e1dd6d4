package host

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
)

// Process is one of the host's processes. What cannot be read of it is empty.
type Process struct{ proc procfs.Proc }

func (h Host) procFS() (procfs.FS, error) { return procfs.NewFS(filepath.Join(h.Root, "proc")) }

// procLink reads one of a process's links. procfs would hide why that failed.
func (h Host) procLink(pid int, name string) (string, error) {
	return os.Readlink(filepath.Join(h.Root, "proc", strconv.Itoa(pid), name))
}

// Process returns the process with that id, and the path of its program, which may
// since have been replaced.
func (h Host) Process(pid int) (p Process, program string, err error) {
	program, err = h.procLink(pid, "exe")
	if err != nil {
		return Process{}, "", err
	}
	processes, err := h.procFS()
	if err != nil {
		return Process{}, "", err
	}
	p.proc, err = processes.Proc(pid)
	return p, strings.TrimSuffix(program, " (deleted)"), err
}

// processes lists all, by id.
func (h Host) processes() (procfs.Procs, error) {
	proc, err := h.procFS()
	if err != nil {
		return nil, err
	}
	all, err := proc.AllProcs()
	sort.Sort(all)
	return all, err
}

// ProcessesNamed lists a user's processes that have one of those names, in order. It reads no
// command line, which a process that is stuck in the driver can block.
func (h Host) ProcessesNamed(uid uint64, names ...string) (found []Process) {
	all, _ := h.processes() // Those that cannot be seen are not listed.
	for _, candidate := range all {
		if !(Process{candidate}).isNamed(names) {
			continue
		}
		if status, err := candidate.NewStatus(); err == nil && status.UIDs[0] == uid {
			found = append(found, Process{candidate})
		}
	}
	return found
}

func (p Process) isNamed(names []string) bool {
	const maxLength = 15 // The kernel cuts a process's name there.
	short := p.Name()
	return slices.ContainsFunc(names, func(name string) bool { return name[:min(len(name), maxLength)] == short })
}

// ID is the process's id.
func (p Process) ID() int { return p.proc.PID }

// HasOwnPIDs reports whether the process is in a container's own PID namespace.
func (p Process) HasOwnPIDs() bool {
	status, _ := p.proc.NewStatus()
	return len(status.NSpids) > 1
}

// FilesOf returns the file system that a process sees, such as its container's.
func (h Host) FilesOf(p Process) (Host, error) {
	root := filepath.Join(h.Root, "proc", strconv.Itoa(p.ID()), "root")
	if _, err := os.ReadDir(root); err != nil {
		return Host{}, fmt.Errorf("the files of %s cannot be seen: %w", p.Name(), err)
	}
	return Host{Root: root, Log: h.Log}, nil
}

// Name is the process's short name.
func (p Process) Name() string {
	name, _ := p.proc.Comm()
	return name
}

// Args is its command line.
func (p Process) Args() []string {
	args, _ := p.proc.CmdLine()
	return args
}

// FlagValue returns the last value of a flag with one of those names, given as "NAME=VALUE" or as "NAME VALUE".
func FlagValue(args []string, names ...string) (value string) {
	for i, arg := range args {
		switch name, inline, hasInline := strings.Cut(arg, "="); {
		case !slices.Contains(names, name):
		case hasInline:
			value = inline
		case i+1 < len(args):
			value = args[i+1]
		}
	}
	return value
}

// Dir is its working directory.
func (p Process) Dir() string {
	dir, _ := p.proc.Cwd()
	return dir
}

// Getenv returns a variable of the environment it started with.
func (p Process) Getenv(name string) string {
	variables, _ := p.proc.Environ()
	for _, variable := range variables {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// Parent is its parent's id.
func (p Process) Parent() int {
	stat, _ := p.proc.Stat()
	return stat.PPID
}

// Service names the service whose control group holds it.
func (p Process) Service() string {
	groups, _ := p.proc.Cgroups()
	for _, group := range groups {
		if name, ok := strings.CutSuffix(path.Base(group.Path), ".service"); ok {
			return name
		}
	}
	return ""
}
