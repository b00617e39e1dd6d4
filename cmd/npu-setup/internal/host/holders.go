package host

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
)

// Holders are processes that have an NPU device open.
type Holders []Process

var npuDevice = regexp.MustCompile(`(` + strings.Join([]string{
	ascend.CardDevicePrefix + `\d+`, ascend.VNPUDevicePrefix + `\d+`, ascend.ManagerDevice + `\w*`, ascend.MemoryDevice, ascend.ChannelDevice,
}, "|") + `)( \(deleted\))?$`)

// Holders lists the processes that have an NPU device open. It fails where it
// cannot see every process, as a short list would pass for an idle node.
func (h Host) Holders() (Holders, error) {
	processes, err := h.processes()
	if err != nil {
		return nil, fmt.Errorf("looking for processes that hold an NPU: %w", err)
	}
	var holders Holders
	for _, process := range processes {
		holds, err := h.holdsNPU(process)
		if errors.Is(err, fs.ErrPermission) {
			return nil, fmt.Errorf("looking for processes that hold an NPU needs a privileged pod: %w", err)
		}
		if holds {
			holders = append(holders, Process{process})
		}
	}
	return holders, nil
}

// holdsNPU goes by the names of open files: to stat them could hang on a dead mount.
// It does not use FileDescriptorTargets, which passes over a link that it may not read.
func (h Host) holdsNPU(process procfs.Proc) (bool, error) {
	descriptors, err := process.FileDescriptors()
	for _, descriptor := range descriptors {
		target, err := h.procLink(process.PID, fmt.Sprint("fd/", descriptor))
		if errors.Is(err, fs.ErrPermission) {
			return false, err
		}
		if npuDevice.MatchString(target) {
			return true, nil
		}
	}
	return false, err
}

// Jobs leaves out the stack's own processes, which hold the devices all the time.
func (holders Holders) Jobs() Holders {
	var ours []string
	for _, component := range catalog.All() {
		ours = append(ours, component.Processes...)
	}
	return slices.DeleteFunc(slices.Clone(holders), func(p Process) bool { return p.isNamed(ours) })
}

// String names the first few, as in "python (pid 12), python (pid 13)".
func (holders Holders) String() string {
	const most = 8
	var names []string
	for _, p := range holders[:min(len(holders), most)] {
		names = append(names, fmt.Sprintf("%s (pid %d)", p.Name(), p.ID()))
	}
	if len(holders) > most {
		names = append(names, fmt.Sprintf("and %d more", len(holders)-most))
	}
	return strings.Join(names, ", ")
}
