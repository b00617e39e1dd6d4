package wiring

import (
	"slices"
	"strings"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/version"
)

// Job is what the scheduler reads to choose a job's scheme. It has merged the labels and node selectors of the job's pods.
type Job struct {
	// Resource is a resource of whole cards.
	Resource                      string
	Labels, Annotations, Selector map[string]string
}

// Source says what in a job decided its scheme.
type Source int

// The sources.
const (
	// ByDefault means that the job names no scheme.
	ByDefault Source = iota
	ByPolicy
	ByBlock
	ByType
	ByLabels
)

// Choose returns the scheme that a release's scheduler applies to a job. If it has none for the job,
// found is false, and it picks no chips.
func Choose(release version.Version, job Job) (scheme Scheme, source Source, found bool) {
	switch job.Resource {
	case ascend.Chip310.Resource():
		return choose310(job.Labels)
	case ascend.Chip310P.Resource():
		return choose310P(job.Labels), ByLabels, true
	case ascend.Chip910.Resource(), ascend.ChipA5.Resource():
		return chooseTraining(release, job)
	}
	return Scheme{}, ByDefault, false
}

func chooseTraining(release version.Version, job Job) (Scheme, Source, bool) {
	policy, hasPolicy := job.Annotations[ascend.SchedulePolicyAnnotation]
	if job.Resource == ascend.ChipA5.Resource() && !hasPolicy {
		return Scheme{}, ByDefault, false
	}
	if scheme, found := OfPolicy(release, policy); found {
		return scheme, ByPolicy, true
	}
	acceleratorType, hasType := job.Selector[ascend.LabelAcceleratorType]
	scheme, found := OfType(release, acceleratorType)
	if _, hasBlock := job.Annotations[ascend.SuperPodBlockAnnotation]; hasBlock {
		if !scheme.SuperPod {
			scheme = a3SuperPod(16, version.Span{}, "module-a3-16-super-pod", "chip2-node16-sp")
		}
		return scheme, ByBlock, true
	}
	if hasType {
		return scheme, ByType, found
	}
	scheme, found = OfType(release, firstGeneration)
	return scheme, ByDefault, found
}

func choose310(labels map[string]string) (Scheme, Source, bool) {
	switch strategy, set := labels[ascend.CardStrategyLabel]; {
	case !set, strategy == "chip":
		return chips310, ByLabels, true
	case strategy == "card":
		return oneCard310, ByLabels, true
	}
	return Scheme{}, ByLabels, false
}

func choose310P(labels map[string]string) Scheme {
	strategy, hasStrategy := labels[ascend.CardStrategyLabel]
	distributed := labels[ascend.DistributedLabel] == "true"
	var scheme Scheme
	switch {
	case labels[ascend.DuoLabel] != "true":
		return chips310P
	case strategy == "card":
		scheme = duoOnOneCard
	case hasStrategy && strategy != "chip":
		return chips310P
	default:
		scheme = duoChips
		if distributed {
			scheme.take = inPairs
		}
	}
	scheme.OnePod = distributed
	return scheme
}

// All lists a release's schemes for huawei.com/Ascend910 and huawei.com/npu.
func All(release version.Version) []Scheme {
	return slices.DeleteFunc(slices.Clone(training), func(s Scheme) bool { return !s.releases.Has(release) })
}

func find(release version.Version, matches func(Scheme) bool) (Scheme, bool) {
	for _, scheme := range training {
		if scheme.releases.Has(release) && matches(scheme) {
			return scheme, true
		}
	}
	return Scheme{}, false
}

// OfPolicy returns the scheme that a value of ascend.SchedulePolicyAnnotation chooses.
func OfPolicy(release version.Version, policy string) (Scheme, bool) {
	if !Policies.Has(release) {
		return Scheme{}, false
	}
	return find(release, func(s Scheme) bool { return slices.Contains(s.Policies, policy) })
}

// OfType returns the scheme that a node selector on accelerator-type chooses.
func OfType(release version.Version, acceleratorType string) (Scheme, bool) {
	scheme, found := find(release, func(s Scheme) bool { return slices.Contains(s.Types, acceleratorType) })
	if !found && strings.Contains(acceleratorType, plugInCards) {
		return OfType(release, plugInCards)
	}
	return scheme, found
}

// For returns the scheme that is made for a server, or for the commonest one with that chip.
// acceleratorType is "" and devices is 0 where they are not known.
func For(release version.Version, chip ascend.Chip, acceleratorType string, devices int) (Scheme, bool) {
	switch chip {
	case ascend.Chip310, ascend.Chip310B:
		return chips310, true
	case ascend.Chip310P:
		return chips310P, true
	}
	if scheme, found := OfType(release, acceleratorType); found {
		return scheme, true
	}
	return find(release, func(s Scheme) bool { return s.IsFor(chip, devices) })
}
