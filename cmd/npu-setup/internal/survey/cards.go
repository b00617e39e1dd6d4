package survey

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/host/pci"
)

// This file holds what we read from the PCI bus against what the driver says.

// chipNames is searched in order. "910B" with no digit is of the first generation, and npu-smi calls an A3 chip "Ascend910".
var chipNames = []struct {
	pattern *regexp.Regexp
	family  ascend.Chip
}{
	{regexp.MustCompile(`^310P`), ascend.Chip310P},
	{regexp.MustCompile(`^310B`), ascend.Chip310B},
	{regexp.MustCompile(`^310$`), ascend.Chip310},
	{regexp.MustCompile(`^(910B|A2G)\d`), ascend.Chip910B},
	{regexp.MustCompile(`^910(Pro|Premium)?[AB]$`), ascend.Chip910},
	{regexp.MustCompile(`^910(_93\w+)?$`), ascend.ChipA3},
	{regexp.MustCompile(`^950`), ascend.ChipA5},
}

func (c chip) family() ascend.Chip {
	for _, row := range chipNames {
		if row.pattern.MatchString(c.name) {
			return row.family
		}
	}
	return ""
}

// cards has both views of the NPUs that are not set aside for a virtual machine.
type cards struct {
	onBus     pci.NPUs
	addresses []string
	chips     []chip
}

func (m *machine) cards() (cards, error) {
	onBus, busErr := pci.Scan(m.Root)
	summary, summaryErr := m.summary()
	chips, chipsErr := m.chips()
	return cards{onBus.OfHost(), summary.addresses, chips}, cmp.Or(busErr, summaryErr, chipsErr)
}

// identity spells a function's ids as lspci does, whether or not we know them.
func (m *machine) identity(address string) string {
	id := func(name string) string {
		return strings.TrimPrefix(m.Text(path.Join(pci.BusDir, address, name)), "0x")
	}
	return fmt.Sprintf("%s:%s (subsystem %s:%s, class %s)",
		id("vendor"), id("device"), id("subsystem_vendor"), id("subsystem_device"), id("class"))
}

func pciIDs(m *machine) Finding {
	c, err := m.cards()
	if err != nil {
		return notSettled(err.Error())
	}
	name, named := c.chips[0].name, c.chips[0].family()
	var findings []Finding
	for _, address := range c.addresses {
		i := slices.IndexFunc(c.onBus, func(d pci.Device) bool { return d.Address == address })
		seen := fmt.Sprintf("%s is a %s to npu-smi", m.identity(address), name)
		switch {
		case !m.Exists(path.Join(pci.BusDir, address)):
			findings = append(findings, notSettled("npu-smi names an address that is not on the bus"))
		case i < 0:
			findings = append(findings, refuted(seen+", and no NPU to us"))
		case named == "":
			findings = append(findings, notSettled(seen+", a name that is not known"))
		case named != c.onBus[i].Chip:
			findings = append(findings, refuted(fmt.Sprintf("%s, and a %s to us", seen, c.onBus[i].Chip)))
		default:
			findings = append(findings, confirmed(seen))
		}
	}
	return overall(findings, "npu-smi names no PCI address")
}

func chipCount(m *machine) Finding {
	c, err := m.cards()
	if err != nil {
		return notSettled(err.Error())
	}
	seen := fmt.Sprintf("%d PCI functions, which we count as %d chips; npu-smi has %d chips at %d addresses",
		len(c.onBus), c.onBus.Processors(), len(c.chips), len(c.addresses))
	switch {
	case c.onBus.Processors() == len(c.chips):
		return confirmed(seen)
	case len(c.onBus) == 0:
		return notSettled(seen)
	case len(c.addresses) < len(c.onBus) && len(c.chips) < c.onBus.Processors():
		return notSettled(seen + "; a card may be down")
	}
	return refuted(seen)
}

// boards has the accelerator-type that openFuyao's npu-feature-discovery gives each board id.
var boards = map[string][]uint64{
	"module":                 {0x02, 0x21, 0x24, 0x27, 0x28},
	"module-910b-8":          {0x30, 0x31, 0x32, 0x34, 0x38},
	"module-910b-16":         {0x50, 0x51, 0x52, 0x53},
	"card":                   {0x01, 0x03, 0x06},
	"card-910b-2":            {0x10, 0x11, 0x12, 0x13},
	"module-a3-16":           {0xb1, 0xb3},
	"module-a3-16-super-pod": {0xb0, 0xb2},
}

func acceleratorType(m *machine) Finding {
	c, err := m.cards()
	if err != nil {
		return notSettled(err.Error())
	}
	ours := c.onBus.Model().AcceleratorType
	if ours == "" {
		return notSettled("we give these cards no type")
	}
	board, err := m.board(c.chips[0].card)
	if err != nil {
		return notSettled(err.Error())
	}
	seen := fmt.Sprintf("%d times %s is %s to us; board %#02x", len(c.onBus), m.identity(c.onBus[0].Address), ours, board)
	for theirs, ids := range boards {
		switch {
		case !slices.Contains(ids, board):
		case theirs == ours:
			return confirmed(seen + " is that too")
		default:
			return refuted(seen + " is " + theirs)
		}
	}
	return notSettled(seen + " is not known")
}
