package running

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/nodepool"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
	"github.com/npu-render/npu-render/internal/host/pci"
)

// NFDPrefix begins every label of Node Feature Discovery.
const NFDPrefix = "feature.node.kubernetes.io/"

// Server is a node with NPUs.
type Server struct {
	stack.Node
	// Chip is "" if no label gives it away.
	Chip node.Chip
}

// Servers returns the nodes that show NPUs in any way, also before the agent has run.
func (s *Stack) Servers() []Server {
	var servers []Server
	for _, n := range s.Nodes {
		if chip := chipOf(n); chip != "" || n.HasNPUs() {
			servers = append(servers, Server{n, chip})
		}
	}
	return servers
}

// Pools returns the pools that select the server. More than one is a conflict.
func (s Server) Pools(pools []node.Pool) []string { return nodepool.Matching(pools, s.Labels, s.Chip) }

// NeedsAcceleratorType says whether the server has an accelerator-type that a new one like it gets only from its pool.
func (s Server) NeedsAcceleratorType() bool {
	// The agent tells some types from PCI ids, and the device plugin sets card-910b-infer.
	kind := s.Labels[ascend.LabelAcceleratorType]
	return kind != "" && kind != s.Report.Seen.AcceleratorType && kind != "card-910b-infer"
}

// PoolsServed gives, for each DaemonSet, the pools of the servers that it runs on.
func PoolsServed(workloads []stack.Workload, servers []Server, pools []node.Pool) map[kinds.ID][]string {
	served := map[kinds.ID][]string{}
	for _, server := range servers {
		pool := server.Pools(pools)[0]
		for _, w := range workloads {
			if id := w.ID(); !slices.Contains(served[id], pool) && w.RunsOn(server.Node.Node) {
				served[id] = append(served[id], pool)
			}
		}
	}
	return served
}

// chipOf reads the agent's report, else NFD's PCI label, else MindCluster's labels.
func chipOf(n stack.Node) node.Chip {
	if n.Report.Chip != "" {
		return n.Report.Chip
	}
	for _, key := range slices.Sorted(maps.Keys(n.Labels)) {
		device, _ := strings.CutPrefix(strings.TrimSuffix(key, ".present"), NFDPrefix+"pci-1200_19e5_")
		if id, err := strconv.ParseUint(device, 16, 16); err == nil && device != key && pci.ChipOf(uint16(id)) != "" {
			return pci.ChipOf(uint16(id))
		}
	}
	kind, name := n.Labels[ascend.LabelAcceleratorType], ascend.ValueIn(n.Labels, ascend.LabelChipName)
	switch {
	case strings.Contains(kind, "-a3-"):
		return node.ChipA3
	case strings.Contains(kind, "-910b-"), strings.HasPrefix(name, "910B") && name != "910B":
		return node.Chip910B // Plain "910B" is a first-generation chip.
	case kind == "module", kind == "half", strings.HasPrefix(name, "910"):
		return node.Chip910
	}
	for _, chip := range []node.Chip{node.Chip310, node.Chip310P, node.ChipA5} {
		if n.Labels[ascend.LabelAccelerator] == chip.Accelerator() {
			return chip
		}
	}
	return ""
}
