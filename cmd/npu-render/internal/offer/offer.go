// Package offer says under which extended resources a rendered device plugin offers a node's cards.
package offer

import (
	"cmp"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/internal/podflag"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/workload"
)

// Plugin is the component that offers a pool's cards.
type Plugin struct {
	Component catalog.Name
	Template  *corev1.PodTemplateSpec
	// Chip and Devices are unset where the pool does not say.
	Chip    ascend.Chip
	Devices int
}

// Offer is what jobs must ask for.
type Offer struct {
	// Names is empty where it is the resource of the node's chip, and that is not known.
	Names []string
	// Amounts says how much of each a node offers. It is empty if that is not known.
	Amounts map[string]int
	// VariesByCard is true if the amounts depend on the model of the cards, which no policy names.
	VariesByCard bool
	// Driver is set, in place of the others, where jobs make resource claims of that DRA driver.
	Driver string
}

// HasSharing reports whether the plugin's pool has a sharing section.
func (p Plugin) HasSharing() bool {
	return p.Template != nil && p.Template.Annotations[node.AnnotationLayout] != ""
}

// Layout returns how the cards are cut or shared, by the pool's sharing section or else by raw flags.
func (p Plugin) Layout() sharing.Layout {
	if !p.HasSharing() {
		return podflag.PluginFlags(&p.Template.Spec).Layout(p.Chip)
	}
	layout, _ := sharing.Parse(p.Template.Annotations[node.AnnotationLayout]) // Rendering has checked it.
	return layout
}

// Offer reads the plugin's pod.
func (p Plugin) Offer() Offer {
	pod := &p.Template.Spec
	switch p.Component {
	case catalog.VNPUDevicePlugin:
		split, _ := strconv.Atoi(podflag.Value(pod, ascend.VNPUSplitFlag))
		offer := Offer{Names: []string{ascend.VNPUNumber}}
		if p.Devices > 0 {
			offer.Amounts = map[string]int{ascend.VNPUNumber: p.Devices * cmp.Or(split, ascend.VNPUDefaultSplit)}
		}
		return offer
	case catalog.DRAKubeletPlugin:
		return Offer{Driver: cmp.Or(podflag.Value(pod, "driver-name"), ascend.DRADriver)}
	}
	way, layout := workload.OfferOf(podflag.PluginFlags(pod), p.Chip), p.Layout()
	knowsCores := p.HasSharing() && len(sharing.ModelsOf(p.Chip)) == 1
	coresAreUnknown := way == workload.Cores && !knowsCores
	if way == workload.MixedCards || coresAreUnknown {
		return Offer{Names: way.Resources(p.Chip), VariesByCard: true}
	}
	if p.Chip == "" {
		return Offer{}
	}
	offer := Offer{Names: layout.Resources(p.Chip, p.Devices)}
	if p.Devices > 0 {
		offer.Amounts = layout.Capacity(p.Chip, p.Devices)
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
