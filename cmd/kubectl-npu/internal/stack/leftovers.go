package stack

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Leftovers is what a removed pool or node has left behind.
type Leftovers struct {
	// Workloads are those of pools that the agent no longer knows.
	Workloads []Workload
	// Reports are MindCluster's ConfigMaps about nodes that are gone.
	Reports []kinds.ID
	// Hosts are nodes on which we set up the runtime, and whose pool now runs no installer.
	Hosts []Node
}

// Descriptions has a line for each leftover.
func (l Leftovers) Descriptions() []string {
	var lines []string
	for _, workload := range l.Workloads {
		lines = append(lines, workload.String()+" of the removed pool "+workload.Pool())
	}
	for _, report := range l.Reports {
		lines = append(lines, report.String())
	}
	for _, host := range l.Hosts {
		lines = append(lines, "the runtime set-up on node "+host.Name)
	}
	return lines
}

// Leftovers finds them with two paged lists.
func (s *Stack) Leftovers(ctx context.Context, client *kube.Client) (Leftovers, error) {
	var found Leftovers
	for _, workload := range s.Workloads {
		if s.PoolRemoved(workload) {
			found.Workloads = append(found.Workloads, workload)
		}
	}
	exists := make(map[string]bool, len(s.Nodes))
	for _, n := range s.Nodes {
		exists[n.Name] = true
		if n.Report.Runtime != nil && runsNoInstaller(s.Pool(n.Pool())) {
			found.Hosts = append(found.Hosts, n)
		}
	}
	// With no device plugin left, nothing writes or reads any of the reports.
	// A look-alike can only spare them.
	isPlugin := func(w Workload) bool {
		return w.Component() == node.DevicePlugin || w.Component() == catalog.RDMADevicePlugin
	}
	inUse := s.Installed() || slices.ContainsFunc(s.Foreign, isPlugin)
	for _, namespace := range []string{ascend.DevicePluginNamespace, ascend.Namespace} {
		list := client.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("configmaps")).Namespace(namespace).List
		err := kube.Each(ctx, list, metav1.ListOptions{}, func(report *metav1.PartialObjectMetadata) {
			nodeName, isReport := NodeReportedIn(report, NodeReports()...)
			needed := inUse && exists[nodeName]
			if isReport && !needed {
				found.Reports = append(found.Reports, kinds.NewID(kinds.ConfigMap, namespace, report.Name))
			}
		})
		if err != nil {
			return found, err
		}
	}
	return found, nil
}

func runsNoInstaller(pool *node.Pool) bool {
	return pool != nil && !slices.ContainsFunc(pool.Managed, func(c node.Component) bool { return catalog.RoleOf(c) == catalog.Installer })
}

// PoolRemoved says whether an object belongs to a pool that the agent no longer knows.
func (s *Stack) PoolRemoved(object metav1.Object) bool {
	pool := object.GetLabels()[node.LabelPool]
	return s.Config != nil && pool != "" && s.Pool(pool) == nil
}

// NodeReports lists the ConfigMaps that the device plugins and NodeD keep for each node.
func NodeReports() []ascend.NodeConfigMap {
	return []ascend.NodeConfigMap{ascend.DeviceInfo, ascend.NodeInfo, ascend.RDMAInfo}
}

// NodeReportedIn returns the node that a ConfigMap is about, if it is one of those reports.
func NodeReportedIn(configMap metav1.Object, among ...ascend.NodeConfigMap) (nodeName string, isReport bool) {
	for _, reports := range among {
		if nodeName, has := strings.CutPrefix(configMap.GetName(), reports.Prefix); has && configMap.GetNamespace() == reports.Namespace {
			return nodeName, true
		}
	}
	return "", false
}
