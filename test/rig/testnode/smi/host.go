package smi

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/host/pci"
)

// What the chips hold is in files below the driver's directory, which the device plugin's pod mounts. LoadDriver empties it.
const (
	stateDir = ascend.DriverDir + "/standin"
	// sliceDir has a file for each slice, named by its id. It holds the chip's number and the template, as in "3 vir02".
	sliceDir = stateDir + "/slices"
	modeFile = stateDir + "/vm-mode"
)

func sharedFile(chip int) string { return fmt.Sprint(stateDir, "/shared/", chip) }

// InVM is a file that makes the host a virtual machine.
const InVM = "/run/standin/in-vm"

// BrokenChip is a file that makes each change to a chip fail.
func BrokenChip(number int) string { return fmt.Sprint("/run/standin/broken-chip-", number) }

// SliceInContainer is a file that gives a slice to a container.
func SliceInContainer(id int) string { return fmt.Sprint("/run/standin/slice-in-container-", id) }

// Host is the root directory of a host.
type Host string

func (h Host) path(hostPath string) string { return filepath.Join(string(h), hostPath) }

func (h Host) has(hostPath string) bool {
	_, err := os.Stat(h.path(hostPath))
	return err == nil
}

// write is atomic, as a test may kill the program at any moment.
func (h Host) write(hostPath, text string) error {
	file := h.path(hostPath)
	return errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file+"~", []byte(text), 0o644), os.Rename(file+"~", file))
}

func (h Host) mark(hostPath string, present bool) error {
	if present {
		return h.write(hostPath, "")
	}
	return os.RemoveAll(h.path(hostPath))
}

type chip struct{ number, card, index int }

// chips numbers plug-in cards by their slots, as servers do, so that no card's id is its chip's number.
func (h Host) chips() (family ascend.Chip, chips []chip) {
	npus, _ := pci.Scan(string(h)) // A bus that cannot be read has no cards.
	family = npus.Chip()
	perCard := npus.Processors() / max(npus.Cards(), 1)
	for number := range npus.Processors() {
		card := number / perCard
		if family == ascend.Chip310P {
			card = 3*card + 1
		}
		chips = append(chips, chip{number, card, number % perCard})
	}
	return family, chips
}

// Slice is a vNPU.
type Slice struct {
	ID, Chip int
	Template string
}

// Slices lists the host's slices by id.
func (h Host) Slices() (all []Slice) {
	entries, _ := os.ReadDir(h.path(sliceDir))
	for _, entry := range entries {
		var s Slice
		text, _ := os.ReadFile(h.path(sliceDir + "/" + entry.Name()))
		if _, err := fmt.Sscanf(entry.Name()+" "+string(text), "%d %d %s", &s.ID, &s.Chip, &s.Template); err == nil {
			all = append(all, s)
		}
	}
	return all
}

// Describe lists all that differs from a host with a new driver, as in "slice 100 vir02 on 0" and "shared 1".
func (h Host) Describe() (lines []string) {
	for _, s := range h.Slices() {
		lines = append(lines, fmt.Sprintf("slice %d %s on %d", s.ID, s.Template, s.Chip))
	}
	_, chips := h.chips()
	for _, chip := range chips {
		if h.has(sharedFile(chip.number)) {
			lines = append(lines, "shared "+strconv.Itoa(chip.number))
		}
	}
	if h.has(modeFile) {
		lines = append(lines, "vnpu-mode VM")
	}
	for _, file := range []savedFile{savedSlices, savedShares} {
		if on, _ := file.read(h); on != file.byDefault {
			lines = append(lines, file.firstLine(on))
		}
	}
	return lines
}

// LoadDriver does what a boot or a new driver does to the chips: they lose all, and Restore follows.
func (h Host) LoadDriver() error {
	for _, s := range h.Slices() {
		if err := os.RemoveAll(h.path(fmt.Sprint(ascend.VNPUDevicePrefix, s.ID))); err != nil {
			return err
		}
	}
	return os.RemoveAll(h.path(stateDir))
}

// Restore runs the commands that the driver has saved. As in the driver's scripts, one that fails stops no other.
func (h Host) Restore() {
	for _, file := range []savedFile{savedSlices, savedShares} {
		_, saved := file.read(h)
		for _, line := range saved {
			_, command, _ := strings.Cut(line, "npu-smi ")
			h.Run(strings.Fields(command), strings.NewReader("Y"), io.Discard)
		}
	}
}
