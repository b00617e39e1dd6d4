// Package devices reads what the device plugin says of a node's cards: the
// resources that it offers, and the faults that it publishes.
package devices

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
)

// vnpuTemplate matches what follows a family's resource name in a static
// vNPU's, as in "Ascend310P-4c.3cpu". The number is its AI cores.
var vnpuTemplate = regexp.MustCompile(`^-([0-9]{1,3})c(\.|$)`)

// Offer is what a Node's status says of its NPUs.
type Offer struct {
	// Resources lists those that are counted, sorted.
	Resources []Resource
	// Present is the capacity and Healthy the allocatable part of it, in cards.
	Present, Healthy int
	// Estimated is true if there is no telling how many cards hold what is offered.
	Estimated bool
}

// Resource is one extended resource, in its own units.
type Resource struct {
	Name                  string
	Capacity, Allocatable int64
}

// Allocatable reports whether any pod could get any NPU.
func (o Offer) Allocatable() bool {
	return slices.ContainsFunc(o.Resources, func(r Resource) bool { return r.Allocatable > 0 })
}

// Names returns the resource names of these families, without repeats.
func Names(chips []node.Chip) []string {
	var names []string
	for _, chip := range chips {
		names = append(names, chip.Resource())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Hardware is what is known of the cards apart from the Node's status.
type Hardware struct {
	// Chips lists the families whose resources count.
	Chips []node.Chip
	// OnBus is the most whole devices that the PCI bus can hold.
	OnBus int
	// ShareCount is the device plugin's shareDevCount, or 0.
	ShareCount int
	// OfLayout lists the resources of the node's layout, if it has one.
	OfLayout []string
	// Listed holds the cards of the plugin's annotation.
	Listed []deviceinfo.BaseCard
}

// tally sums one kind of resource.
type tally struct {
	resources      []Resource
	capacity, lost int64
}

func (t *tally) add(r Resource, weight int64) {
	t.resources = append(t.resources, r)
	t.capacity += weight * r.Capacity
	t.lost += weight * max(r.Capacity-r.Allocatable, 0)
}

// tallies holds whole cards or their shares, the cores of static and of dynamic vNPUs,
// and what is offered under a name that MindCluster does not use.
type tallies struct{ whole, static, dynamic, renamed tally }

func tallyResources(n *corev1.Node, h Hardware) (t tallies) {
	// Of several other names the shortest is the card, and the rest are its memory or its parts.
	shortestFirst := func(a, b corev1.ResourceName) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(n.Status.Capacity), shortestFirst) {
		capacity, allocatable := n.Status.Capacity[name], n.Status.Allocatable[name]
		r := Resource{string(name), capacity.Value(), allocatable.Value()}
		if r.Capacity <= 0 || !ascend.IsNPUResource(r.Name) || h.isLeftOver(r) {
			continue
		}
		family, cores := parseResource(r.Name)
		switch {
		case r.Name == ascend.CoreResource:
			t.dynamic.add(r, 1)
		case family == "" && t.renamed.capacity == 0:
			t.renamed.add(r, 1)
		case !slices.Contains(Names(h.Chips), family):
		case cores > 0:
			t.static.add(r, cores)
		default:
			t.whole.add(r, 1)
		}
	}
	return t
}

// isLeftOver reports whether a resource is from an earlier layout. The kubelet keeps its capacity for five minutes.
func (h Hardware) isLeftOver(r Resource) bool {
	return h.OfLayout != nil && r.Allocatable == 0 && !slices.Contains(h.OfLayout, r.Name)
}

// parseResource returns the family's resource that one of MindCluster's names starts with, and
// the AI cores if it is a static vNPU's. For any other name it returns "".
func parseResource(name string) (family string, cores int64) {
	if slices.Contains(ascend.MixedResources(), name) {
		return node.Chip310P.Resource(), 0
	}
	for _, chip := range node.Chips() {
		suffix, found := strings.CutPrefix(name, chip.Resource())
		if !found {
			continue
		}
		if suffix == "" {
			return chip.Resource(), 0
		}
		if match := vnpuTemplate.FindStringSubmatch(suffix); match != nil {
			cores, _ = strconv.ParseInt(match[1], 10, 64) // The pattern allows only digits.
			return chip.Resource(), cores
		}
	}
	return "", 0
}

// Count turns a Node's NPU resources into cards.
func Count(n *corev1.Node, h Hardware) Offer {
	t := tallyResources(n, h)
	offer := Offer{Resources: slices.Concat(t.whole.resources, t.static.resources, t.dynamic.resources)}
	slices.SortFunc(offer.Resources, func(a, b Resource) int { return cmp.Compare(a.Name, b.Name) })
	cores := coresPerCard(n, h.Chips)
	switch {
	case t.dynamic.capacity > 0:
		// In dynamic mode the cores cover every card, so other resources are leftovers.
		offer.addParts(t.dynamic, cores, h.OnBus)
		offer.Estimated = cores == 0 || t.dynamic.capacity%cores != 0
	case len(offer.Resources) > 0:
		offer.addParts(t.whole, h.sharesPerCard(t.whole.capacity), h.OnBus)
		offer.addStatic(t.static, cores, h)
	case t.renamed.capacity > int64(h.OnBus):
		offer.Resources, offer.Estimated = t.renamed.resources, true
		offer.addParts(t.renamed, 0, h.OnBus)
	default:
		offer.Resources = t.renamed.resources
		offer.addParts(t.renamed, 1, h.OnBus)
	}
	return offer
}

// addParts adds the fewest cards that hold the parts. If perCard is 0, which is unknown, they
// are taken to fill the rest of the cards on the bus.
func (o *Offer) addParts(parts tally, perCard int64, onBus int) {
	if perCard == 0 {
		cards := max(int64(onBus-o.Present), 1)
		o.addCards(cards, divideUp(parts.lost*cards, parts.capacity))
		return
	}
	o.addCards(divideUp(parts.capacity, perCard), divideUp(parts.lost, perCard))
}

// addStatic adds the carved cards. Only the plugin's annotation says how many there are, and
// it is believed if it agrees about the whole ones, which are already counted.
func (o *Offer) addStatic(vnpus tally, coresPerCard int64, h Hardware) {
	if vnpus.capacity == 0 {
		return
	}
	carved := int64(0)
	for _, card := range h.Listed {
		if card.Part == deviceinfo.VNPU {
			carved++
		}
	}
	if carved == 0 || len(h.Listed)-int(carved) != o.Present {
		o.Estimated = true
		o.addParts(vnpus, coresPerCard, h.OnBus)
		return
	}
	o.addCards(carved, divideUp(vnpus.lost*carved, vnpus.capacity))
}

func (o *Offer) addCards(present, lost int64) {
	o.Present += int(present)
	o.Healthy += int(present - lost)
}

// sharesPerCard returns how many times the plugin offers each card. On most chips it ignores
// shareDevCount unless soft sharing is on, which shows in the capacity.
func (h Hardware) sharesPerCard(capacity int64) int64 {
	soft := h.ShareCount == ascend.SoftShares && capacity%ascend.SoftShares == 0
	if soft || slices.ContainsFunc(h.Chips, node.Chip.SharesPlainly) {
		return int64(max(h.ShareCount, 1))
	}
	return 1
}

// coresPerCard returns 0 if it is unknown. Only the 310P has one figure for the family.
func coresPerCard(n *corev1.Node, chips []node.Chip) int64 {
	serverType := ascend.ValueIn(n.Labels, ascend.LabelServerType)
	if cores, err := strconv.ParseInt(serverType[strings.LastIndex(serverType, "-")+1:], 10, 16); err == nil && cores > 0 {
		return cores
	}
	if slices.Equal(chips, []node.Chip{node.Chip310P}) {
		return 8
	}
	return 0
}

func divideUp(a, b int64) int64 { return (a + b - 1) / b }
