package npusmi

import (
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/npu-render/npu-render/internal/ascend/sharing"
)

// Slice is a vNPU.
type Slice struct {
	ID       int
	Template string
	// InUse is true while a container has it.
	InUse bool
}

// FirstSliceID is the lowest id that the driver takes for a slice of the chip.
func (c Chip) FirstSliceID() int { return 100 + sharing.MaxSlices*c.Number }

var (
	sliceCount = regexp.MustCompile(`Total number of vnpu: *(\d+)`)
	// sliceRow has the id, the group, the container, the status and the template.
	sliceRow    = regexp.MustCompile(`(?m)^\| *(\d{1,5}) *\|[^|\n]*\|[^|\n]*\| *(\w+) *\| *(\w+) *\|`)
	templateRow = regexp.MustCompile(`(?m)^\| *(vir\w+) `)
)

// Slices lists a chip's slices. It fails unless it can read as many as npu-smi counts.
func (t Tool) Slices(ctx context.Context, chip Chip) ([]Slice, error) {
	output, err := t.info(ctx, "info-vnpu", chip.address()...)
	if err != nil {
		return nil, err
	}
	var found []Slice
	for _, row := range sliceRow.FindAllStringSubmatch(output, -1) {
		id, _ := strconv.Atoi(row[1]) // The pattern allows only digits.
		found = append(found, Slice{ID: id, InUse: row[2] == "1", Template: row[3]})
	}
	if count := sliceCount.FindStringSubmatch(output); count == nil || count[1] != strconv.Itoa(len(found)) {
		return nil, Refusal{output}
	}
	return found, nil
}

// Templates lists those that a chip's model has.
func (t Tool) Templates(ctx context.Context, chip Chip) (names []string, err error) {
	output, err := t.info(ctx, "template-info", "-i", strconv.Itoa(chip.Card))
	for _, row := range templateRow.FindAllStringSubmatch(output, -1) {
		names = append(names, row[1])
	}
	if err == nil && len(names) == 0 {
		return nil, Refusal{output}
	}
	return names, err
}

// Create makes a slice with that id. It fails if the id is taken.
func (t Tool) Create(ctx context.Context, chip Chip, id int, template string) error {
	return t.set(ctx, "create-vnpu", append(chip.address(), "-f", template, "-v", strconv.Itoa(id))...)
}

// Destroy ends a slice.
func (t Tool) Destroy(ctx context.Context, chip Chip, id int) error {
	return t.set(ctx, "destroy-vnpu", append(chip.address(), "-v", strconv.Itoa(id))...)
}

// DestroyCommand is Destroy for an administrator to run.
func DestroyCommand(chip Chip, id int) string {
	return "npu-smi set -t destroy-vnpu " + strings.Join(chip.address(), " ") + " -v " + strconv.Itoa(id)
}
