package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/clusterinfo"
	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
	"github.com/npu-render/npu-render/test/rig/testcluster"
)

// volcano is a stand-in for Volcano's scheduler and controller, for pods that ask for whole cards. It writes what the
// real ones do for a pod without a PodGroup. It places each pod by itself, on the lowest free cards, and knows no layout.
type volcano struct{ *testcluster.Cluster }

// start schedules until stop is called.
func (v volcano) start(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) { _ = v.schedule(ctx) }, tick) // The next round does what an error has left.
	})
	return func() { cancel(); running.Wait() }
}

const defaultQueue = `{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: default}, spec: {weight: 1}}`

// podGroup is what Volcano's controller makes for a pod that has none.
const podGroup = `apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata:
  name: podgroup-%[1]s
  namespace: %[2]s
  ownerReferences: [{uid: %[1]s, apiVersion: %[3]s, kind: %[4]s, name: %[5]q, controller: true}]
spec: {minMember: 1, queue: default, minResources: {%[6]s: "%[7]d"}}
status: {phase: %[8]s}
`

// unplaced has the words that Volcano was seen to write for a gang that waits, whatever the cause.
const unplaced = `{"status": {"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable",
	"message": "1/1 tasks in gang unschedulable: pod group is not ready, 1 Pending, 1 minAvailable; Pending: 1 Unschedulable"}]}}`

func (v volcano) schedule(ctx context.Context) error {
	pods, err := v.Client.CoreV1().Pods("").List(ctx, metav1.ListOptions{
		FieldSelector: "spec.schedulerName=volcano,status.phase!=Succeeded,status.phase!=Failed",
	})
	if err != nil {
		return err
	}
	for i := range pods.Items {
		if pod := &pods.Items[i]; pod.Spec.NodeName == "" {
			if err := v.place(ctx, pod, pods.Items); err != nil {
				return err
			}
		}
	}
	return nil
}

func (v volcano) place(ctx context.Context, pod *corev1.Pod, all []corev1.Pod) error {
	resource, count := requestOf(pod)
	nodes, err := v.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	view, err := v.clusterView(ctx)
	if err != nil {
		return err
	}
	for _, n := range nodes.Items {
		free := freeCards(&n, resource, view, all)
		if admits(&n, pod) && len(free) >= count {
			return v.bind(ctx, pod, n.Name, free[:count])
		}
	}
	if len(pod.Status.Conditions) > 0 {
		return nil
	}
	if err := v.writeGroup(ctx, pod, "Inqueue", map[string]string{}); err != nil {
		return err
	}
	pods := v.Client.CoreV1().Pods(pod.Namespace)
	_, err = pods.Patch(ctx, pod.Name, types.MergePatchType, []byte(unplaced), metav1.PatchOptions{}, "status")
	return err
}

func (v volcano) bind(ctx context.Context, pod *corev1.Pod, node string, cards []string) error {
	resource, _ := requestOf(pod)
	list := strings.Join(cards, ",")
	if err := v.writeGroup(ctx, pod, "Running", map[string]string{resource: list, ascend.AllocatedAnnotation: list}); err != nil {
		return err
	}
	pod.Spec.NodeName = node
	return v.Client.CoreV1().Pods(pod.Namespace).Bind(ctx, &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Kind: "Node", Name: node},
	}, metav1.CreateOptions{})
}

// writeGroup gives a pod its PodGroup, and some more annotations.
func (v volcano) writeGroup(ctx context.Context, pod *corev1.Pod, phase string, annotations map[string]string) error {
	owner := metav1.GetControllerOf(pod)
	if owner == nil {
		owner = metav1.NewControllerRef(pod, corev1.SchemeGroupVersion.WithKind("Pod"))
	}
	resource, count := requestOf(pod)
	group := fmt.Appendf(nil, podGroup, owner.UID, pod.Namespace, owner.APIVersion, owner.Kind, owner.Name, resource, count, phase)
	if _, err := v.Apply(ctx, group); err != nil {
		return err
	}
	annotations[ascend.PodGroupAnnotation] = "podgroup-" + string(owner.UID)
	pod.Annotations = annotations
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Annotations: annotations}})
	if err == nil {
		_, err = v.Client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	}
	return err
}

func (v volcano) clusterView(ctx context.Context) (*clusterinfo.View, error) {
	configMaps, err := v.Client.CoreV1().ConfigMaps("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	view := clusterinfo.NewView()
	for _, configMap := range configMaps.Items {
		if err := view.Add(configMap.Namespace, configMap.Name, configMap.Data); err != nil {
			return nil, err
		}
	}
	return view, nil
}

// requestOf returns the NPU resource that a pod asks for. A pod without one counts as asking for zero CPUs.
func requestOf(pod *corev1.Pod) (resource string, count int) {
	for name, quantity := range pod.Spec.Containers[0].Resources.Limits {
		if ascend.IsNPUResource(string(name)) {
			return string(name), int(quantity.Value())
		}
	}
	return string(corev1.ResourceCPU), 0
}

func admits(n *corev1.Node, pod *corev1.Pod) bool {
	selected, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(n) // An affinity that cannot be read matches nothing.
	repels := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	_, repelled := corev1helpers.FindMatchingUntoleratedTaint(klog.Background(), n.Spec.Taints, pod.Spec.Tolerations, repels, false)
	return selected && !repelled
}

func freeCards(n *corev1.Node, resource string, view *clusterinfo.View, pods []corev1.Pod) (free []string) {
	if offered := n.Status.Allocatable[corev1.ResourceName(resource)]; offered.IsZero() {
		return nil
	}
	taken := slices.Collect(maps.Keys(view.Isolated[n.Name]))
	for _, pod := range pods {
		if pod.Spec.NodeName == n.Name {
			taken = append(taken, strings.Split(pod.Annotations[resource], ",")...)
		}
	}
	for _, card := range view.Devices[n.Name].Cards {
		if card.Use(ascend.LinkStopsAllJobs) == deviceinfo.Usable && !slices.Contains(taken, card.Name) {
			free = append(free, card.Name)
		}
	}
	return free
}
