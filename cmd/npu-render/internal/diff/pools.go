package diff

import (
	"maps"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

// The ways in which a pool's set of nodes can change.
const (
	PoolAdded    = "added"
	PoolRemoved  = "removed"
	PoolNarrowed = "narrowed"
	PoolWidened  = "widened"
	PoolChanged  = "changed"
)

// PoolChange is a named pool that selects other nodes than before.
type PoolChange struct {
	Name   string `json:"name"`
	Change string `json:"change"`
	// Old and New are the conditions on a node, all of which must hold.
	Old []string `json:"old,omitempty"`
	New []string `json:"new,omitempty"`
	// From is the pool that gives up the nodes which this one gains: default, or a
	// removed pool with the same conditions.
	From string `json:"from,omitempty"`
}

// DriverChange is a driver version that some nodes are newly asked to have.
type DriverChange struct {
	Pool string `json:"pool"`
	// Old is empty where the driver was not managed.
	Old string `json:"old,omitempty"`
	New string `json:"new"`
	// From is set if the change is for the nodes that come from that pool.
	From string `json:"from,omitempty"`
}

// pools gives the conditions of each named pool. Without the agent, nothing
// that is rendered decides a node's pool.
func (s side) pools() map[string][]string {
	agent := s.agent()
	if agent == nil {
		return nil
	}
	pools := map[string][]string{}
	for _, pool := range agent.Pools {
		if pool.Name != node.DefaultPool {
			pools[pool.Name] = conditions(pool)
		}
	}
	return pools
}

func conditions(pool node.Pool) []string {
	var all []string
	if pool.Chip != "" {
		all = append(all, "chip "+string(pool.Chip))
	}
	for _, r := range pool.Requirements {
		condition := r.Key + " " + string(r.Operator)
		if len(r.Values) > 0 {
			condition += " (" + strings.Join(slices.Sorted(slices.Values(r.Values)), ", ") + ")"
		}
		all = append(all, condition)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func comparePools(before, after map[string][]string) []PoolChange {
	changes := []PoolChange{}
	if before == nil || after == nil {
		return changes
	}
	oldNames := slices.Sorted(maps.Keys(before))
	for _, name := range union(oldNames, slices.Sorted(maps.Keys(after))) {
		was, existed := before[name]
		is, exists := after[name]
		change := PoolChange{Name: name, Old: was, New: is}
		switch {
		case !existed:
			change.Change, change.From = PoolAdded, node.DefaultPool
			for _, other := range oldNames {
				if _, stays := after[other]; !stays && slices.Equal(before[other], is) {
					change.From = other
				}
			}
		case !exists:
			change.Change = PoolRemoved
		case slices.Equal(was, is):
			continue
		case len(union(is, was)) == len(is):
			change.Change = PoolNarrowed
		case len(union(was, is)) == len(was):
			change.Change, change.From = PoolWidened, node.DefaultPool
		default:
			change.Change, change.From = PoolChanged, node.DefaultPool
		}
		changes = append(changes, change)
	}
	return changes
}

func (p PoolChange) shrinks() bool { return p.Change != PoolAdded && p.Change != PoolWidened }

func hasChange(changes []PoolChange, pool, change string) bool {
	return slices.ContainsFunc(changes, func(p PoolChange) bool { return p.Name == pool && p.Change == change })
}

func losesNodes(changes []PoolChange, pool string) bool {
	return pool != "" && slices.ContainsFunc(changes, func(p PoolChange) bool {
		shrinks := p.Name == pool && p.shrinks()
		return shrinks || p.From == pool
	})
}

// drivers gives the driver version of each pool that has a driver DaemonSet.
func (s side) drivers() map[string]string {
	versions := map[string]string{}
	for _, o := range s {
		if o.workload == nil || o.component() != node.Driver {
			continue
		}
		for _, container := range o.workload.Template.Spec.Containers {
			for _, variable := range container.Env {
				if variable.Name == ascend.DriverVersionVariable {
					versions[o.pool()] = variable.Value
				}
			}
		}
	}
	return versions
}

func compareDrivers(before, after map[string]string, pools []PoolChange) []DriverChange {
	changes := []DriverChange{}
	add := func(pool, source, from string) {
		if version := after[pool]; version != "" && version != before[source] {
			changes = append(changes, DriverChange{Pool: pool, Old: before[source], New: version, From: from})
		}
	}
	for _, pool := range slices.Sorted(maps.Keys(after)) {
		if !hasChange(pools, pool, PoolAdded) {
			add(pool, pool, "")
		}
	}
	for _, m := range moves(pools) {
		add(m.to, m.from, m.from)
	}
	return changes
}

// move is some nodes' way from one pool to another.
type move struct{ from, to string }

func moves(pools []PoolChange) []move {
	var all []move
	for _, p := range pools {
		if p.From != "" {
			all = append(all, move{p.From, p.Name})
		}
		renamed := slices.ContainsFunc(pools, func(other PoolChange) bool { return other.From == p.Name })
		if p.shrinks() && !renamed {
			all = append(all, move{p.Name, node.DefaultPool})
		}
	}
	return all
}
