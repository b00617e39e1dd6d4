package survey

import (
	"strings"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/testnode/smi"
)

// cutCard is a 310P with one slice. Its answers are the stand-in's, with one text in them replaced.
func cutCard(old, replacement string) func(*fixture) {
	return func(f *fixture) {
		f.Cards(node.Chip310P, 1).Devices()
		for _, command := range []string{
			"set -t create-vnpu -i 1 -c 0 -f vir02", "info -t phyid-remap -p 0", "info -t info-vnpu -i 1 -c 0", "info -t template-info -i 1",
			"info -t vnpu-mode", "info -t vnpu-cfg-recover", "info -t device-share-cfg-recover", "info -t device-share -i 1 -c 0",
		} {
			var answer strings.Builder
			smi.Host(f.Root).Run(strings.Fields(command), nil, &answer)
			f.answers["npu-smi "+command] = strings.ReplaceAll(answer.String(), old, replacement)
		}
	}
}

func sharingTrials() []trial {
	const recovery = "VNPU config recover mode"
	asPublished := cutCard("", "")
	return []trial{
		{"smi-chips", Confirmed, "davinci0 is 1/0", asPublished},
		{"smi-chips", Refuted, "phyid-remap has a form", cutCard("NPU ID", secret)},
		{"smi-slices", Confirmed, "slice 100 on chip 0", asPublished},
		{"smi-slices", Refuted, "slice 300 on chip 0", cutCard("100", "300")},
		{"smi-slices", Refuted, "info-vnpu has a form", cutCard("|  vir02", "   vir02")},
		{"smi-templates", Confirmed, "vir01, vir02, vir02_1c", asPublished},
		{"smi-templates", Refuted, "template-info has a form", cutCard("|vir", "vir")},
		{"smi-switches", Confirmed, "device-share is False", asPublished},
		{"smi-switches", Confirmed, "vnpu-mode is docker", cutCard(recovery, "This device does not support querying")},
		{"smi-switches", Refuted, "device-share has a form", cutCard("False", "Off")},
		{"smi-from-pod", Confirmed, "answers", asPublished},
		{"smi-from-pod", Refuted, "in a container", cutCard(recovery, "This command cannot be executed on a container.")},
		{"smi-from-pod", NotSettled, "does not answer", cutCard(recovery, "This command cannot be executed on a VM or container.")},
	}
}
