//go:build vendorsuite

package mindcluster

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// This file writes workloads. It shares no code with the product's rules, which are under test.

type kind string

const (
	barePod     kind = "pod"
	deployment  kind = "deployment"
	statefulSet kind = "statefulset"
	batchJob    kind = "job"
	volcanoJob  kind = "volcano-job"
	ascendJob   kind = "ascendjob"
)

var everyKind = []kind{barePod, deployment, statefulSet, batchJob, volcanoJob, ascendJob}

func (k kind) hasRoles() bool { return k == volcanoJob || k == ascendJob }

// labelJob is on every pod, with the name of its workload.
const labelJob = "example.com/job"

// job is a workload of any kind.
type job struct {
	metav1.ObjectMeta
	kind  kind
	pool  pool
	roles []*role
	// story says how it was made.
	story []string
	// exception is why check cannot agree with the stack about it, if so.
	exception string

	// These are only for the kinds that have roles.
	scheduler, queue, successPolicy string
	minAvailable                    *int
}

type role struct {
	name     string
	replicas int
	corev1.PodTemplateSpec
}

// newJob writes a job as the vendor's guide advises.
func newJob(name string, k kind, p pool, pods, cards int) *job {
	j := &job{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: jobs, Labels: map[string]string{}, Annotations: map[string]string{}},
		kind:       k, pool: p, queue: "default", minAvailable: &pods,
	}
	j.story = []string{fmt.Sprintf("%s of %d x %d on %s", k, pods, cards, p.name)}
	if k == ascendJob {
		j.Labels["framework"] = "pytorch"
		j.addRole("Master", 1)
		if pods > 1 {
			j.addRole("Worker", pods-1)
		}
	} else {
		j.addRole("worker", pods)
	}
	j.setScheduler(volcano)
	if p.shared {
		j.setScheduler(corev1.DefaultSchedulerName)
	}
	j.setCards(cards)
	return j
}

// addRole adds pods that ask for no card yet.
func (j *job) addRole(name string, replicas int) *role {
	r := &role{name: name, replicas: replicas}
	r.Labels, r.Annotations = map[string]string{labelJob: j.Name}, map[string]string{}
	r.Spec = corev1.PodSpec{
		RuntimeClassName: new("ascend"),
		NodeSelector:     map[string]string{node.LabelPool: j.pool.name},
		Containers:       []corev1.Container{{Name: "ascend", Image: "busybox", Command: showDevices}},
	}
	if j.pool.acceleratorType != "" {
		r.Spec.NodeSelector[ascend.LabelAcceleratorType] = j.pool.acceleratorType
	}
	for _, taint := range j.pool.taints {
		r.Spec.Tolerations = append(r.Spec.Tolerations, corev1.Toleration{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
	}
	if j.kind == batchJob || j.kind == volcanoJob {
		r.Spec.RestartPolicy = corev1.RestartPolicyNever
	}
	j.roles = append(j.roles, r)
	return r
}

func (r *role) main() *corev1.Container { return &r.Spec.Containers[0] }

func (j *job) eachRole(change func(*role)) {
	for _, r := range j.roles {
		change(r)
	}
}

func (j *job) pods() (count int) {
	j.eachRole(func(r *role) { count += r.replicas })
	return count
}

func (j *job) resource() corev1.ResourceName { return corev1.ResourceName(j.pool.chip.Resource()) }

func quantity(count int) resource.Quantity {
	return *resource.NewQuantity(int64(count), resource.DecimalSI)
}

func asking(name corev1.ResourceName, count int) corev1.ResourceRequirements {
	return corev1.ResourceRequirements{
		Requests: corev1.ResourceList{name: quantity(count)}, Limits: corev1.ResourceList{name: quantity(count)},
	}
}

func (j *job) setCards(count int) {
	j.eachRole(func(r *role) { r.main().Resources = asking(j.resource(), count) })
}

func (j *job) setScheduler(name string) {
	if j.scheduler = name; !j.kind.hasRoles() {
		j.roles[0].Spec.SchedulerName = name
	}
}

// group is where the guide puts what is meant for the scheduler.
func (j *job) group() *metav1.ObjectMeta {
	if j.kind.hasRoles() {
		return &j.ObjectMeta
	}
	return &j.roles[0].ObjectMeta
}

func (j *job) trial(t *testing.T) trial {
	object, err := j.object()
	testtool.Must(t, err)
	return trial{story: strings.Join(j.story, "; "), object: object, pods: j.pods(), pool: j.roles[0].Spec.NodeSelector[node.LabelPool]}
}

type fields = map[string]any

func (j *job) object() (*unstructured.Unstructured, error) {
	first := j.roles[0]
	metadata := j.ObjectMeta
	selector := metav1.LabelSelector{MatchLabels: map[string]string{labelJob: first.Labels[labelJob]}}
	var apiVersion, kindName string
	var spec any
	switch j.kind {
	case barePod:
		metadata.Labels, metadata.Annotations = first.Labels, first.Annotations
		apiVersion, kindName, spec = "v1", "Pod", first.Spec
	case deployment, statefulSet:
		apiVersion, kindName = "apps/v1", map[kind]string{deployment: "Deployment", statefulSet: "StatefulSet"}[j.kind]
		spec = fields{"replicas": first.replicas, "selector": selector, "template": first.PodTemplateSpec}
	case batchJob:
		apiVersion, kindName, spec = "batch/v1", "Job", fields{"parallelism": first.replicas, "template": first.PodTemplateSpec}
	case volcanoJob:
		apiVersion, kindName, spec = "batch.volcano.sh/v1alpha1", "Job", j.volcanoSpec()
	case ascendJob:
		apiVersion, kindName, spec = "mindxdl.gitee.com/v1", "AscendJob", j.ascendSpec()
	}
	text, err := json.Marshal(fields{"apiVersion": apiVersion, "kind": kindName, "metadata": metadata, "spec": spec})
	if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{}
	return object, object.UnmarshalJSON(text)
}

type gangFields struct {
	Queue        string `json:"queue,omitempty"`
	MinAvailable *int   `json:"minAvailable,omitempty"`
}

type roleFields struct {
	Name     string                 `json:"name,omitempty"`
	Replicas int                    `json:"replicas"`
	Template corev1.PodTemplateSpec `json:"template"`
}

func (j *job) volcanoSpec() any {
	var tasks []roleFields
	j.eachRole(func(r *role) {
		tasks = append(tasks, roleFields{strings.ToLower(r.name), r.replicas, r.PodTemplateSpec})
	})
	return struct {
		gangFields
		Scheduler string       `json:"schedulerName,omitempty"`
		Tasks     []roleFields `json:"tasks"`
	}{gangFields{j.queue, j.minAvailable}, j.scheduler, tasks}
}

func (j *job) ascendSpec() any {
	type runPolicy struct {
		Gang gangFields `json:"schedulingPolicy,omitzero"`
	}
	roles := map[string]roleFields{}
	j.eachRole(func(r *role) { roles[r.name] = roleFields{"", r.replicas, r.PodTemplateSpec} })
	return struct {
		Scheduler     string                `json:"schedulerName,omitempty"`
		SuccessPolicy string                `json:"successPolicy,omitempty"`
		RunPolicy     runPolicy             `json:"runPolicy"`
		Roles         map[string]roleFields `json:"replicaSpecs,omitempty"`
	}{j.scheduler, j.successPolicy, runPolicy{gangFields{j.queue, j.minAvailable}}, roles}
}
