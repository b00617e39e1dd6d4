// Package wiring holds the rules by which the scheduler's NPU plugin gives a pod its chips: one
// for each way in which a server's chips are wired. They are data, by release and chip.
package wiring

import (
	"cmp"
	"slices"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/version"
)

// Scheme is one rule. Messages call it a job's layout. It has nothing to do with sharing.Layout.
type Scheme struct {
	// Name is how messages call it.
	Name string
	// Types are the values of the node selector accelerator-type that choose it, and Policies
	// those of the annotation huawei.com/schedule_policy. The first of each is the usual one.
	Types, Policies []string
	// Chips are the families that it is made for.
	Chips []ascend.Chip
	// NodeChips is the size of its servers. The scheduler passes over a node with more free chips.
	NodeChips int
	// PlugIn is true where a server may hold any number of chips up to NodeChips.
	PlugIn bool
	// NeedsLinks is true if a job of several pods gets no chip whose link is down.
	NeedsLinks bool
	// SuperPod is true if a job's nodes are chosen in blocks, and Racks if also by rack.
	SuperPod, Racks bool
	// ChecksAllPods is true if a pod without NPUs fails the job, unless it is marked to be skipped.
	ChecksAllPods bool
	// OnePod is true if a job may have only one pod with NPUs.
	OnePod bool
	// Shares is true for soft sharing, where a pod asks for a percentage of one chip.
	Shares bool
	// NodeLabel, if set, must be on the node.
	NodeLabel Label

	releases version.Span
	counts   counts
	take     taker
}

// Label is a node's label. The zero value is none.
type Label struct{ Key, Value string }

// counts says how many chips a pod may ask for.
type counts struct {
	// most is the largest count, if that is below NodeChips.
	most   int
	except []int
	// pairs allows only even counts, and 1 in a job of one pod.
	pairs bool
	// wholeNodes makes each pod of a job with several take all of a node. wholeNodeAlways does so in every job.
	wholeNodes, wholeNodeAlways bool
}

// Counts lists how many chips each pod may ask for, in a job with that many NPU pods.
func (s Scheme) Counts(pods int) []int {
	var allowed []int
	for count := 1; count <= s.NodeChips; count++ {
		if s.Allows(count, pods) {
			allowed = append(allowed, count)
		}
	}
	return allowed
}

// Allows reports whether a pod may ask for count chips, in a job with that many NPU pods.
func (s Scheme) Allows(count, pods int) bool {
	tooMany := count > cmp.Or(s.counts.most, s.NodeChips)
	switch {
	case count < 1, tooMany, slices.Contains(s.counts.except, count):
		return false
	case s.counts.wholeNodes && pods > 1:
		return count == s.NodeChips
	case s.counts.pairs && count == 1:
		return pods == 1
	case s.counts.pairs:
		return count%2 == 0
	}
	return true
}

// NeedsWholeNode reports whether each pod must ask for all the usable chips of its node, however many they are.
func (s Scheme) NeedsWholeNode() bool { return s.counts.wholeNodeAlways }

// Take returns count of a node's free chips, by their ids, as the scheduler might choose them. It returns
// nil if the scheduler would pass over the node. pods is the number of the job's NPU pods.
func (s Scheme) Take(count, pods int, free []int) []int {
	if count < 1 || len(free) < count || len(free) > s.NodeChips {
		return nil
	}
	free = slices.Sorted(slices.Values(free))
	if s.take == nil {
		return free[:count]
	}
	return s.take(request{count, pods}, free)
}

// RefusesType reports whether the scheduler passes over a node for its accelerator-type label, which may be empty.
// Before 26.1.0 the first generation's rule does, and a job that names no scheme gets that rule.
func (s Scheme) RefusesType(release version.Version, acceleratorType string) bool {
	isOther := acceleratorType != "" && acceleratorType != firstGeneration
	return s.Name == firstGeneration && isOther && version.Before("26.1.0").Has(release)
}

// IsFor reports whether the scheme is made for a server. devices is 0 if it is not known.
func (s Scheme) IsFor(chip ascend.Chip, devices int) bool {
	partlyFilled := s.PlugIn && devices < s.NodeChips
	sizeFits := devices == 0 || devices == s.NodeChips || partlyFilled
	return sizeFits && slices.Contains(s.Chips, chip)
}
