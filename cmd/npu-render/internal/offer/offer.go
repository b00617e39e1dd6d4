// Package offer says under which extended resources a rendered device plugin offers a node's cards.
package offer

import (
	"cmp"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/internal/podflag"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/workload"
)

// Offer is what jobs must ask for.
type Offer struct {
	// Names is empty where it is the resource of the node's chip, and that is not known.
	Names []string
	// PerCard is how much of the one resource each card gives, or 0 if that depends on the card.
	PerCard int
	// Driver is set, in place of the others, where jobs make resource claims of that DRA driver.
	Driver string
}

// Of reads the pod of the component that offers the cards. chip is empty if it is not known.
func Of(chip ascend.Chip, component catalog.Name, plugin *corev1.PodSpec) Offer {
	switch component {
	case catalog.VNPUDevicePlugin:
		split, _ := strconv.Atoi(podflag.Value(plugin, ascend.VNPUSplitFlag))
		return Offer{Names: []string{ascend.VNPUNumber}, PerCard: cmp.Or(split, ascend.VNPUDefaultSplit)}
	case catalog.DRAKubeletPlugin:
		return Offer{Driver: cmp.Or(podflag.Value(plugin, "driver-name"), ascend.DRADriver)}
	}
	flags := podflag.PluginFlags(plugin)
	way := workload.OfferOf(flags, chip)
	offer := Offer{Names: way.Resources(chip)}
	switch {
	case chip == "":
	case way == workload.WholeCards:
		offer.PerCard = 1
	case way == workload.SharedCards, way == workload.Percentages:
		offer.PerCard = flags.Shares
	}
	return offer
}

// Asked lists what jobs name: the resources, or the claims of the driver.
func (o Offer) Asked() []string {
	if o.Driver != "" {
		return []string{"claims of " + o.Driver}
	}
	return o.Names
}
