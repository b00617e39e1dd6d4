package workload

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/npu-render/npu-render/internal/ascend/version"
)

// VolcanoSpec is what the rules read of a Volcano Job's spec.
type VolcanoSpec struct {
	SchedulerName string              `json:"schedulerName"`
	Queue         *string             `json:"queue"`
	MinAvailable  *int32              `json:"minAvailable"`
	MaxRetry      int32               `json:"maxRetry"`
	TTL           int32               `json:"ttlSecondsAfterFinished"`
	Plugins       map[string][]string `json:"plugins"`
	Policies      []LifecyclePolicy   `json:"policies"`
	Volumes       []VolcanoVolume     `json:"volumes"`
	Tasks         []VolcanoTask       `json:"tasks"`
}

// VolcanoTask is one task of a Volcano Job.
type VolcanoTask struct {
	Name           string                 `json:"name"`
	Replicas       int32                  `json:"replicas"`
	MinAvailable   *int32                 `json:"minAvailable"`
	Template       corev1.PodTemplateSpec `json:"template"`
	Policies       []LifecyclePolicy      `json:"policies"`
	TopologyPolicy string                 `json:"topologyPolicy"`
	DependsOn      struct {
		Names []string `json:"name"`
	} `json:"dependsOn"`
}

// LifecyclePolicy says what Volcano's controller does on some events, or on an exit code.
type LifecyclePolicy struct {
	Action   string   `json:"action"`
	Event    string   `json:"event"`
	Events   []string `json:"events"`
	ExitCode *int32   `json:"exitCode"`
}

// VolcanoVolume is a claim that every pod of a Volcano Job mounts.
type VolcanoVolume struct {
	MountPath string                            `json:"mountPath"`
	ClaimName string                            `json:"volumeClaimName"`
	Claim     *corev1.PersistentVolumeClaimSpec `json:"volumeClaim"`
}

// SetWebhook records what Volcano's webhook does to jobs, given its version and the paths that it serves.
func (s *Stack) SetWebhook(volcano version.Version, served []string) {
	s.Webhook = slices.Contains(served, "/jobs/mutate")
	if slices.Contains(served, "/jobs/validate") {
		s.WebhookChecks = &volcano
	}
}

// isToBeAdmitted is true of a Volcano Job that has yet to meet the webhook. A stored one is as the webhook
// has left it, or was created while the webhook was down.
func (w Workload) isToBeAdmitted() bool { return w.Volcano != nil && w.UID == "" }

// getsDefaults reports whether the webhook will fill in what the job leaves out.
func (w Workload) getsDefaults(s Stack) bool { return s.Webhook && w.isToBeAdmitted() }

// defaultGangSize is the minAvailable that the webhook gives a job without one.
func (v *VolcanoSpec) defaultGangSize() (size int) {
	for _, task := range v.Tasks {
		size += int(ptr.Deref(task.MinAvailable, task.Replicas))
	}
	return size
}

// taskNames lists the tasks' names as the webhook checks them.
func (w Workload) taskNames(s Stack) (names []string) {
	for i, task := range w.Volcano.Tasks {
		name := task.Name
		if w.getsDefaults(s) {
			name = cmp.Or(name, "default"+strconv.Itoa(i))
		}
		names = append(names, name)
	}
	return names
}
