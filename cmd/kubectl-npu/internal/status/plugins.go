package status

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
)

var namesNPUs = regexp.MustCompile(`(?i)ascend|\bv?npu\b`)

// IsNPUPlugin recognises anyone's device plugin for NPUs: it registers with the kubelet, and either
// uses the driver or is named for the cards. Plugins for other devices do only the first.
func IsNPUPlugin(workload stack.Workload) bool {
	if component := workload.Component(); component != "" {
		return catalog.OffersCards(component)
	}
	pod := workload.Template.Spec
	usesDriver := false
	for _, volume := range pod.Volumes {
		if volume.HostPath != nil {
			usesDriver = usesDriver || strings.Contains(volume.HostPath.Path, "/Ascend")
		}
	}
	named := slices.ContainsFunc(pod.Containers, func(c corev1.Container) bool { return namesNPUs.MatchString(stack.ImageName(c.Image)) })
	// MindCluster's RDMA plugin uses the driver too.
	forNetwork := slices.ContainsFunc(pod.Containers, func(c corev1.Container) bool { return strings.Contains(c.Image, "rdma") })
	forNPUs := usesDriver || named
	return registers(pod) && forNPUs && !forNetwork
}

// registers says whether a pod mounts the kubelet's directory for device plugins, which an ordinary namespace does not admit.
func registers(pod corev1.PodSpec) bool {
	return slices.ContainsFunc(pod.Volumes, func(volume corev1.Volume) bool {
		return volume.HostPath != nil && path.Base(volume.HostPath.Path) == "device-plugins"
	})
}

// readPlugins finds the device plugins on each node, where there can be more than one.
func (o *observed) readPlugins(ctx context.Context, client *kube.Client) error {
	type query struct{ namespace, selector string }
	var queries []query
	daemonSets := 0
	for _, workload := range slices.Concat(o.Workloads, o.Foreign) {
		if !IsNPUPlugin(workload) {
			continue
		}
		daemonSets++
		next := query{workload.GetNamespace(), workload.PodSelector()}
		if o.Owns(workload) {
			next.selector = node.LabelComponent + "=" + string(workload.Component())
		}
		if !slices.Contains(queries, next) {
			queries = append(queries, next)
		}
	}
	if daemonSets < 2 {
		return nil
	}
	for _, q := range queries {
		err := kube.Each(ctx, client.CoreV1().Pods(q.namespace).List, metav1.ListOptions{LabelSelector: q.selector}, func(pod *corev1.Pod) {
			name, on := pod.Namespace+"/"+pod.Name, pod.Spec.NodeName
			isPlugin := o.Holds(pod.Namespace, node.DevicePlugin) || registers(pod.Spec)
			if isPlugin && !stack.Finished(pod) && !slices.Contains(o.plugins[on], name) {
				o.plugins[on] = append(o.plugins[on], name)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// checkPlugins also finds a second plugin that runs in no DaemonSet, by the name under which it offers the cards.
func (in *inspection) checkPlugins() {
	if plugins := in.plugins[in.n.Name]; len(plugins) > 1 {
		in.add(Error, codeTwoDevicePlugins, "runs more than one device plugin: "+strings.Join(plugins, ", "))
		return
	}
	var mindClusters, others []string
	for _, name := range slices.Sorted(maps.Keys(in.n.Status.Allocatable)) {
		switch quantity := in.n.Status.Allocatable[name]; {
		case quantity.IsZero() || !ascend.IsNPUResource(string(name)):
		case isMindClusterResource(string(name)):
			mindClusters = append(mindClusters, string(name))
		default:
			others = append(others, string(name))
		}
	}
	if len(mindClusters) > 0 && len(others) > 0 {
		in.add(Error, codeTwoDevicePlugins, "offers its cards both as "+mindClusters[0]+" and as "+others[0])
	}
}

func isMindClusterResource(name string) bool {
	return slices.ContainsFunc(node.Chips(), func(chip node.Chip) bool { return strings.HasPrefix(name, chip.Resource()) })
}
