// Package offer says under which extended resources a rendered device plugin offers a node's cards.
package offer

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/npu-render/internal/podflag"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/workload"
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
	shares, _ := strconv.Atoi(podflag.Value(plugin, "shareDevCount"))
	way := workload.PluginFlags{
		PresetVirtualDevice: podflag.Bool(plugin, "presetVirtualDevice", true),
		Use310PMixedInsert:  podflag.Bool(plugin, "use310PMixedInsert", false),
		ShareDevCount:       shares, SoftShareDevConfigDir: podflag.Value(plugin, "softShareDevConfigDir"),
	}.Offer(chip)
	offer := Offer{Names: way.Resources(chip)}
	switch {
	case chip == "":
	case way == workload.WholeCards:
		offer.PerCard = 1
	case way == workload.SharedCards, way == workload.Percentages:
		offer.PerCard = shares
	}
	return offer
}
