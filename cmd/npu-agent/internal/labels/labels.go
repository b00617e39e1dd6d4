// Package labels decides a node's pool and presence labels.
package labels

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/npu-render/npu-render/cmd/internal/nodepool"
	"github.com/npu-render/npu-render/cmd/npu-agent/internal/endpoint"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

// Presence lists the keys of all presence labels.
var Presence = ascend.PresenceLabels()

// Facts is what the labels are derived from.
type Facts struct {
	Node *corev1.Node
	// Owned holds the labels that the agent wrote, with their values.
	Owned map[string]string
	Chip  node.Chip
	Seen  node.Seen
}

// hardware returns the presence labels that do not depend on the pool.
func (f Facts) hardware() map[string]string {
	arch := cmp.Or(f.Node.Labels[corev1.LabelArchStable], f.Node.Status.NodeInfo.Architecture)
	labels := map[string]string{
		node.LabelRuntime:           endpoint.Engine(f.Node),
		ascend.LabelWorker:          ascend.WorkerValue,
		ascend.LabelAccelerator:     f.Chip.Accelerator(),
		ascend.LabelAcceleratorType: f.Seen.AcceleratorType,
		ascend.LabelHostArch:        ascend.HostArch(arch),
	}
	if f.Seen.Inference {
		labels[ascend.LabelServerUsage] = "infer"
	}
	maps.DeleteFunc(labels, func(_, value string) bool { return value == "" || len(validation.IsValidLabelValue(value)) > 0 })
	labels[node.LabelPresent] = ""
	return labels
}

func (f Facts) owns(key string) bool {
	written, listed := f.Owned[key]
	value, set := f.Node.Labels[key]
	return listed && set && value == written
}

// Choice is the outcome of matching the pools.
type Choice struct {
	// Pool holds the settings that apply to the node.
	Pool node.Pool
	// Label is the value that the pool label should have; "" means none.
	Label string
	// Conflict names the pools that match, if there are several.
	Conflict []string
}

// Choose matches the pools against other writers' labels and the hardware's. So a
// pool can select on a presence label before it is written, and a label that a
// pool causes never moves the node to another.
func Choose(config node.Config, f Facts) Choice {
	labels := map[string]string{}
	if config.NodeLabels {
		labels = f.hardware()
	}
	for key, value := range f.Node.Labels {
		rewritten := config.NodeLabels && f.owns(key) && slices.Contains(Presence, key)
		if !rewritten && key != node.LabelPool {
			labels[key] = value
		}
	}
	find := func(name string) int {
		return slices.IndexFunc(config.Pools, func(pool node.Pool) bool { return pool.Name == name })
	}
	names := nodepool.Matching(config.Pools, labels, f.Chip)
	if len(names) == 1 {
		pool := config.Pools[find(names[0])]
		if pool.Settings.Disabled {
			return Choice{Pool: pool}
		}
		return Choice{Pool: pool, Label: pool.Name}
	}
	if i := find(f.Node.Labels[node.LabelPool]); i >= 0 && !config.Pools[i].Settings.Disabled {
		return Choice{config.Pools[i], config.Pools[i].Name, names}
	}
	return Choice{Pool: config.Pools[find(node.DefaultPool)], Conflict: names}
}

// Plan returns the presence labels to set and to remove. It touches none that
// someone else set or changed.
func Plan(pool node.Pool, f Facts) (set map[string]string, remove []string) {
	set = f.hardware()
	if pool.AcceleratorType != "" {
		set[ascend.LabelAcceleratorType] = pool.AcceleratorType
	}
	if slices.Contains(pool.Managed, node.NodeD) {
		set[ascend.LabelNodeDEnable] = ascend.NodeDEnableValue
	}
	for _, key := range Presence {
		_, wanted := set[key]
		_, exists := f.Node.Labels[key]
		// Without a chip there is no telling what the hardware's labels should be.
		unknown := !wanted && f.Seen.Functions == 0
		someoneElses := exists && !f.owns(key)
		retired := nodepool.LabelRetired(key, pool, f.Chip)
		switch {
		case someoneElses, unknown, retired:
			delete(set, key)
		case exists && !wanted:
			remove = append(remove, key)
		}
	}
	return set, remove
}
