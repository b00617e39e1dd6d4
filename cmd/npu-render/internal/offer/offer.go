// Package offer says under which extended resources a rendered device plugin offers a node's cards.
package offer

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/npu-render/internal/podflag"
	"github.com/npu-render/npu-render/internal/ascend"
)

// Offer is what jobs must ask for.
type Offer struct {
	// Names is empty where it is the resource of the node's chip, and that is not known.
	Names []string
	// PerCard is how much of the one resource each card gives, or 0 if that depends on the card.
	PerCard int
}

// Of reads the device plugin's pod. chip is empty if it is not known.
func Of(chip ascend.Chip, plugin *corev1.PodSpec) Offer {
	mayBe310P := chip == "" || chip == ascend.Chip310P
	switch {
	case !podflag.Bool(plugin, "presetVirtualDevice", true):
		return Offer{Names: []string{ascend.CoreResource}}
	case mayBe310P && podflag.Bool(plugin, "use310PMixedInsert", false):
		name := ascend.Chip310P.Resource()
		return Offer{Names: []string{name + "-V", name + "-VPro", name + "-IPro"}}
	case chip == "":
		return Offer{}
	}
	whole := Offer{Names: []string{chip.Resource()}, PerCard: 1}
	if chip.SharesPlainly() || podflag.Value(plugin, "softShareDevConfigDir") != "" {
		shares, _ := strconv.Atoi(podflag.Value(plugin, "shareDevCount"))
		whole.PerCard = max(shares, 1)
	}
	return whole
}
