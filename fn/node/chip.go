package node

// Chip is a family of Ascend processors.
type Chip string

// The chip families.
const (
	Chip310  Chip = "310"
	Chip310B Chip = "310B"
	Chip310P Chip = "310P"
	Chip910  Chip = "910"
	Chip910B Chip = "910B"
	ChipA3   Chip = "A3"
	ChipA5   Chip = "A5"
)

type chipFacts struct {
	chip                  Chip
	resource, accelerator string
}

var chips = []chipFacts{
	{Chip310, "huawei.com/Ascend310", "huawei-Ascend310"},
	{Chip310B, "huawei.com/Ascend310", ""},
	{Chip310P, "huawei.com/Ascend310P", "huawei-Ascend310P"},
	{Chip910, "huawei.com/Ascend910", "huawei-Ascend910"},
	{Chip910B, "huawei.com/Ascend910", "huawei-Ascend910"},
	{ChipA3, "huawei.com/Ascend910", "huawei-Ascend910"},
	{ChipA5, "huawei.com/npu", "huawei-npu"},
}

// Chips lists every family.
func Chips() []Chip {
	all := make([]Chip, len(chips))
	for i, facts := range chips {
		all[i] = facts.chip
	}
	return all
}

func (c Chip) facts() chipFacts {
	for _, facts := range chips {
		if facts.chip == c {
			return facts
		}
	}
	return chipFacts{}
}

// Resource is the extended resource under which the device plugin offers whole
// cards of this family, or "" for an unknown family.
func (c Chip) Resource() string { return c.facts().resource }

// Accelerator is the value of MindCluster's "accelerator" node label, or ""
// for a family that has none.
func (c Chip) Accelerator() string { return c.facts().accelerator }
