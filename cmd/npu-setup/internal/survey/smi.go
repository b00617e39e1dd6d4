package survey

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// summary is what "npu-smi info" says.
type summary struct {
	// addresses are the PCI addresses in the table of chips, in lower case, each once.
	addresses []string
	// listsJobs is true if a table of processes follows. Old drivers print none.
	listsJobs bool
	jobs      []int
}

var (
	busAddress = regexp.MustCompile(`\b[0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]\b`)
	// jobRow has the card and chip in its first cell, and the process's id in its second.
	jobRow = regexp.MustCompile(`(?m)^\s*\|[\d ]+\| *(\d{1,9}) *\|`)
	// chipRow has the card's, the chip's and the logical id, on A3 also the physical one, and the name.
	// A card's management unit has no logical id.
	chipRow = regexp.MustCompile(`(?m)^[ \t]*(\d+)[ \t]+\d+[ \t]+\d+(?:[ \t]+\d+)?[ \t]+(?:Ascend ?)?(\w+)[ \t\r]*$`)
	boardID = regexp.MustCompile(`(?m)^\s*Board ID\s*: *0x([0-9a-fA-F]{1,4})\s*$`)
)

func (m *machine) readSummary() (summary, error) {
	output, err := m.output("npu-smi", "info")
	chips, processes, listsJobs := strings.Cut(strings.ToLower(output), "process id")
	s := summary{addresses: distinct(busAddress.FindAllString(chips, -1)), listsJobs: listsJobs}
	for _, row := range jobRow.FindAllStringSubmatch(processes, -1) {
		pid, _ := strconv.Atoi(row[1])
		s.jobs = append(s.jobs, pid)
	}
	return s, err
}

// chip is one processor in "npu-smi info -m".
type chip struct {
	card string
	// name is without "Ascend", such as "910B3".
	name string
}

func (m *machine) readChips() (chips []chip, err error) {
	output, err := m.output("npu-smi", "info", "-m")
	if err != nil {
		return nil, err
	}
	for _, row := range chipRow.FindAllStringSubmatch(output, -1) {
		chips = append(chips, chip{card: row[1], name: row[2]})
	}
	if len(chips) == 0 {
		return nil, errors.New("npu-smi info -m lists no chip in a form that is known")
	}
	return chips, nil
}

// board returns a card's board id. The rest of that answer has the serial number.
func (m *machine) board(card string) (uint64, error) {
	output, err := m.output("npu-smi", "info", "-t", "board", "-i", card)
	if err != nil {
		return 0, err
	}
	id := firstGroup(boardID, output)
	if id == "" {
		return 0, errors.New("npu-smi names no board id")
	}
	return strconv.ParseUint(id, 16, 16)
}
