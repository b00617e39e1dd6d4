package workload

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/version"
	"github.com/npu-render/npu-render/internal/ascend/wiring"
)

// nodes is a kind of node that a cluster may have: those of one pool that hold one chip.
type nodes struct {
	Pool
	chip    ascend.Chip
	offer   Offer
	release version.Version
}

func (s Stack) nodes() []nodes {
	var all []nodes
	for _, pool := range s.Pools {
		for _, chip := range s.ChipsOf(pool) {
			all = append(all, nodes{pool, chip, pool.Offer.On(chip), s.Release})
		}
	}
	return all
}

func (n nodes) resources() []string { return n.Resources(n.chip) }

func (n nodes) offers(resource string) bool {
	mayBeCutByHand := n.offer == WholeCards && !n.CutsSlices() && ascend.SliceOf(resource) == n.chip.Resource()
	fromOtherPlugin := n.offer == UsersPlugin && !isMindClusters(resource)
	return mayBeCutByHand || fromOtherPlugin || slices.Contains(n.resources(), resource)
}

// capacity returns how many whole cards, shares or cores a node offers at most, or 0 if that is not known.
func (n nodes) capacity() int {
	switch {
	case n.CutsSlices():
		return n.Layout.Capacity(n.chip, n.Devices)[n.chip.Resource()]
	case n.offer == SharedCards:
		return n.Devices * n.Shares
	case n.offer == Percentages:
		return n.Devices * ascend.SoftShares
	case n.offer == Cores:
		rule, _ := n.coreRule()
		return n.Devices * rule.mostCores()
	}
	return n.Devices
}

// sizes lists the numbers of chips that such a node may have.
func (n nodes) sizes() []int {
	if n.Devices > 0 {
		return []int{n.Devices}
	}
	if own, found := wiring.OfType(n.release, n.AcceleratorType); found && !own.PlugIn {
		return []int{own.NodeChips}
	}
	var sizes []int
	for _, l := range wiring.All(n.release) {
		if l.IsFor(n.chip, 0) {
			sizes = append(sizes, l.NodeChips)
		}
	}
	return sizes
}

// types lists the values of accelerator-type that such a node may have.
func (n nodes) types() []string {
	if n.AcceleratorType != "" {
		return []string{n.AcceleratorType}
	}
	var types []string
	for _, l := range wiring.All(n.release) {
		if l.IsFor(n.chip, n.Devices) {
			types = append(types, l.Types...)
		}
	}
	return types
}

// values lists the values that such a node may have for a label. It is nil if any is possible.
func (n nodes) values(key string) []string {
	if value, set := n.Selector[key]; set {
		return []string{value}
	}
	for _, r := range n.Requirements {
		if r.Key == key && r.Operator == corev1.NodeSelectorOpIn {
			return r.Values
		}
	}
	switch key {
	case ascend.LabelAccelerator:
		return []string{n.chip.Accelerator()}
	case ascend.LabelAcceleratorType:
		return append([]string{}, n.types()...)
	}
	return ascend.LabelValues(key)
}

// mayHave reports whether such a node may have a label.
func (n nodes) mayHave(key, value string) bool {
	if values := n.values(key); values != nil && !slices.Contains(values, value) {
		return false
	}
	return !slices.ContainsFunc(n.Requirements, func(r corev1.NodeSelectorRequirement) bool {
		excludesValue := r.Operator == corev1.NodeSelectorOpNotIn && slices.Contains(r.Values, value)
		rulesOut := excludesValue || r.Operator == corev1.NodeSelectorOpDoesNotExist
		return r.Key == key && rulesOut
	})
}

// surelyHas reports whether every such node has a label, with one of its values.
func (n nodes) surelyHas(key string) bool {
	_, selected := n.Selector[key]
	required := slices.ContainsFunc(n.Requirements, func(r corev1.NodeSelectorRequirement) bool {
		return r.Key == key && r.Operator == corev1.NodeSelectorOpIn
	})
	setByPolicy := key == ascend.LabelAcceleratorType && n.AcceleratorType != ""
	return selected || required || setByPolicy
}

func (n nodes) mayMeet(r corev1.NodeSelectorRequirement) bool {
	switch r.Operator {
	case corev1.NodeSelectorOpIn:
		return slices.ContainsFunc(r.Values, func(value string) bool { return n.mayHave(r.Key, value) })
	case corev1.NodeSelectorOpNotIn:
		return !n.surelyHas(r.Key) || slices.ContainsFunc(n.values(r.Key), func(value string) bool { return !slices.Contains(r.Values, value) })
	case corev1.NodeSelectorOpDoesNotExist:
		return !n.surelyHas(r.Key)
	}
	return true
}

// unmetSelector returns the first key of a node selector that such a node cannot meet, or "".
func (n nodes) unmetSelector(selector map[string]string) string {
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		if !n.mayHave(key, selector[key]) {
			return key
		}
	}
	return ""
}

func (n nodes) maySuitSelectors(role Role) bool {
	return n.unmetSelector(role.Template.Spec.NodeSelector) == "" && n.mayMeetAffinity(role)
}

func (n nodes) mayMeetAffinity(role Role) bool {
	terms := requiredTerms(role)
	return len(terms) == 0 || slices.ContainsFunc(terms, func(term corev1.NodeSelectorTerm) bool {
		return !slices.ContainsFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool { return !n.mayMeet(r) })
	})
}

func requiredTerms(role Role) []corev1.NodeSelectorTerm {
	affinity := role.Template.Spec.Affinity
	if affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return nil
	}
	return affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
}
