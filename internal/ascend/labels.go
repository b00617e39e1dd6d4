package ascend

import "slices"

// The node labels of openFuyao's npu-feature-discovery.
const (
	LabelPresent = "openfuyao.com/npu.present"
	LabelRuntime = "openfuyao.com/container.runtime"
)

// MindCluster's node labels.
const (
	LabelWorker          = "workerselector"
	LabelAccelerator     = "accelerator"
	LabelAcceleratorType = "accelerator-type"
	LabelHostArch        = "host-arch"
	LabelNodeDEnable     = "nodeDEnable"
	LabelServerUsage     = "server-usage"
	// LabelServerType is set by the device plugin to the chip and the AI cores of one
	// card, as in "Ascend310P-8".
	LabelServerType = "servertype"
)

// AcceleratorPrefix starts every value of LabelAccelerator.
const AcceleratorPrefix = "huawei-"

// PresenceLabels lists the keys that say what hardware a node has. The agent writes
// them, and its admission policy allows it these and no others of the vendors'.
func PresenceLabels() []string {
	return []string{
		LabelPresent, LabelRuntime, LabelWorker, LabelAccelerator, LabelAcceleratorType, LabelHostArch, LabelNodeDEnable, LabelServerUsage,
	}
}

// HostArch returns the value of LabelHostArch for an architecture as Kubernetes names it.
func HostArch(arch string) string {
	switch arch {
	case "amd64":
		return "huawei-x86"
	case "arm64":
		return "huawei-arm"
	}
	return arch
}

// The values of the presence labels that are the same on every node that has them.
const (
	WorkerValue      = "dls-worker-node"
	NodeDEnableValue = "on"
)

// LabelValues lists the values that the agent can give a presence label. It returns nil for
// a label that may have any.
func LabelValues(key string) []string {
	switch key {
	case LabelPresent:
		return []string{""}
	case LabelWorker:
		return []string{WorkerValue}
	case LabelNodeDEnable:
		return []string{NodeDEnableValue}
	case LabelHostArch:
		return []string{HostArch("arm64"), HostArch("amd64")}
	case LabelAccelerator:
		var values []string
		for _, chip := range Chips() {
			if value := chip.Accelerator(); !slices.Contains(values, value) {
				values = append(values, value)
			}
		}
		return values
	}
	return nil
}
