// Package devices reads what the device plugin says of a node's cards: the
// resources that it offers, and the faults that it publishes.
package devices

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

var (
	// vnpuTemplate matches what follows a family's resource name in a static
	// vNPU's, as in "Ascend310P-4c.3cpu". The number is its AI cores.
	vnpuTemplate = regexp.MustCompile(`^-([0-9]{1,3})c(\.|$)`)
	// mixedInsert are the suffixes of whole 310P cards on a node that mixes models.
	mixedInsert = []string{"-V", "-VPro", "-IPro"}
)

// Offer is what a Node's status says of its NPUs.
type Offer struct {
	// Resources lists those that are offered, sorted.
	Resources []Resource
	// Present is the capacity and Healthy the allocatable part of it, in cards.
	Present, Healthy int
	// Split is true if any card is offered as vNPUs.
	Split bool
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

// tally sums one kind of resource.
type tally struct{ capacity, lost int64 }

// Count turns the resources of these families into cards. A shared card is
// offered shareCount times. The status does not say which card holds a vNPU, so
// vNPUs count as the fewest cards that hold their cores. If the cores of a card are
// unknown, they count as those of the onBus cards that are not offered whole.
func Count(n *corev1.Node, chips []node.Chip, shareCount, onBus int) Offer {
	var offer Offer
	var whole, static, dynamic tally
	names := Names(chips)
	for _, name := range slices.Sorted(maps.Keys(n.Status.Capacity)) {
		var into *tally
		weight := int64(1)
		for _, family := range names {
			suffix, ours := strings.CutPrefix(string(name), family)
			switch {
			case name == ascend.CoreResource:
				into = &dynamic
			case !ours:
			case suffix == "" || slices.Contains(mixedInsert, suffix):
				into = &whole
			default:
				if match := vnpuTemplate.FindStringSubmatch(suffix); match != nil {
					into = &static
					weight, _ = strconv.ParseInt(match[1], 10, 64) // The pattern allows only digits.
				}
			}
		}
		capacity, allocatable := n.Status.Capacity[name], n.Status.Allocatable[name]
		if into == nil || capacity.Value() <= 0 {
			continue
		}
		offer.Resources = append(offer.Resources, Resource{string(name), capacity.Value(), allocatable.Value()})
		into.capacity += weight * capacity.Value()
		into.lost += weight * max(capacity.Value()-allocatable.Value(), 0)
	}

	share := int64(max(shareCount, 1))
	present, lost := divideUp(whole.capacity, share), divideUp(whole.lost, share)
	if dynamic.capacity > 0 {
		// In dynamic mode the cores cover every card, so other resources are leftovers.
		present, lost, static = 0, 0, dynamic
	}
	offer.Split = static.capacity > 0
	if offer.Split {
		cores := coresPerCard(n, chips)
		if cores == 0 {
			cards := max(int64(onBus)-present, 1)
			present, lost = present+cards, lost+divideUp(static.lost*cards, static.capacity)
		} else {
			present, lost = present+divideUp(static.capacity, cores), lost+divideUp(static.lost, cores)
		}
	}
	offer.Present, offer.Healthy = int(present), int(present-lost)
	return offer
}

// coresPerCard returns 0 if it is unknown. Only the 310P has one figure for the family.
func coresPerCard(n *corev1.Node, chips []node.Chip) int64 {
	serverType := n.Labels[ascend.LabelServerType]
	if cores, err := strconv.ParseInt(serverType[strings.LastIndex(serverType, "-")+1:], 10, 16); err == nil && cores > 0 {
		return cores
	}
	if slices.Equal(chips, []node.Chip{node.Chip310P}) {
		return 8
	}
	return 0
}

func divideUp(a, b int64) int64 { return (a + b - 1) / b }
