package diff

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/npu-render/npu-render/cmd/npu-render/internal/offer"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend/rdmaconf"
	"github.com/npu-render/npu-render/internal/catalog"
)

// ResourceChange is a change of the extended resource under which some nodes offer their NPUs or RDMA cards.
type ResourceChange struct {
	Pool string `json:"pool"`
	// Old and New are absent for the resource of each node's own chip, in a pool that names none.
	// Under DRA, the one entry is "claims of" and the driver's name.
	Old []string `json:"old,omitempty"`
	New []string `json:"new,omitempty"`
	// From is set if the change is for the nodes that come from that pool.
	From string `json:"from,omitempty"`
}

// devicePlugin is a pool's plugin of any of the three kinds.
type devicePlugin = offer.Plugin

func (s side) devicePlugins() map[string]devicePlugin {
	pools := map[string]node.Pool{}
	if agent := s.agent(); agent != nil {
		for _, pool := range agent.Pools {
			pools[pool.Name] = pool
		}
	}
	plugins := map[string]devicePlugin{}
	for _, o := range s {
		if o.workload != nil && catalog.OffersCards(o.component()) {
			pool := pools[o.pool()]
			plugins[o.pool()] = devicePlugin{Component: o.component(), Template: o.workload.Template, Chip: pool.Chip, Devices: pool.Devices}
		}
	}
	return plugins
}

func compareResources(before, after map[string]devicePlugin, pools []PoolChange) []ResourceChange {
	changes := []ResourceChange{}
	add := func(was, is devicePlugin, change ResourceChange) {
		if was.Template == nil || is.Template == nil {
			return // Another program offers the cards, under names that no manifest shows.
		}
		// Naming a pool's chip, or no longer naming it, changes no node's resource.
		was.Chip, is.Chip = cmp.Or(was.Chip, is.Chip), cmp.Or(is.Chip, was.Chip)
		change.Old, change.New = was.Offer().Asked(), is.Offer().Asked()
		onlyGains := len(change.Old) > 0 && len(union(change.New, change.Old)) == len(change.New)
		if !slices.Equal(change.Old, change.New) && !onlyGains {
			changes = append(changes, change)
		}
	}
	for _, pool := range slices.Sorted(maps.Keys(after)) {
		add(before[pool], after[pool], ResourceChange{Pool: pool})
	}
	for _, m := range moves(pools) {
		// A node that moves keeps its chip, and only a named pool selects by that.
		was, is := before[m.from], after[m.to]
		if m.to == node.DefaultPool {
			is.Chip = was.Chip
		} else {
			was.Chip = is.Chip
		}
		add(was, is, ResourceChange{Pool: m.to, From: m.from})
	}
	return changes
}

// rdmaResources lists, for each pool, what the RDMA plugin's ConfigMap has it offer.
func (s side) rdmaResources() map[string][]string {
	names := map[string][]string{}
	for _, o := range s {
		if o.component() != catalog.RDMADevicePlugin {
			continue
		}
		text, _, _ := unstructured.NestedString(o.content, "data", rdmaconf.Key) // Only the ConfigMap has it.
		config, _ := rdmaconf.Parse(text)                                        // Rendering has reported its problems.
		for _, resource := range config.Resources {
			names[o.pool()] = append(names[o.pool()], resource.FullName())
		}
	}
	return names
}

// compareRDMAResources lists the pools whose plugin stays, and no longer offers one of its resources.
func compareRDMAResources(before, after map[string][]string) (changes []ResourceChange) {
	for _, pool := range slices.Sorted(maps.Keys(after)) {
		gone := slices.DeleteFunc(slices.Clone(before[pool]), func(name string) bool { return slices.Contains(after[pool], name) })
		if len(gone) > 0 {
			changes = append(changes, ResourceChange{Pool: pool, Old: gone, New: after[pool]})
		}
	}
	return changes
}

func (r *Report) resources(q quoter) []item {
	names := func(resources []string) string {
		if len(resources) == 0 {
			return "each chip's own resource"
		}
		return q.list(resources, uncut)
	}
	var pools groups[string]
	for _, c := range r.Resources {
		pools.add(names(c.Old)+" to "+names(c.New), poolAndOrigin(c.Pool, c.From))
	}
	var items []item
	for _, change := range pools.keys {
		where := q.pools(pools.values[change], uncut)
		items = append(items, item{change + " in " + where, "A job that asks for the old name will not run there."})
	}
	return items
}
