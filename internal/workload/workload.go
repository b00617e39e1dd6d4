// Package workload knows what a job must look like to run on an Ascend stack. It reads jobs,
// checks them against a stack, and writes correct ones. It reads no cluster.
package workload

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/npu-render/npu-render/internal/ascend"
)

// Kind is a kind of workload, as messages call it.
type Kind string

// The kinds.
const (
	Pod         Kind = "Pod"
	Deployment  Kind = "Deployment"
	ReplicaSet  Kind = "ReplicaSet"
	StatefulSet Kind = "StatefulSet"
	DaemonSet   Kind = "DaemonSet"
	Job         Kind = "Job"
	CronJob     Kind = "CronJob"
	VolcanoJob  Kind = "Volcano Job"
	AscendJob   Kind = "AscendJob"
)

// HasOwnGroup reports whether the kind's controller makes its PodGroup, and gives it the job's labels and annotations.
func (k Kind) HasOwnGroup() bool { return k == VolcanoJob || k == AscendJob }

// Workload is what the rules read of an object that makes pods.
type Workload struct {
	Kind Kind
	metav1.ObjectMeta
	Roles []Role

	// These belong to a Volcano Job or an AscendJob. The pointers are nil for a field that is not set.
	SchedulerName string
	Queue         *string
	MinAvailable  *int32
	SuccessPolicy string
	// Volcano is the spec of a Volcano Job that was read from a manifest, and else nil.
	Volcano *VolcanoSpec

	// Devices is what a claim asks for. Claims are those that are known of the claims which the pods may name.
	Devices []DeviceRequest
	Claims  []Workload
}

// Role is a set of equal pods: a task, a replica type, or all the pods of a plainer kind.
type Role struct {
	// Name is empty for the kinds that have one role.
	Name     string
	Replicas int
	Template corev1.PodTemplateSpec
	// At is the role's place in the manifest, and TemplateAt the template's. Both are nil for a Pod.
	At, TemplateAt *field.Path
}

func (r Role) specAt() *field.Path { return r.TemplateAt.Child("spec") }

func (r Role) labelAt(key string) *field.Path {
	return r.TemplateAt.Child("metadata", "labels").Key(key)
}

func (r Role) annotationAt(key string) *field.Path {
	return r.TemplateAt.Child("metadata", "annotations").Key(key)
}

// Request is one container's wish for one resource that is an NPU, or looks meant to be.
type Request struct {
	Container *corev1.Container
	Resource  string
	// Count is the limit, or else the request.
	Count int
	// At is the place of the container.
	At *field.Path
	// endsFirst is true for an init container other than a sidecar.
	endsFirst bool
}

// resourceAt is the place where the container names the resource.
func (r Request) resourceAt() *field.Path {
	list := "limits"
	if _, set := r.Container.Resources.Limits[corev1.ResourceName(r.Resource)]; !set {
		list = "requests"
	}
	return r.At.Child("resources", list).Key(r.Resource)
}

// LooksLikeNPU reports whether a resource's name is an NPU's, or a likely misspelling of one.
func LooksLikeNPU(name string) bool {
	lower := strings.ToLower(name)
	kind := lower[strings.LastIndex(lower, "/")+1:]
	namesChip := kind == "npu" || strings.Contains(kind, "910") || strings.Contains(kind, "310")
	isHuaweisChip := strings.Contains(lower, "huawei") && namesChip
	return ascend.IsNPUResource(name) || strings.HasPrefix(kind, "ascend") || isHuaweisChip
}

// Requests lists what the role's pods ask of NPUs, those of init containers last.
func (r Role) Requests() []Request {
	return r.requestsFor(LooksLikeNPU)
}

func (r Role) requestsFor(wanted func(resource string) bool) []Request {
	var requests []Request
	add := func(containers []corev1.Container, list string) {
		for i := range containers {
			endsFirst := list == "initContainers" && ptr.Deref(containers[i].RestartPolicy, "") != corev1.ContainerRestartPolicyAlways
			amounts := corev1.ResourceList{}
			maps.Copy(amounts, containers[i].Resources.Requests)
			maps.Copy(amounts, containers[i].Resources.Limits)
			for _, name := range slices.Sorted(maps.Keys(amounts)) {
				if amount := amounts[name]; wanted(string(name)) && !amount.IsZero() {
					requests = append(requests, Request{&containers[i], string(name), int(amount.Value()), r.specAt().Child(list).Index(i), endsFirst})
				}
			}
		}
	}
	add(r.Template.Spec.Containers, "containers")
	add(r.Template.Spec.InitContainers, "initContainers")
	return requests
}

// Count is how much of an NPU resource each of the role's pods asks for. The other containers reuse an init container's cards.
func (r Role) Count() int {
	together, alone := 0, 0
	for _, request := range r.Requests() {
		if request.endsFirst {
			alone = max(alone, request.Count)
		} else {
			together += request.Count
		}
	}
	return max(together, alone)
}

// Resource returns the first NPU resource that the workload asks for, or "" if it needs no NPU.
func (w Workload) Resource() string {
	for _, role := range w.Roles {
		if requests := role.Requests(); len(requests) > 0 {
			return requests[0].Resource
		}
	}
	return ""
}

// Pods counts the workload's pods, and those among them that ask for NPUs.
func (w Workload) Pods() (all, withNPUs int) {
	for _, role := range w.Roles {
		all += role.Replicas
		if role.Count() > 0 {
			withNPUs += role.Replicas
		}
	}
	return all, withNPUs
}

// String gives the kind and the name, as in "Deployment ml/web".
func (w Workload) String() string {
	name := cmp.Or(w.Name, w.GenerateName)
	if w.Namespace != "" {
		name = w.Namespace + "/" + name
	}
	return strings.TrimSpace(string(w.Kind) + " " + name)
}
