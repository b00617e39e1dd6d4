package policy

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

// Workload holds the fields that every component's section has.
type Workload struct {
	// Managed says whether the component is rendered. Absent, it is true unless the section
	// says otherwise, or in a pool whatever the cluster-wide section says.
	Managed *bool `json:"managed,omitempty"`
	// ImageSpec names the main container's image. Unset, it is the release's image.
	ImageSpec Image `json:"imageSpec,omitzero"`
	// CommandSpec replaces the generated command and arguments. To change one flag,
	// prefer flags.
	CommandSpec Command `json:"commandSpec,omitzero"`
	// Env goes to the main and the init containers. An entry replaces one of the same name.
	Env []corev1.EnvVar `json:"env,omitempty" merge:"Name"`
	// AppendPath adds directories to the end of the image's own PATH.
	AppendPath []string `json:"appendPath,omitempty" merge:"append"`
	// AppendLibraryPath adds directories to the end of the image's own LD_LIBRARY_PATH.
	AppendLibraryPath []string `json:"appendLibraryPath,omitempty" merge:"append"`
	// Resources are merged, key by key, over the main container's defaults.
	Resources Resources `json:"resources,omitzero"`
	// VolumeSpec adds or replaces volumes, and mounts of the main container.
	VolumeSpec Volumes `json:"volumeSpec,omitzero"`

	Placement `json:",inline"`

	// Affinity is added to the generated one: a node must meet both.
	Affinity *corev1.Affinity `json:"affinity,omitempty"`
	// PriorityClassName replaces the pods' priority class.
	PriorityClassName string `json:"priorityClassName,omitempty"`
	// UpdateStrategy says how pods are replaced: RollingUpdate with maxUnavailable and
	// maxSurge, OnDelete for a DaemonSet, or Recreate for a Deployment. A surge is
	// refused where two copies must not run on one node.
	UpdateStrategy *appsv1.DaemonSetUpdateStrategy `json:"updateStrategy,omitempty"`
	// LivenessProbe replaces the generated probe. One without a handler only changes
	// its timing.
	LivenessProbe *corev1.Probe `json:"livenessProbe,omitempty"`
	// ReadinessProbe replaces the generated probe. One without a handler only changes
	// its timing.
	ReadinessProbe *corev1.Probe `json:"readinessProbe,omitempty"`
	// TerminationGracePeriodSeconds is how long a pod may take to stop.
	TerminationGracePeriodSeconds *int64 `json:"terminationGracePeriodSeconds,omitempty" min:"0"`
	// PodLabels go on the pods. They may not contradict the selector.
	PodLabels map[string]string `json:"podLabels,omitempty"`
	// PodAnnotations go on the pods.
	PodAnnotations map[string]string `json:"podAnnotations,omitempty"`
	// SelectorLabels replace the workload's whole selector and go on its pods, so that
	// a live workload can be taken over in place. A named pool does not inherit them.
	SelectorLabels map[string]string `json:"selectorLabels,omitempty"`
}

// IsManaged reports whether the section is switched on.
func (w Workload) IsManaged() bool { return w.Managed == nil || *w.Managed }

// Placement says on which nodes pods may run.
type Placement struct {
	// NodeSelector is merged, key by key, into the pods' node selector.
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// Tolerations are added to those of the pods. Repeats are dropped.
	Tolerations []corev1.Toleration `json:"tolerations,omitempty" merge:"append"`
}

// Image names an image.
type Image struct {
	// Registry is put before the repository. Alone, it replaces the default image's registry.
	Registry string `json:"registry,omitempty"`
	// Repository is the image's path. Without registry and tag it is a whole reference,
	// and is used as it stands.
	Repository string `json:"repository,omitempty"`
	// Tag is the image's tag. For a MindCluster program it also selects the release
	// whose flags, probes, mounts and RBAC are rendered.
	Tag string `json:"tag,omitempty"`
	// ImagePullPolicy is the container's pull policy.
	ImagePullPolicy corev1.PullPolicy `json:"imagePullPolicy,omitempty" default:"IfNotPresent" enum:"Always,IfNotPresent,Never"`
	// ImagePullSecrets names Secrets to add to the pod. Repeats are dropped.
	ImagePullSecrets []string `json:"imagePullSecrets,omitempty" merge:"append"`
}

// Command is a container's command line.
type Command struct {
	// Command replaces the container's command. Unset, args go to the program itself,
	// or to a shell if they are a script.
	Command []string `json:"command,omitempty"`
	// Args replace the container's arguments. They can refer to $(NPU_OPERATOR_LOG_LEVEL),
	// _LOG_FILE, _ROTATE, _MAX_AGE and _COMPRESS, which follow logRotate.
	Args []string `json:"args,omitempty"`
}

// IsSet reports whether either list has an entry.
func (c Command) IsSet() bool { return len(c.Command)+len(c.Args) > 0 }

// Resources are a container's requests and limits.
type Resources struct {
	// Limits are the most that the container may use.
	Limits corev1.ResourceList `json:"limits,omitempty"`
	// Requests are what the container is sure to get.
	Requests corev1.ResourceList `json:"requests,omitempty"`
}

// Volumes are a pod's extra volumes and mounts.
type Volumes struct {
	// Volumes are added to the pod. One replaces a volume of the same name.
	Volumes []corev1.Volume `json:"volumes,omitempty" merge:"Name"`
	// VolumeMounts are added to the main container. One replaces a mount at the same path.
	VolumeMounts []corev1.VolumeMount `json:"volumeMounts,omitempty" merge:"MountPath"`
}

// LogRotate says what a program logs, and how long it keeps it.
type LogRotate struct {
	// LogLevel is the least severe level that is logged.
	LogLevel string `json:"logLevel,omitempty" default:"info" enum:"debug,info,warning,error,critical"`
	// LogFile is the file's path in the container. On the host the file lands in the
	// component's directory under /var/log/mindx-dl, unless volumeSpec mounts another.
	LogFile string `json:"logFile,omitempty"`
	// Rotate is the number of old files to keep: at most 30, or 180 from MindCluster 26.1.0.
	Rotate *int32 `json:"rotate,omitempty" default:"30" min:"1" max:"180"`
	// MaxAge is the number of days to keep old files.
	MaxAge *int32 `json:"maxAge,omitempty" default:"7" min:"7" max:"700"`
	// Compress compresses old files. Only the trainer and the infer operator can.
	Compress *bool `json:"compress,omitempty" default:"false"`
}
