package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
)

// This file counts shared cards in the resources that pods ask for.

// Unit is what a resource counts.
type Unit string

// The units.
const (
	UnitCards   Unit = "cards"
	UnitSlices  Unit = "slices"
	UnitCores   Unit = "cores"
	UnitShares  Unit = "shares"
	UnitPercent Unit = "percent"
)

// UnitOf says what a resource counts on a node that has that mode.
func UnitOf(resource string, mode sharing.Mode) Unit {
	switch {
	case resource == ascend.CoreResource:
		return UnitCores
	case ascend.SliceOf(resource) != "":
		return UnitSlices
	case mode == sharing.Shared:
		return UnitShares
	case mode == sharing.Soft:
		return UnitPercent
	}
	return UnitCards
}

// Count gives "1 slice" or "40 percent".
func (u Unit) Count(n int) string {
	if u == UnitPercent {
		return fmt.Sprintf("%d %s", n, u)
	}
	return words.Count(n, strings.TrimSuffix(string(u), "s"))
}

// describeParts gives "4 cores and 2 slices".
func describeParts(parts map[Unit]int) string {
	var texts []string
	for _, unit := range slices.Sorted(maps.Keys(parts)) {
		texts = append(texts, unit.Count(parts[unit]))
	}
	return strings.Join(texts, " and ")
}

// Resource is one of those under which a node or a pool offers its cards.
type Resource struct {
	Name     string `json:"name"`
	Unit     Unit   `json:"unit"`
	Capacity int    `json:"capacity"`
	// Healthy is what the scheduler accepts, whether in use or not. Used is what pods hold, and Free what a new one can get.
	Healthy int `json:"healthy"`
	Used    int `json:"used"`
	Free    int `json:"free"`
}

// addResources adds a node's to a pool's. While a change is pending, one name may count different things on different nodes.
func addResources(sums, more []Resource) []Resource {
	for _, r := range more {
		i, found := slices.BinarySearchFunc(sums, r, func(a, b Resource) int {
			return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Unit, b.Unit))
		})
		if !found {
			sums = slices.Insert(sums, i, Resource{Name: r.Name, Unit: r.Unit})
		}
		sum := &sums[i]
		sum.Capacity, sum.Healthy, sum.Used, sum.Free = sum.Capacity+r.Capacity, sum.Healthy+r.Healthy, sum.Used+r.Used, sum.Free+r.Free
	}
	return sums
}

func isSlice[Name ~string](resource Name) bool { return ascend.SliceOf(string(resource)) != "" }

// occupy marks the cards that the node's pods hold. Slices lie on the cut cards, and anything else on the others.
func (in *inspection) occupy() (holdings []holding) {
	cards, usages, capacity := in.row.Devices, in.usages[in.n.Name], in.n.Capacity()
	sliced := in.n.Offered()
	maps.DeleteFunc(sliced, func(name corev1.ResourceName, _ resource.Quantity) bool { return !isSlice(name) })
	isCut := func(c Card) bool { return c.cut }
	if len(sliced) == 0 || cards.count(isCut) == 0 {
		holdings = cards.occupy(usages, capacity, func(Card) bool { return true })
	} else {
		ofSlices := slices.DeleteFunc(slices.Clone(usages), func(u usage) bool { return !isSlice(u.resource) })
		others := slices.DeleteFunc(slices.Clone(usages), func(u usage) bool { return isSlice(u.resource) })
		holdings = slices.Concat(cards.occupy(ofSlices, stack.CountNPUs(sliced), isCut),
			cards.occupy(others, capacity-stack.CountNPUs(sliced), func(c Card) bool { return !c.cut }))
	}
	for i := range holdings {
		holdings[i].unit = UnitOf(holdings[i].resource, in.offered.Mode)
	}
	return holdings
}

