package diff

import (
	"cmp"
	"maps"
	"slices"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog"
)

// Arrival says how a new layout reaches a node that already offers cards.
type Arrival string

// The ways.
const (
	// OnApproval means that the node goes on under its old plugin until `kubectl npu upgrade` changes it.
	OnApproval Arrival = "on-approval"
	// AfterPause is OnApproval for a node whose old plugin is pruned, so that it offers no cards meanwhile.
	AfterPause Arrival = "after-pause"
	// AtOnce means that the sync replaces the plugin under running jobs, and leaves the host as it is.
	AtOnce Arrival = "at-once"
	// Never means that the host keeps its slices, and nothing is left to remove them.
	Never Arrival = "never"
)

// LayoutChange is a change of how some nodes' cards are cut or shared.
type LayoutChange struct {
	Pool string `json:"pool"`
	// From is set if the change is for the nodes that come from that pool.
	From string `json:"from,omitempty"`
	// Nodes holds the conditions on those nodes. It is absent for the nodes that no named pool selects.
	Nodes []string `json:"nodes,omitempty"`
	// Old and New are layouts, such as "none" or "shared=4".
	Old     string  `json:"old"`
	New     string  `json:"new"`
	Arrival Arrival `json:"arrival"`

	was, is sharing.Layout
	// hadSharing is true if the old layout came from a sharing section, and not from raw flags.
	hadSharing bool
	// endsDynamic is true if the sync switches the scheduler's dynamic vNPUs off, while these nodes still offer them.
	endsDynamic bool
}

func compareLayouts(before, after side, pools []PoolChange) []LayoutChange {
	changes := []LayoutChange{}
	oldPlugins, newPlugins := before.devicePlugins(), after.devicePlugins()
	add := func(from, to string, nodes []string) {
		was, is := oldPlugins[from], newPlugins[to]
		if was.Template == nil || is.Template == nil {
			return
		}
		change, differs := compareLayout(was, is, chipOfMove(was, is, to), from != to)
		if !differs {
			return
		}
		change.Pool, change.Nodes = to, nodes
		if from != to {
			change.From = from
		}
		change.Arrival = change.arrival(is, newPlugins[from])
		change.endsDynamic = change.was.Mode == sharing.Dynamic && after.has(catalog.VCScheduler) && !anyIsDynamic(newPlugins)
		changes = append(changes, change)
	}
	oldConditions, newConditions := before.pools(), after.pools()
	for _, pool := range slices.Sorted(maps.Keys(newPlugins)) {
		add(pool, pool, newConditions[pool])
	}
	for _, m := range moves(pools) {
		if m.to == node.DefaultPool {
			add(m.from, m.to, oldConditions[m.from])
		} else {
			add(m.from, m.to, newConditions[m.to])
		}
	}
	return changes
}

// compareLayout compares what two plugins make of the nodes that have a chip.
func compareLayout(was, is devicePlugin, chip node.Chip, nodesMove bool) (change LayoutChange, differs bool) {
	// The default pool also takes nodes of another chip than its own. Those never got its layout.
	wasForOtherChip := nodesMove && was.HasSharing() && was.Chip != "" && was.Chip != chip
	was.Chip, is.Chip = chip, chip
	change.is = is.Layout()
	if !wasForOtherChip {
		change.was = was.Layout()
	}
	change.Old, change.New = change.was.String(), change.is.String()
	change.hadSharing = was.HasSharing() && !change.was.IsNone()
	// Raw flags leave the host to the user, so the same layout from a sharing section is a change all the same.
	changesHands := was.HasSharing() != is.HasSharing() && !change.is.IsNone()
	return change, change.Old != change.New || changesHands
}

// arrival takes the plugins that the new pool and the old one have after the sync.
func (c LayoutChange) arrival(newPool, oldPool devicePlugin) Arrival {
	nodesMove, oldPoolStays := c.From != "", oldPool.Template != nil
	getsSharing := newPool.HasSharing() && !c.is.IsNone()
	switch {
	case nodesMove && !c.hadSharing && !getsSharing:
		return AtOnce // The agent holds a node back only for a change of its host, and raw flags make none.
	case newPool.HasSharing() && oldPoolStays, nodesMove && oldPool.HasSharing():
		return OnApproval
	case newPool.HasSharing():
		return AfterPause
	case c.was.Mode == sharing.Static && c.is.IsNone():
		return Never
	}
	return AtOnce
}

func anyIsDynamic(plugins map[string]devicePlugin) bool {
	for _, plugin := range plugins {
		if plugin.Layout().Mode == sharing.Dynamic {
			return true
		}
	}
	return false
}

// chipOfMove returns the chip of the nodes that go from one plugin to the other, if either pool says it.
func chipOfMove(was, is devicePlugin, to string) node.Chip {
	if to == node.DefaultPool {
		return cmp.Or(was.Chip, is.Chip)
	}
	return cmp.Or(is.Chip, was.Chip)
}

const throughNone = " To avoid that, keep the pool with sharing: {mode: none}, run kubectl npu upgrade, and remove the section afterwards."

func (c LayoutChange) note() string {
	switch c.Arrival {
	case OnApproval:
		const waits = "A node that offers cards stays as it is until kubectl npu upgrade has waited for its jobs and approved it. " +
			"A new node changes at once."
		if c.endsDynamic {
			return waits + " The scheduler changes at once too, and places no new job on a node that still has dynamic slices."
		}
		return waits
	case AfterPause:
		return "The old pool's device plugin is pruned, so these nodes take no new job until kubectl npu upgrade has changed them. " +
			"To avoid that, remove the old pool only when its nodes have left it."
	case Never:
		return "The nodes keep their slices, and go on offering them." + throughNone
	}
	const unsafe = "The device plugin changes at once, and may give a card that a job is using to another."
	if c.hadSharing {
		return unsafe + throughNone
	}
	return unsafe + " With the pool's sharing section in place of the flags, each node waits for its jobs."
}

func (r *Report) layouts(q quoter) []item {
	var items []item
	for _, c := range r.Layouts {
		nodes := "the nodes of pool " + q(c.Pool)
		if c.From != "" {
			nodes = "the nodes that go from pool " + q(c.From) + " to " + q(c.Pool)
		}
		if c.Nodes != nil {
			nodes += " (" + q.list(c.Nodes, uncut) + ")"
		}
		change := q(c.was.Describe()) + " to " + q(c.is.Describe())
		if c.Old == c.New {
			change = q(c.is.Describe()) + " as before, set in another way"
		}
		items = append(items, item{nodes + ": " + change, c.note()})
	}
	return items
}
