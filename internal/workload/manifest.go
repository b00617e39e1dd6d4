package workload

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/width"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// The API versions of the two custom kinds.
const (
	VolcanoJobAPIVersion = "batch.volcano.sh/v1alpha1"
	AscendJobAPIVersion  = "mindxdl.gitee.com/v1"
)

// Manifest is a pointer that an object of one kind can be decoded into.
type Manifest interface {
	Workload() Workload
}

type manifestKind struct {
	apiVersion, kind string
	empty            func() Manifest
}

var manifestKinds = []manifestKind{
	{"v1", "Pod", func() Manifest { return &pod{} }},
	{"apps/v1", "Deployment", func() Manifest { return &deployment{} }},
	{"apps/v1", "ReplicaSet", func() Manifest { return &replicaSet{} }},
	{"apps/v1", "StatefulSet", func() Manifest { return &statefulSet{} }},
	{"apps/v1", "DaemonSet", func() Manifest { return &daemonSet{} }},
	{"batch/v1", "Job", func() Manifest { return &batchJob{} }},
	{"batch/v1", "CronJob", func() Manifest { return &cronJob{} }},
	{VolcanoJobAPIVersion, "Job", func() Manifest { return &volcanoJob{} }},
	{AscendJobAPIVersion, "AscendJob", func() Manifest { return &ascendJob{} }},
	{ClaimAPIVersion, string(ResourceClaim), func() Manifest { return &resourceClaim{} }},
	{ClaimAPIVersion, string(ResourceClaimTemplate), func() Manifest { return &resourceClaimTemplate{} }},
}

// NewManifest returns an empty manifest, or nil for a kind that makes no pods and is no claim, or is not known.
func NewManifest(apiVersion, kind string) Manifest {
	for _, known := range manifestKinds {
		if known.apiVersion == apiVersion && known.kind == kind {
			return known.empty()
		}
	}
	return nil
}

// MeantKind returns the type that a mistyped one stands for, or nil. A kind of the same name in another project's group is no mistake.
func MeantKind(apiVersion, kind string) *metav1.TypeMeta {
	plain := func(text string) string { return strings.ToLower(strings.Trim(width.Narrow.String(text), ".,; ")) }
	group, _, _ := strings.Cut(plain(apiVersion), "/")
	isBuiltIn := !strings.Contains(group, ".")
	for _, known := range manifestKinds {
		knownGroup, _, _ := strings.Cut(known.apiVersion, "/")
		groupFits := isBuiltIn || group == knownGroup
		if groupFits && plain(kind) == plain(known.kind) {
			return &metav1.TypeMeta{APIVersion: known.apiVersion, Kind: known.kind}
		}
	}
	return nil
}

var spec = field.NewPath("spec")

// OfPod returns a pod as a workload by itself.
func OfPod(p *corev1.Pod) Workload {
	template := corev1.PodTemplateSpec{ObjectMeta: p.ObjectMeta, Spec: p.Spec}
	return Workload{Kind: Pod, ObjectMeta: p.ObjectMeta, Roles: []Role{{Replicas: 1, Template: template}}}
}

func oneRole(kind Kind, meta metav1.ObjectMeta, replicas *int32, template corev1.PodTemplateSpec, at *field.Path) Workload {
	role := Role{Replicas: int(ptr.Deref(replicas, 1)), Template: template, At: at, TemplateAt: at.Child("template")}
	return Workload{Kind: kind, ObjectMeta: meta, Roles: []Role{role}}
}

type (
	pod         struct{ corev1.Pod }
	deployment  struct{ appsv1.Deployment }
	replicaSet  struct{ appsv1.ReplicaSet }
	statefulSet struct{ appsv1.StatefulSet }
	daemonSet   struct{ appsv1.DaemonSet }
	batchJob    struct{ batchv1.Job }
	cronJob     struct{ batchv1.CronJob }
)

func (p *pod) Workload() Workload { return OfPod(&p.Pod) }

func (d *deployment) Workload() Workload {
	return oneRole(Deployment, d.ObjectMeta, d.Spec.Replicas, d.Spec.Template, spec)
}

func (s *replicaSet) Workload() Workload {
	return oneRole(ReplicaSet, s.ObjectMeta, s.Spec.Replicas, s.Spec.Template, spec)
}

func (s *statefulSet) Workload() Workload {
	return oneRole(StatefulSet, s.ObjectMeta, s.Spec.Replicas, s.Spec.Template, spec)
}

func (s *daemonSet) Workload() Workload {
	return oneRole(DaemonSet, s.ObjectMeta, nil, s.Spec.Template, spec)
}

func (j *batchJob) Workload() Workload {
	return oneRole(Job, j.ObjectMeta, podsAtOnce(j.Spec), j.Spec.Template, spec)
}

func (c *cronJob) Workload() Workload {
	job := c.Spec.JobTemplate.Spec
	return oneRole(CronJob, c.ObjectMeta, podsAtOnce(job), job.Template, spec.Child("jobTemplate", "spec"))
}

func podsAtOnce(job batchv1.JobSpec) *int32 {
	parallelism := ptr.Deref(job.Parallelism, 1)
	return new(min(parallelism, ptr.Deref(job.Completions, parallelism)))
}

// volcanoJob has only the fields that the rules read.
type volcanoJob struct {
	metav1.TypeMeta `json:",inline"`

	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     VolcanoSpec       `json:"spec"`
}

func (j *volcanoJob) Workload() Workload {
	w := Workload{
		Kind: VolcanoJob, ObjectMeta: j.Metadata, Volcano: &j.Spec,
		SchedulerName: j.Spec.SchedulerName, Queue: j.Spec.Queue, MinAvailable: j.Spec.MinAvailable,
	}
	for i, task := range j.Spec.Tasks {
		at := spec.Child("tasks").Index(i)
		w.Roles = append(w.Roles, Role{task.Name, int(task.Replicas), task.Template, at, at.Child("template")})
	}
	return w
}

// ascendJob has only the fields that the rules read.
type ascendJob struct {
	metav1.TypeMeta `json:",inline"`

	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		SchedulerName string `json:"schedulerName"`
		SuccessPolicy string `json:"successPolicy"`
		RunPolicy     struct {
			SchedulingPolicy struct {
				Queue        *string `json:"queue"`
				MinAvailable *int32  `json:"minAvailable"`
			} `json:"schedulingPolicy"`
		} `json:"runPolicy"`
		ReplicaSpecs map[string]struct {
			Replicas *int32                 `json:"replicas"`
			Template corev1.PodTemplateSpec `json:"template"`
		} `json:"replicaSpecs"`
	} `json:"spec"`
}

func (j *ascendJob) Workload() Workload {
	gang := j.Spec.RunPolicy.SchedulingPolicy
	w := Workload{
		Kind: AscendJob, ObjectMeta: j.Metadata,
		SchedulerName: j.Spec.SchedulerName, Queue: gang.Queue, MinAvailable: gang.MinAvailable, SuccessPolicy: j.Spec.SuccessPolicy,
	}
	for _, name := range slices.Sorted(maps.Keys(j.Spec.ReplicaSpecs)) {
		role, at := j.Spec.ReplicaSpecs[name], spec.Child("replicaSpecs").Key(name)
		w.Roles = append(w.Roles, Role{name, int(ptr.Deref(role.Replicas, 1)), role.Template, at, at.Child("template")})
	}
	return w
}
