// Package ascend holds the names that Huawei and openFuyao have chosen: chips,
// resources, labels, ConfigMaps, paths and package files.
package ascend

import "slices"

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
	chip Chip
	// name follows ResourcePrefix in the resource, and AcceleratorPrefix in the label.
	name, packagePrefix string
}

var chips = []chipFacts{
	{Chip310, "Ascend310", ""},
	{Chip310B, "Ascend310", ""},
	{Chip310P, "Ascend310P", "Ascend-hdk-310p-npu"},
	{Chip910, "Ascend910", "Ascend-hdk-910-npu"},
	{Chip910B, "Ascend910", "Ascend-hdk-910b-npu"},
	{ChipA3, "Ascend910", "Atlas-A3-hdk-npu"},
	{ChipA5, "npu", ""},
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
	if i := slices.IndexFunc(chips, func(facts chipFacts) bool { return facts.chip == c }); i >= 0 {
		return chips[i]
	}
	return chipFacts{}
}

// Resource is the extended resource under which the device plugin offers whole
// cards of this family, or "" for an unknown family.
func (c Chip) Resource() string { return prefixed(ResourcePrefix, c.facts().name) }

// Accelerator is the value of MindCluster's "accelerator" node label, or "" for an
// unknown family. The scheduler derives a node's resource name from it.
func (c Chip) Accelerator() string { return prefixed(AcceleratorPrefix, c.facts().name) }

// HasLinks reports whether the family's cards have network ports of their own.
func (c Chip) HasLinks() bool { return c.HasAddresses() || c == ChipA5 }

// HasAddresses reports whether the device plugin publishes the addresses of those ports.
func (c Chip) HasAddresses() bool { return c == Chip910 || c == Chip910B || c == ChipA3 }

// SharesPlainly reports whether shareDevCount alone makes the device plugin offer each card
// several times. For the other families it does so only under soft sharing.
func (c Chip) SharesPlainly() bool { return c == Chip310B || c == Chip310P }

func prefixed(prefix, name string) string {
	if name == "" {
		return ""
	}
	return prefix + name
}
