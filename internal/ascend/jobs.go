package ascend

import (
	"regexp"
	"slices"
)

// Volcano is the name under which pods ask for Volcano's scheduler, and DefaultQueue the queue that it creates.
const (
	Volcano      = "volcano"
	DefaultQueue = "default"
)

// The annotations of a job that the scheduler's NPU plugin reads.
const (
	// SchedulePolicyAnnotation names the layout of the job's nodes.
	SchedulePolicyAnnotation = ResourcePrefix + "schedule_policy"
	// GangSizeAnnotation gives the gang size of pods that have no job of Volcano's, such as a Deployment's.
	GangSizeAnnotation = ResourcePrefix + "schedule_minAvailable"
	// SuperPodBlockAnnotation counts the chips that must share a super pod, and RackBlockAnnotation a rack.
	SuperPodBlockAnnotation = "sp-block"
	RackBlockAnnotation     = "ra-block"
	// SkipPluginAnnotation is SkipPluginValue on a pod without NPUs that the layout is to pass over.
	SkipPluginAnnotation = ResourcePrefix + "skip-ascend-plugin"
	SkipPluginValue      = "enabled"
)

// QueueAnnotation names the queue of a pod that has no job of Volcano's.
const QueueAnnotation = "scheduling.volcano.sh/queue-name"

// The labels of a job that the scheduler's NPU plugin and the trainer read.
const (
	// JobChipLabel names the chip, as in "ascend-910b".
	JobChipLabel = "ring-controller.atlas"
	// FrameworkLabel is pytorch, mindspore or tensorflow on an AscendJob.
	FrameworkLabel = "framework"
	// CardStrategyLabel is "card" if a pod's 310 or 310P chips must share a card.
	CardStrategyLabel = "npu-310-strategy"
	// DuoLabel is "true" on a job for Atlas 300I Duo cards, and DistributedLabel if it wants both chips of each.
	DuoLabel         = "duo"
	DistributedLabel = "distributed"
	// SwitchAffinityLabel keeps a job's nodes below few switches.
	SwitchAffinityLabel = "tor-affinity"
)

// The labels of a job under soft sharing: its percentage of a chip, its memory in MB, and how it shares time.
const (
	SoftCoresLabel  = ResourcePrefix + "scheduler.softShareDev.aicoreQuota"
	SoftMemoryLabel = ResourcePrefix + "scheduler.softShareDev.hbmQuota"
	SoftPolicyLabel = ResourcePrefix + "scheduler.softShareDev.policy"
)

// JobNameLabels lists the pod labels from which the device plugin takes a job's name. It writes no soft share's quota without one.
// The controllers of Volcano Jobs and AscendJobs set the last two.
func JobNameLabels() []string {
	return []string{"deploy-name", "volcano.sh/job-name", "training.kubeflow.org/job-name"}
}

// A pod is held to its soft share by vCANN-RT's SoftLibrary, which the loader finds in the list at PreloadList.
const (
	SoftLibrary = "/opt/enpu/vcann-rt/lib/libvruntime.so"
	PreloadList = "/etc/ld.so.preload"
)

// The pod labels that choose among the dynamic vNPUs of one size: by AI CPUs, and by media engines.
const (
	SliceLevelLabel = "vnpu-level"
	SliceMediaLabel = "vnpu-dvpp"
)

// TrainerContainer is the container of an AscendJob's pods that the trainer sets up.
const TrainerContainer = "ascend"

// WholeResources lists the resources of whole cards.
func WholeResources() []string {
	var names []string
	for _, chip := range Chips() {
		if !slices.Contains(names, chip.Resource()) {
			names = append(names, chip.Resource())
		}
	}
	return names
}

// MixedResources lists the resources under which the device plugin offers 310P cards by product, with use310PMixedInsert.
func MixedResources() []string {
	name := Chip310P.Resource()
	return []string{name + "-V", name + "-VPro", name + "-IPro"}
}

var sliceResource = regexp.MustCompile(`^(huawei\.com/Ascend(?:910|310P))-\d+c(\.\d+cpu)?(\.\d+g)?(\.n?dvpp)?$`)

// SliceOf returns the whole-card resource that a static vNPU's resource is cut from, or "" for any other name.
func SliceOf(resource string) string {
	if match := sliceResource.FindStringSubmatch(resource); match != nil {
		return match[1]
	}
	return ""
}
