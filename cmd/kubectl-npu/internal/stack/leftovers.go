package stack

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Leftovers is what a removed pool or node has left behind.
type Leftovers struct {
	// Workloads are DaemonSets of pools that the agent no longer knows.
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
		if pool := s.Pool(n.Pool()); pool != nil && n.Report.Runtime != nil &&
			!slices.ContainsFunc(pool.Managed, func(c node.Component) bool { return RoleOf(c) == Installer }) {
			found.Hosts = append(found.Hosts, n)
		}
	}
	// With no device plugin left, nothing writes or reads any of the reports.
	inUse := s.Installed() || slices.ContainsFunc(s.Foreign, func(w Workload) bool { return w.Component() == node.DevicePlugin })
	for _, kind := range NodeReports() {
		list := client.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("configmaps")).Namespace(kind.Namespace).List
		err := kube.Each(ctx, list, metav1.ListOptions{}, func(report *metav1.PartialObjectMetadata) {
			if name, ok := strings.CutPrefix(report.Name, kind.Name); ok && (!inUse || !exists[name]) {
				found.Reports = append(found.Reports, kinds.NewID(kinds.ConfigMap, kind.Namespace, report.Name))
			}
		})
		if err != nil {
			return found, err
		}
	}
	return found, nil
}

// PoolRemoved says whether the workload serves a pool that the agent no longer knows.
func (s *Stack) PoolRemoved(workload Workload) bool {
	return s.Config != nil && workload.Pool() != "" && s.Pool(workload.Pool()) == nil
}

// NodeReports names the ConfigMaps that the device plugin and NodeD keep for
// each node. The node's name completes each Name.
func NodeReports() []kinds.ID {
	return []kinds.ID{
		kinds.NewID(kinds.ConfigMap, "kube-system", "mindx-dl-deviceinfo-"),
		kinds.NewID(kinds.ConfigMap, "mindx-dl", "mindx-dl-nodeinfo-"),
	}
}
