package nodepool

import (
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

// LabelRetired reports whether the agent has stopped writing a presence label under a pool's
// release. It leaves such a label on the nodes that have it, because jobs may select on it.
func LabelRetired(key string, pool node.Pool, chip node.Chip) bool {
	if pool.LegacyLabels {
		return false
	}
	if key == ascend.LabelAccelerator {
		// The device plugin has taken it over, but gives a 310B none, and Volcano refuses a node without it.
		return chip != node.Chip310B
	}
	return key == ascend.LabelNodeDEnable || key == ascend.LabelServerUsage
}
