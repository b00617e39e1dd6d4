package ascend

import "strings"

// ResourcePrefix starts the name of every resource that the device plugin offers.
const ResourcePrefix = "huawei.com/"

// CoreResource is offered, one for each AI core, in dynamic vNPU mode.
const CoreResource = ResourcePrefix + "npu-core"

// VisibleDevicesVariable tells the Ascend runtime which cards a container gets.
const VisibleDevicesVariable = "ASCEND_VISIBLE_DEVICES"

// SoftShares is how many times the device plugin offers each card under soft sharing.
const SoftShares = 100

// IsNPUResource reports whether an extended resource is a card, or a part of one. Besides
// MindCluster's names it knows those of other plugins, such as "huawei.com/ascend-1980"
// and "huawei.com/vnpu-number".
func IsNPUResource(name string) bool {
	kind, vendors := strings.CutPrefix(strings.ToLower(name), ResourcePrefix)
	if !vendors {
		return false
	}
	if rest, found := strings.CutPrefix(kind, "npu-"); found {
		// Cores, a vNPU or a model number, but not something that only serves the cards.
		return rest == "core" || strings.IndexAny(rest, "0123456789") == 0
	}
	return kind == "npu" || strings.HasPrefix(kind, "ascend") || strings.HasPrefix(kind, "vnpu")
}
