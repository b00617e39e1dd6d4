package ascend

import "strings"

// ResourcePrefix starts the name of every resource that the device plugin offers.
const ResourcePrefix = "huawei.com/"

// CoreResource is offered, one for each AI core, in dynamic vNPU mode.
const CoreResource = ResourcePrefix + "npu-core"

// VisibleDevicesVariable tells the Ascend runtime which cards a container gets.
const VisibleDevicesVariable = "ASCEND_VISIBLE_DEVICES"

// IsNPUResource reports whether an extended resource is a card, or a part of one.
func IsNPUResource(name string) bool {
	kind, vendors := strings.CutPrefix(name, ResourcePrefix)
	if !vendors {
		return false
	}
	return strings.HasPrefix(kind, "Ascend") || strings.HasPrefix(kind, "npu") || strings.HasPrefix(kind, "vnpu")
}
