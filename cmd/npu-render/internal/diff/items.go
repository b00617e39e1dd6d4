package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// groups gathers distinct values under keys, in the order in which the keys first come.
type groups[K comparable] struct {
	keys   []K
	values map[K][]string
}

func (g *groups[K]) add(key K, value string) {
	if g.values == nil {
		g.values = map[K][]string{}
	}
	if g.values[key] == nil {
		g.keys = append(g.keys, key)
	}
	if !slices.Contains(g.values[key], value) {
		g.values[key] = append(g.values[key], value)
	}
}

func (r *Report) replacements(q quoter) []item {
	var items []item
	for _, o := range r.objects(Replace) {
		text := fmt.Sprintf("%s: the server refuses the new %s; delete the object, then sync", q(o.String()), q.list(o.Immutable, uncut))
		items = append(items, item{text: text})
	}
	return items
}

// workloads gives one item to the pools of a component in which the same happens.
func (r *Report) workloads(q quoter, room int, fates ...Fate) []item {
	type key struct {
		name, why, jobs string
		perPool         bool
	}
	var pools groups[key]
	worstFirst := func(a, b Workload) int { return threatToJobs(b.Component) - threatToJobs(a.Component) }
	for _, w := range slices.SortedStableFunc(slices.Values(r.Workloads), worstFirst) {
		if slices.Contains(fates, w.Pods) {
			pools.add(key{w.label(), w.why(q, room), w.Jobs, w.Pool != ""}, w.Pool)
		}
	}
	var items []item
	for _, k := range pools.keys {
		text := q(k.name)
		if k.perPool {
			text += " in " + q.pools(pools.values[k], room)
		}
		if k.why != "" {
			text += ": " + k.why
		}
		items = append(items, item{text, k.jobs})
	}
	return items
}

func (r *Report) starts(q quoter, room int) []item {
	var components groups[string]
	for _, w := range r.Workloads {
		if w.Pods == Start {
			components.add(w.Pool, w.label())
		}
	}
	var items []item
	for _, pool := range components.keys {
		text := q.list(components.values[pool], 2*room)
		if pool != "" {
			text += " in pool " + q(pool)
		}
		items = append(items, item{text: text})
	}
	return items
}

func (w Workload) label() string { return cmp.Or(string(w.Component), w.String()) }

func (q quoter) pools(names []string, room int) string {
	if len(names) == 1 {
		return "pool " + q(names[0])
	}
	return "pools " + q.list(names, room)
}

func (w Workload) why(q quoter, room int) string {
	if len(w.Causes) == 0 {
		return w.How
	}
	return strings.TrimSuffix("new "+q.list(w.Causes, room)+"; "+w.How, "; ")
}

func (r *Report) pools(q quoter, room int) []item {
	var items []item
	for _, p := range r.Pools {
		text := q(p.Name) + " is " + p.Change
		if p.Old != nil {
			text += "; it selected " + q.list(p.Old, room)
		}
		if p.New != nil {
			text += "; it selects " + q.list(p.New, room)
		}
		items = append(items, item{text: text})
	}
	if len(items) > 0 {
		items[0].note = "A node that changes pool stops the old pool's pods, then starts the new pool's."
	}
	return items
}

func poolAndOrigin(pool, from string) string {
	if from == "" {
		return pool
	}
	return pool + " (nodes from " + from + ")"
}

func (r *Report) drivers(q quoter, room int) []item {
	var pools groups[DriverChange]
	for _, d := range r.Drivers {
		pools.add(DriverChange{Old: d.Old, New: d.New}, poolAndOrigin(d.Pool, d.From))
	}
	var items []item
	for _, d := range pools.keys {
		where := q.pools(pools.values[d], room)
		if d.Old == "" {
			items = append(items, item{q(d.New) + " in " + where, "It is installed on nodes that have no driver. The others wait for approval."})
		} else {
			items = append(items, item{q(d.Old) + " to " + q(d.New) + " in " + where,
				"No installed driver changes until kubectl npu upgrade approves it, node by node."})
		}
	}
	return items
}

func (r *Report) removals(q quoter, room int, action Action) []item {
	var names []string
	for _, o := range r.objects(action) {
		names = append(names, o.String())
	}
	if names == nil {
		return nil
	}
	return []item{{text: q.list(names, room)}}
}

func (r *Report) permissions(q quoter) []item {
	var rights groups[string]
	for _, p := range r.Permissions {
		right := strings.Join(p.Verbs, "/") + " " + p.Resource
		if p.Namespace != "" {
			right += " in " + p.Namespace
		}
		rights.add(p.Subject, right)
	}
	var items []item
	for _, subject := range rights.keys {
		items = append(items, item{text: q(subject) + ": " + q.list(rights.values[subject], uncut)})
	}
	return items
}

// hostAccess gives one item to the objects that gain the same, as a component's pools do.
func (r *Report) hostAccess(q quoter) []item {
	var objects groups[string]
	for _, a := range r.HostAccess {
		objects.add(q.list(a.Access, uncut), a.String())
	}
	var items []item
	for _, access := range objects.keys {
		items = append(items, item{text: q.list(objects.values[access], uncut) + ": " + access})
	}
	return items
}
