package node

import "github.com/npu-render/npu-render/internal/ascend"

// Chip is a family of Ascend processors. Its method Resource gives the extended
// resource of its whole cards, and Accelerator the value of MindCluster's
// "accelerator" node label. Both give "" for an unknown family.
type Chip = ascend.Chip

// The chip families.
const (
	Chip310  = ascend.Chip310
	Chip310B = ascend.Chip310B
	Chip310P = ascend.Chip310P
	Chip910  = ascend.Chip910
	Chip910B = ascend.Chip910B
	ChipA3   = ascend.ChipA3
	ChipA5   = ascend.ChipA5
)

// Chips lists every family.
func Chips() []Chip { return ascend.Chips() }
