package ascend

import "slices"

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
			if value := chip.Accelerator(); value != "" && !slices.Contains(values, value) {
				values = append(values, value)
			}
		}
		return values
	}
	return nil
}
