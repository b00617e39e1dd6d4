package ascend

// torchRepository holds the images of PyTorch with torch_npu and CANN. The tags are from the
// list that torch_npu publishes, in docker/supported_tags.md.
const torchRepository = "quay.io/ascend/torch-npu"

var torchTags = map[Chip]string{
	Chip310P: "2.7.1.post4-cann9.0.0-310p-ubuntu22.04-py3.11",
	Chip910B: "2.7.1.post4-cann9.0.0-910b-ubuntu22.04-py3.11",
	ChipA3:   "2.7.1.post4-cann9.0.0-a3-ubuntu22.04-py3.11",
	ChipA5:   "2.7.1.post10-cann9.1.0-950-ubuntu22.04-py3.12",
}

// TorchImage is the vendor's PyTorch image for this family, or "" if it publishes none.
func (c Chip) TorchImage() string { return prefixed(torchRepository+":", torchTags[c]) }
