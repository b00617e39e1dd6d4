package node

// TestsKey is the key of the agent's ConfigMap that holds Tests. It is absent if they are
// unset. No agent reads it.
const TestsKey = "tests.yaml"

// LabelTest is on each pod of `kubectl npu test`, and holds the level.
const LabelTest = "npu.openfuyao.com/test"

// Tests is what the policy tells `kubectl npu test`.
type Tests struct {
	// PyTorch gives the image for each chip, mirrored and pinned.
	PyTorch map[Chip]string `json:"pytorch,omitempty"`
}
