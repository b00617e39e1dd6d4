package finding

import (
	"strings"

	"github.com/npu-render/npu-render/internal/workload"
)

func defineRule(rule workload.Rule, summary, fix string) Code {
	severity := Warning
	if rule.StopsJob() {
		severity = Error
	}
	return define(Code(rule), severity, summary, fix)
}

// IsAboutJobs reports whether a code is for workloads. Among a function's items, each of those is only a warning.
func IsAboutJobs(code Code) bool { return strings.HasPrefix(string(code), "Job") }

// Workloads.
var (
	JobKind = defineRule(workload.BadKind,
		"A workload's kind is mistyped, or the stack has no controller for it.",
		"Correct the kind, or switch the controller on in the policy.")
	JobRefused = defineRule(workload.Refused,
		"The trainer refuses an AscendJob's framework, roles or containers, or Volcano's webhook a Volcano Job.",
		"Change the job as the message says.")
	JobResource = defineRule(workload.BadResource,
		"A workload asks for a resource that no pool offers, for two of them, or in a way that Kubernetes or Volcano cannot read.",
		"Ask for one of the stack's resources, in one container, with equal requests and limits.")
	JobGang = defineRule(workload.BadGang,
		"A job lacks a queue or a gang size, or its gang can never be complete.",
		"Name a queue, and set minAvailable to the number of pods.")
	JobScheduler = defineRule(workload.BadScheduler,
		"A workload's scheduler is not the one that the pool's device plugin expects.",
		"Use volcano where Volcano picks the cards, and no schedulerName elsewhere.")
	JobLayout = defineRule(workload.BadLayout,
		"The scheduler has no rule for a job's layout, or that rule passes over the pools' nodes.",
		"Name the layout of your servers, as `npu-render example` does.")
	JobCardCount = defineRule(workload.BadCount,
		"A pod asks for a number of cards that its layout or its pool does not allow.",
		"Ask for one of the counts that the message lists.")
	JobSharing = defineRule(workload.BadSharing,
		"A workload does not fit the way in which a pool shares its cards.",
		"Start from what `npu-render example` prints for that pool.")
	JobPlacement = defineRule(workload.NoPool,
		"A workload's selector, affinity or tolerations keep it off every pool that offers its resource.",
		"Select a pool that has the cards, and tolerate its taints.")
	JobRuntime = defineRule(workload.BadRuntime,
		"A workload's containers would start without their cards or the driver.",
		"Name the Ascend runtime's RuntimeClass.")
	JobFragile = defineRule(workload.Fragile,
		"A workload runs only on some of the nodes that it can reach, or only if the cluster has something that the policy does not show.",
		"Change the workload as the message says.")
	JobSettingIgnored = defineRule(workload.Ignored,
		"A workload has a field, label or annotation that is passed over.",
		"Correct it or remove it.")
)
