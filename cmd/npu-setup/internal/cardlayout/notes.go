package cardlayout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/internal/ascend/sharing"
)

// wholeHost stands in for a chip's number.
const wholeHost = -1

// notes are remarks on chips. The same remark on several is said once.
type notes []note

type note struct {
	text  string
	chips []int
}

func (n *notes) add(chip int, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	i := slices.IndexFunc(*n, func(other note) bool { return other.text == text })
	if i < 0 {
		*n = append(*n, note{text, []int{chip}})
	} else if !slices.Contains((*n)[i].chips, chip) {
		(*n)[i].chips = append((*n)[i].chips, chip)
	}
}

// String is as in "chips 0, 1: a slice vir02 is missing; the host: vnpu-mode is VM".
func (n notes) String() string {
	var parts []string
	for _, note := range n {
		parts = append(parts, nameChips(note.chips)+": "+note.text)
	}
	return strings.Join(parts, "; ")
}

func nameChips(numbers []int) string {
	if slices.Contains(numbers, wholeHost) {
		return "the host"
	}
	return sharing.DescribeChips(numbers)
}
