package layout

import (
	"slices"
	"strings"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/version"
)

// Job is what the scheduler reads to choose a job's layout. It has merged the labels and node selectors of the job's pods.
type Job struct {
	// Resource is a resource of whole cards.
	Resource                      string
	Labels, Annotations, Selector map[string]string
}

// Source says what in a job decided its layout.
type Source int

// The sources.
const (
	// ByDefault means that the job names no layout.
	ByDefault Source = iota
	ByPolicy
	ByBlock
	ByType
	ByLabels
)

// Choose returns the layout that a release's scheduler applies to a job. If it has none for the job,
// found is false, and it picks no chips.
func Choose(release version.Version, job Job) (layout Layout, source Source, found bool) {
	switch job.Resource {
	case ascend.Chip310.Resource():
		return choose310(job.Labels)
	case ascend.Chip310P.Resource():
		return choose310P(job.Labels), ByLabels, true
	case ascend.Chip910.Resource(), ascend.ChipA5.Resource():
		return chooseTraining(release, job)
	}
	return Layout{}, ByDefault, false
}

func chooseTraining(release version.Version, job Job) (Layout, Source, bool) {
	policy, hasPolicy := job.Annotations[ascend.SchedulePolicyAnnotation]
	if job.Resource == ascend.ChipA5.Resource() && !hasPolicy {
		return Layout{}, ByDefault, false
	}
	if layout, found := OfPolicy(release, policy); found {
		return layout, ByPolicy, true
	}
	acceleratorType, hasType := job.Selector[ascend.LabelAcceleratorType]
	layout, found := OfType(release, acceleratorType)
	if _, hasBlock := job.Annotations[ascend.SuperPodBlockAnnotation]; hasBlock {
		if !layout.SuperPod {
			layout = a3SuperPod(16, version.Span{}, "module-a3-16-super-pod", "chip2-node16-sp")
		}
		return layout, ByBlock, true
	}
	if hasType {
		return layout, ByType, found
	}
	layout, found = OfType(release, firstGeneration)
	return layout, ByDefault, found
}

func choose310(labels map[string]string) (Layout, Source, bool) {
	switch strategy, set := labels[ascend.CardStrategyLabel]; {
	case !set, strategy == "chip":
		return chips310, ByLabels, true
	case strategy == "card":
		return oneCard310, ByLabels, true
	}
	return Layout{}, ByLabels, false
}

func choose310P(labels map[string]string) Layout {
	strategy, hasStrategy := labels[ascend.CardStrategyLabel]
	distributed := labels[ascend.DistributedLabel] == "true"
	var layout Layout
	switch {
	case labels[ascend.DuoLabel] != "true":
		return chips310P
	case strategy == "card":
		layout = duoOnOneCard
	case hasStrategy && strategy != "chip":
		return chips310P
	default:
		layout = duoChips
		if distributed {
			layout.take = inPairs
		}
	}
	layout.OnePod = distributed
	return layout
}

// All lists a release's layouts for huawei.com/Ascend910 and huawei.com/npu.
func All(release version.Version) []Layout {
	return slices.DeleteFunc(slices.Clone(training), func(l Layout) bool { return !l.releases.Has(release) })
}

func find(release version.Version, matches func(Layout) bool) (Layout, bool) {
	for _, layout := range training {
		if layout.releases.Has(release) && matches(layout) {
			return layout, true
		}
	}
	return Layout{}, false
}

// OfPolicy returns the layout that a value of ascend.SchedulePolicyAnnotation chooses.
func OfPolicy(release version.Version, policy string) (Layout, bool) {
	if !Policies.Has(release) {
		return Layout{}, false
	}
	return find(release, func(l Layout) bool { return slices.Contains(l.Policies, policy) })
}

// OfType returns the layout that a node selector on accelerator-type chooses.
func OfType(release version.Version, acceleratorType string) (Layout, bool) {
	layout, found := find(release, func(l Layout) bool { return slices.Contains(l.Types, acceleratorType) })
	if !found && strings.Contains(acceleratorType, plugInCards) {
		return OfType(release, plugInCards)
	}
	return layout, found
}

// For returns the layout that is made for a server, or for the commonest one with that chip.
// acceleratorType is "" and devices is 0 where they are not known.
func For(release version.Version, chip ascend.Chip, acceleratorType string, devices int) (Layout, bool) {
	switch chip {
	case ascend.Chip310, ascend.Chip310B:
		return chips310, true
	case ascend.Chip310P:
		return chips310P, true
	}
	if layout, found := OfType(release, acceleratorType); found {
		return layout, true
	}
	return find(release, func(l Layout) bool { return l.IsFor(chip, devices) })
}
