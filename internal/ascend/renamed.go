package ascend

// More of what the device plugin writes on a Node.
const (
	// LabelChipName is the chip as the driver names it, such as "910B3".
	LabelChipName = "node.kubernetes.io/npu.chip.name"
	// AnnotationBaseDevices lists every device that the plugin found, with its address.
	AnnotationBaseDevices = "baseDeviceInfos"
)

// newNames gives, for those that we read, the names that MindCluster's source has from about 26.2. For now it also writes the old ones.
var newNames = map[string]string{
	LabelChipName:         "huawei.com/npu.chip.name",
	LabelServerType:       "huawei.com/npu.server.type",
	AnnotationBaseDevices: "huawei.com/npu.base-device-infos",
}

// KeyIn returns the name under which a Node's labels or annotations hold one of MindCluster's, given
// its old name: the new one if the Node has that, and else the old.
func KeyIn(metadata map[string]string, oldName string) string {
	if newName, renamed := newNames[oldName]; renamed && metadata[newName] != "" {
		return newName
	}
	return oldName
}

// ValueIn returns the value under KeyIn, or "".
func ValueIn(metadata map[string]string, oldName string) string {
	return metadata[KeyIn(metadata, oldName)]
}
