package why

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/npu-render/npu-render/internal/ascend"
)

// amounts holds cpu in thousandths, and every other resource in whole units.
type amounts map[corev1.ResourceName]int64

func amountOf(name corev1.ResourceName, quantity resource.Quantity) int64 {
	if name == corev1.ResourceCPU {
		return quantity.MilliValue()
	}
	return quantity.Value()
}

func quantityOf(name corev1.ResourceName, amount int64) *resource.Quantity {
	switch name {
	case corev1.ResourceCPU:
		return resource.NewMilliQuantity(amount, resource.DecimalSI)
	case corev1.ResourceMemory, corev1.ResourceEphemeralStorage:
		return resource.NewQuantity(amount, resource.BinarySI)
	}
	return resource.NewQuantity(amount, resource.DecimalSI)
}

type hostPort struct {
	number   int32
	protocol corev1.Protocol
}

// demand is what pods take from their node.
type demand struct {
	amounts amounts
	// ports are those that they bind on all of its addresses.
	ports []hostPort
}

func demandOf(pod *corev1.Pod) demand {
	d := demand{amounts: amounts{corev1.ResourcePods: 1}}
	for name, quantity := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
		d.amounts[name] = amountOf(name, quantity)
	}
	for _, container := range pod.Spec.Containers {
		for _, port := range container.Ports {
			if port.HostPort > 0 && port.HostIP == "" {
				d.ports = append(d.ports, hostPort{port.HostPort, cmp.Or(port.Protocol, corev1.ProtocolTCP)})
			}
		}
	}
	return d
}

func (d *demand) add(more demand) {
	for name, amount := range more.amounts {
		d.amounts[name] += amount
	}
	d.ports = append(d.ports, more.ports...)
}

// podSet is some of the job's waiting pods, which ask the same of a node.
type podSet struct {
	demand
	pod  *corev1.Pod
	pods int
	// count is how much of the job's NPU resource each asks for.
	count int
	// onePerNode is true if no two of them can share a node.
	onePerNode bool
	scheduler  string
	affinity   nodeaffinity.RequiredNodeAffinity
}

// podSets sorts the pods that need a node, the largest first. A job that has no pods yet gives those of its templates.
func (q *inquiry) podSets() []podSet {
	var podSets []podSet
	resource := corev1.ResourceName(q.job.Resource())
	add := func(pod *corev1.Pod, pods int, scheduler string) {
		s := podSet{demand: demandOf(pod), pod: pod, pods: pods, scheduler: scheduler, affinity: nodeaffinity.GetRequiredNodeAffinity(pod)}
		s.count, s.onePerNode = int(max(s.amounts[resource], 0)), len(s.ports) > 0 || avoidsItself(pod)
		if i := slices.IndexFunc(podSets, s.equals); i >= 0 {
			podSets[i].pods += pods
		} else if pods > 0 {
			podSets = append(podSets, s)
		}
	}
	for _, pod := range q.unplaced() {
		add(pod, 1, pod.Spec.SchedulerName)
	}
	if len(podSets) == 0 && len(q.podsThat(isPlaced)) == 0 {
		for _, role := range q.job.Roles {
			// Such a job waits for Volcano's admission, whichever scheduler its pods will name.
			add(podOf(role.Template), max(role.Replicas, 0), ascend.Volcano)
		}
	}
	slices.SortStableFunc(podSets, func(a, b podSet) int { return b.count - a.count })
	return podSets
}

func (s podSet) equals(other podSet) bool {
	same := equality.Semantic.DeepEqual
	a, b := s.pod.Spec, other.pod.Spec
	return maps.Equal(s.amounts, other.amounts) && slices.Equal(s.ports, other.ports) && s.onePerNode == other.onePerNode &&
		s.scheduler == other.scheduler && maps.Equal(a.NodeSelector, b.NodeSelector) && same(a.Tolerations, b.Tolerations) &&
		same(a.Affinity, b.Affinity)
}

// podOf gives each container the requests that the API server would take from its limits.
func podOf(template corev1.PodTemplateSpec) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: *template.Spec.DeepCopy()}
	for _, containers := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i, container := range containers {
			requests := corev1.ResourceList{}
			maps.Copy(requests, container.Resources.Limits)
			maps.Copy(requests, container.Resources.Requests)
			containers[i].Resources.Requests = requests
		}
	}
	return pod
}

// avoidsItself reports whether a pod must not share a node with one that has its own labels.
func avoidsItself(pod *corev1.Pod) bool {
	affinity := pod.Spec.Affinity
	if affinity == nil || affinity.PodAntiAffinity == nil {
		return false
	}
	return slices.ContainsFunc(affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, func(t corev1.PodAffinityTerm) bool {
		selector, err := metav1.LabelSelectorAsSelector(t.LabelSelector)
		inOwnNamespace := len(t.Namespaces) == 0 || slices.Contains(t.Namespaces, pod.Namespace)
		return err == nil && t.TopologyKey == corev1.LabelHostname && inOwnNamespace && selector.Matches(labels.Set(pod.Labels))
	})
}
