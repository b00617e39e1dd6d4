// Package livejob reads users' jobs from a cluster, with the PodGroups and queues that Volcano keeps for them.
// It only lists, and needs no discovery.
package livejob

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/internal/workload"
)

// Type is a kind of object that a user may ask about.
type Type struct {
	// Kind is as the API has it, and Title as messages do.
	Kind, Title string
	Resource    schema.GroupVersionResource
	// Word names this type and no other in TYPE/NAME.
	Word string
	// short is another name that kubectl takes.
	short string
}

func resource(apiVersion, plural string) schema.GroupVersionResource {
	return schema.FromAPIVersionAndKind(apiVersion, "").GroupVersion().WithResource(plural)
}

const schedulingAPIVersion = "scheduling.volcano.sh/v1beta1"

// The types.
var (
	Pods         = Type{"Pod", string(workload.Pod), resource("v1", "pods"), "pod", "po"}
	Deployments  = Type{"Deployment", string(workload.Deployment), resource("apps/v1", "deployments"), "deployment", "deploy"}
	ReplicaSets  = Type{"ReplicaSet", string(workload.ReplicaSet), resource("apps/v1", "replicasets"), "replicaset", "rs"}
	StatefulSets = Type{"StatefulSet", string(workload.StatefulSet), resource("apps/v1", "statefulsets"), "statefulset", "sts"}
	Jobs         = Type{"Job", string(workload.Job), resource("batch/v1", "jobs"), "job.batch", "job"}
	VolcanoJobs  = Type{"Job", string(workload.VolcanoJob), resource(workload.VolcanoJobAPIVersion, "jobs"), "vcjob", "vj"}
	AscendJobs   = Type{"AscendJob", string(workload.AscendJob), resource(workload.AscendJobAPIVersion, "ascendjobs"), "ascendjob", "acjob"}
	PodGroups    = Type{"PodGroup", "PodGroup", resource(schedulingAPIVersion, "podgroups"), "podgroup", "pg"}
)

// Types lists every type.
func Types() []Type {
	return []Type{Pods, Deployments, ReplicaSets, StatefulSets, Jobs, VolcanoJobs, AscendJobs, PodGroups}
}

// TypesNamed returns the types that a word stands for, as kubectl would write it. "job" stands for two.
func TypesNamed(word string) []Type {
	return slices.DeleteFunc(Types(), func(t Type) bool {
		singular, plural, group := strings.ToLower(t.Kind), t.Resource.Resource, "."+t.Resource.Group
		return !slices.Contains([]string{t.Word, t.short, singular, plural, singular + group, plural + group}, strings.ToLower(word))
	})
}

// TypeOf returns the type of an owner, if it is one of Types.
func TypeOf(owner metav1.OwnerReference) (Type, bool) {
	group := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).Group
	for _, t := range Types() {
		if t.Kind == owner.Kind && t.Resource.Group == group {
			return t, true
		}
	}
	return Type{}, false
}

// String is the resource as a role names it, such as "jobs.batch".
func (t Type) String() string { return t.Resource.GroupResource().String() }

// Each visits the type's objects in a namespace, or in all for "". A type that the server lacks has none.
func (t Type) Each(ctx context.Context, client *kube.Client, namespace string, options metav1.ListOptions, visit func(*kube.Object)) error {
	return kube.IgnoreNotFound(kube.Each(ctx, client.Dynamic.Resource(t.Resource).Namespace(namespace).List, options, visit))
}
