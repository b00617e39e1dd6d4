package host

import (
	"os"
	"path"
	"path/filepath"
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