// sharesCards says whether the node's cards are counted in their resources too.
func (in *inspection) sharesCards() bool {
	hasSlices := slices.ContainsFunc(slices.Collect(maps.Keys(in.n.Offered())), isSlice)
	mayShare := stack.HasSharing(&in.pool) || !in.offered.IsNone() || hasSlices
	return in.n.Plugin() == node.PluginDefault && mayShare
}

// used is how much of a resource the node's pods hold.
func (in *inspection) used(resource string) (units int) {
	for _, u := range in.usages[in.n.Name] {
		if u.resource == resource {
			units += u.units
		}
	}
	return units
}

// countResources takes Kubernetes' counts, less what lies on cards that the scheduler avoids.
// It comes before a closed node's cards are held back.
func (in *inspection) countResources() {
	if !in.sharesCards() {
		return
	}
	row, offered := &in.row, in.n.Offered()
	for _, name := range slices.Sorted(maps.Keys(offered)) {
		capacity, allocatable := offered[name], in.n.Status.Allocatable[name]
		r := Resource{Name: string(name), Unit: UnitOf(string(name), in.offered.Mode), Capacity: int(capacity.Value())}
		r.Healthy, r.Used = int(allocatable.Value()), in.used(r.Name)
		r.Free = max(r.Healthy-r.Used, 0)
		switch {
		case row.Devices.count(Card.usable) == 0:
			r.Healthy, r.Free = 0, 0
		case r.Unit == UnitCards:
			isWhole := func(state CardState) int {
				return row.Devices.count(func(c Card) bool { return c.State == state && !c.cut })
			}
			r.Healthy, r.Free = min(r.Healthy, isWhole(Free)+isWhole(InUse)), min(r.Free, isWhole(Free))
		case r.Unit == UnitCores, r.Unit == UnitPercent:
			in.countByCard(&r)
		}
		if in.closedBy() != "" || in.avoided {
			r.Free = 0
		}
		row.Resources = append(row.Resources, r)
	}
}

// countByCard serves the resources for which Volcano picks the card.
func (in *inspection) countByCard(r *Resource) {
	cards := in.row.Devices
	perCard := r.Capacity / max(cards.count(func(c Card) bool { return c.State != Missing }), 1)
	var room []int
	left, located := 0, 0
	for _, card := range cards {
		located += card.parts
		if card.usable() {
			room, left = append(room, max(perCard-card.parts, 0)), left+max(perCard-card.parts, 0)
		}
	}
	r.Healthy, r.Free = min(r.Healthy, perCard*len(room)), min(r.Free, max(left-(r.Used-located), 0))
	if located == r.Used {
		in.row.room = room
	}
}

// checkCounts finds the free cards that no job gets because a pod holds a faulty one. The kubelet takes that card
// off what is allocatable and still counts the pod, so Kubernetes is one short, and Volcano then distrusts the whole node.
func (in *inspection) checkCounts() {
	cards, resource := in.row.Devices, in.row.Chip.Resource()
	if in.n.Plugin() != node.PluginDefault || UnitOf(resource, in.offered.Mode) != UnitCards {
		return
	}
	isFree := func(c Card) bool { return c.State == Free && !c.cut }
	holdsLostCard := cards.count(func(c Card) bool { return c.held && !c.usable() && !c.cut }) > 0
	allocatable := in.n.Status.Allocatable[corev1.ResourceName(resource)]
	idle := max(int(allocatable.Value())-in.used(resource), 0)
	if !holdsLostCard || in.used(resource) == 0 || cards.count(isFree) <= idle {
		return
	}
	if in.scheduling.keepsOwnList {
		idle = 0
	}
	lost := cards.count(isFree) - idle
	in.add(Warning, CodeCardsUnaccounted, fmt.Sprintf("a pod holds a faulty card, which keeps jobs off %s", words.Count(lost, "free card")))
	for i := len(cards) - 1; lost > 0; i-- {
		if isFree(cards[i]) {
			cards[i].State, cards[i].Cause = HeldBack, CodeCardsUnaccounted
			lost--
		}
	}
}
