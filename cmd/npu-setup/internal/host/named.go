package host

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strconv"
)

// ProcessesNamed lists a user's processes that have one of those short names, in order. It reads no
// command line, which a process that is stuck in the driver can block.
func (h Host) ProcessesNamed(uid uint64, names ...string) []Process {
	proc, err := h.procFS()
	if err != nil {
		return nil
	}
	all, _ := proc.AllProcs() // Those that cannot be seen are not listed.
	sort.Sort(all)
	var found []Process
	for _, candidate := range all {
		if name, _ := candidate.Comm(); !slices.Contains(names, name) {
			continue
		}
		if status, err := candidate.NewStatus(); err == nil && status.UIDs[0] == uid {
			found = append(found, Process{proc: candidate})
		}
	}
	return found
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
