package policy

import "github.com/npu-render/npu-render/fn/node"

// Tests holds what `kubectl npu test` needs beyond the stack's own images.
type Tests struct {
	// PyTorch lists the chips on which the levels compute and collective may run. Their
	// images are mirrored, pinned and listed like any other. No node pulls one before a test.
	PyTorch []TestImage `json:"pytorch,omitempty"`
}

// TestImage is the image that tests one chip family.
type TestImage struct {
	// Chip is the chip family. Each family may be listed once.
	Chip node.Chip `json:"chip" required:"" enum:"310,310B,310P,910,910B,A3,A5"`
	// Image is a whole reference to an image with bash, python3, torch_npu and CANN. Unset, it is
	// the vendor's, which exists for the 310P, 910B, A3 and A5.
	Image string `json:"image,omitempty"`
}
