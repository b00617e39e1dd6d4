package diff

import (
	"maps"
	"slices"

	"github.com/npu-render/npu-render/cmd/internal/nodepool"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

// The ways in which a node label can be lost.
const (
	// LabelNotWritten: nodes keep it, and new nodes do not get it.
	LabelNotWritten = "not-written"
	// LabelRemoved: the agent takes it off the nodes.
	LabelRemoved = "removed"
	// LabelChanged: the agent gives it another value.
	LabelChanged = "changed"
)

// LabelChange is a node label that jobs may select on, and that some nodes will lack.
type LabelChange struct {
	Pool   string `json:"pool"`
	Label  string `json:"label"`
	Change string `json:"change"`
	// Old and New are the values of a changed label; "" is whatever the hardware gives.
	Old string `json:"old,omitempty"`
	New string `json:"new,omitempty"`
	// From is set if the change is for the nodes that come from that pool.
	From string `json:"from,omitempty"`
}

// labelling is what the agent writes on one pool's nodes.
type labelling struct {
	pool               node.Pool
	writesPresence     bool
	writesPluginLabels bool
	// keys lists the labels that a node gets if its hardware has a value for them.
	keys []string
}

// labellings is keyed by pool, and empty without an agent.
func (s side) labellings() map[string]labelling {
	agent := s.agent()
	if agent == nil {
		return nil
	}
	all := map[string]labelling{}
	for _, pool := range agent.Pools {
		l := labelling{pool: pool, writesPresence: agent.NodeLabels, writesPluginLabels: agent.UsesPluginLabels()}
		if l.writesPresence {
			l.keys = slices.DeleteFunc(ascend.PresenceLabels(), func(key string) bool { return !written(key, pool) })
		}
		if l.writesPresence && pool.Settings.VNPULabel {
			l.keys = append(l.keys, ascend.LabelVNPU)
		}
		if !pool.Settings.Disabled {
			l.keys = append(l.keys, node.LabelPool)
		}
		all[pool.Name] = l
	}
	return all
}

// removesUnwritten reports whether the agent takes a label that it does not write off the nodes.
func (l labelling) removesUnwritten(key string) bool {
	if key == node.LabelPool {
		return l.pool.Settings.Disabled
	}
	if key == ascend.LabelVNPU {
		return l.writesPresence && l.writesPluginLabels
	}
	return l.writesPresence && l.pool.LegacyLabels
}

func written(key string, pool node.Pool) bool {
	if key == ascend.LabelAccelerator {
		return true // Where the agent has stopped writing it, the device plugin does.
	}
	needless := key == ascend.LabelNodeDEnable && !slices.Contains(pool.Managed, node.NodeD)
	return !needless && !nodepool.LabelRetired(key, pool, pool.Chip)
}

// compareLabels looks at the nodes that stay in their pool, and at those that move.
func compareLabels(before, after side, pools []PoolChange) []LabelChange {
	was, is := before.labellings(), after.labellings()
	changes := []LabelChange{}
	for _, pool := range slices.Sorted(maps.Keys(was)) {
		if !hasChange(pools, pool, PoolRemoved) {
			changes = append(changes, lostLabels(was[pool], is[pool], LabelChange{Pool: pool})...)
		}
	}
	for _, m := range moves(pools) {
		changes = append(changes, lostLabels(was[m.from], is[m.to], LabelChange{Pool: m.to, From: m.from})...)
	}
	return changes
}

// lostLabels returns a copy of where for each loss.
func lostLabels(was, is labelling, where LabelChange) []LabelChange {
	var changes []LabelChange
	for _, key := range was.keys {
		change, stillWritten := where, slices.Contains(is.keys, key)
		change.Label = key
		switch {
		case !stillWritten && is.removesUnwritten(key):
			change.Change = LabelRemoved
		case !stillWritten:
			change.Change = LabelNotWritten
		case key == ascend.LabelAcceleratorType && was.pool.AcceleratorType != is.pool.AcceleratorType:
			change.Change, change.Old, change.New = LabelChanged, was.pool.AcceleratorType, is.pool.AcceleratorType
		default:
			continue
		}
		changes = append(changes, change)
	}
	return changes
}

func (r *Report) labels(q quoter, room int) []item {
	type loss struct{ pool, change, old, new string }
	var keys groups[loss]
	for _, l := range r.Labels {
		keys.add(loss{poolAndOrigin(l.Pool, l.From), l.Change, l.Old, l.New}, l.Label)
	}
	value := func(text string) string {
		if text == "" {
			return "what the hardware gives"
		}
		return q(text)
	}
	// Pools that lose the same labels share an item.
	var pools groups[item]
	for _, l := range keys.keys {
		names := q.list(keys.values[l], uncut)
		switch l.change {
		case LabelNotWritten:
			pools.add(item{names + " no longer written", "Nodes keep theirs, but a job that selects on one will not run on a new node."}, l.pool)
		case LabelRemoved:
			pools.add(item{names + " removed", "A job that selects on it will not run there."}, l.pool)
		default:
			pools.add(item{
				names + " from " + value(l.old) + " to " + value(l.new), "If the value differs, a job that selects the old one will not run there.",
			}, l.pool)
		}
	}
	var items []item
	for _, i := range pools.keys {
		items = append(items, item{i.text + " in " + q.pools(pools.values[i], room), i.note})
	}
	return items
}
