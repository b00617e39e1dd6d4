package testcluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Node describes a Node to add.
type Node struct {
	Name string
	// Labels are laid over a kubelet's: the host name, linux and arm64.
	Labels      map[string]string
	Annotations map[string]string
	Taints      []corev1.Taint
	// Capacity is laid over 192 CPUs, 1 TiB of memory and of storage, and 110
	// pods. All of it is allocatable.
	Capacity corev1.ResourceList
	// Runtime is the engine as the kubelet reports it. Default: containerd://1.7.27.
	Runtime string
}

// AddNode registers a Ready Node.
func (c *Cluster) AddNode(ctx context.Context, n Node) (*corev1.Node, error) {
	labels := map[string]string{corev1.LabelHostname: n.Name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "arm64"}
	maps.Copy(labels, n.Labels)
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("192"),
		corev1.ResourceMemory:           resource.MustParse("1Ti"),
		corev1.ResourceEphemeralStorage: resource.MustParse("1Ti"),
		corev1.ResourcePods:             resource.MustParse("110"),
	}
	maps.Copy(capacity, n.Capacity)
	now := metav1.Now()
	// A Node is the one kind whose status can be set at creation.
	node, err := c.Client.CoreV1().Nodes().Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: labels, Annotations: n.Annotations},
		Spec:       corev1.NodeSpec{Taints: n.Taints},
		Status: corev1.NodeStatus{
			Capacity:    capacity,
			Allocatable: capacity,
			Conditions: []corev1.NodeCondition{{
				Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady",
				LastHeartbeatTime: now, LastTransitionTime: now,
			}},
			NodeInfo: corev1.NodeSystemInfo{
				BootID:                  "boot-1",
				OperatingSystem:         labels[corev1.LabelOSStable],
				Architecture:            labels[corev1.LabelArchStable],
				ContainerRuntimeVersion: cmp.Or(n.Runtime, "containerd://1.7.27"),
				KubeletVersion:          "v1.34.3",
			},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("add node %s: %w", n.Name, err)
	}
	return node, nil
}
