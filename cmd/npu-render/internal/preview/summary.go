package preview

import (
	"fmt"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/npu-render/internal/literal"
)

// quoter makes text from the manifests safe for one format. Whatever does not
// pass through it is our own prose.
type quoter func(string) string

// section is a titled list in the summary.
type section struct {
	title string
	items []item
	// room is how many items the summary shows.
	room int
}

type item struct{ text, note string }

// list names the first few values, or all of them if room is 0.
func (q quoter) list(values []string, room int) string {
	shown := values
	if room > 0 && len(values) > room+1 {
		shown = values[:room]
	}
	quoted := make([]string, len(shown))
	for i, value := range shown {
		quoted[i] = q(value)
	}
	if len(shown) < len(values) {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(values)-len(shown))
	}
	return strings.Join(quoted, ", ")
}

func (r *Report) headline() string {
	if len(r.Objects) == 0 {
		return "No changes."
	}
	fates := map[Fate]int{}
	for _, w := range r.Workloads {
		fates[w.Pods]++
	}
	var pods, objects []string
	tell := func(parts *[]string, n int, what string) {
		if n > 0 {
			*parts = append(*parts, fmt.Sprintf("%d %s", n, what))
		}
	}
	tell(&pods, fates[Restart], "to restart")
	tell(&pods, fates[RestartSome], "to restart in part")
	tell(&pods, fates[Stop], "to stop")
	tell(&pods, fates[Start], "to start")
	tell(&pods, fates[Wait], "to wait")
	tell(&pods, fates[Keep], "untouched")
	for _, action := range []Action{Create, Update, Replace, Prune, Abandon} {
		tell(&objects, len(r.objects(action)), "to "+string(action))
	}
	line := "Objects: " + strings.Join(objects, ", ") + "."
	if !r.Trips(GateRestart) {
		return "No pod restarts. " + line
	}
	return "Workloads: " + strings.Join(pods, ", ") + ". " + line
}

// sections lists what a reviewer should see, the gravest first. Lists inside an
// item are cut to room values, or whole if room is 0.
func (r *Report) sections(q quoter, room int) []section {
	const few, everyComponent = 4, 13
	return slices.DeleteFunc([]section{
		{"Cannot be applied in place", r.replacements(q), few},
		{"Restarts", r.workloads(q, room, Restart, RestartSome), everyComponent},
		{"Stops", r.workloads(q, room, Stop), few},
		{"Changed, but not restarted", r.workloads(q, room, Wait), few},
		{"Starts", r.workloads(q, room, Start), few},
		{"Pools", r.pools(q, room), few},
		{"Drivers", r.drivers(q, room), few},
		{"Pruned", r.removals(q, room, Prune), few},
		{"No longer rendered, but marked not to be pruned", r.removals(q, room, Abandon), few},
		{"Added permissions", r.permissions(q, room), few},
		{"Added host access", r.hostAccess(q, room), few},
	}, func(s section) bool { return len(s.items) == 0 })
}

// groups gathers values under keys, in the order in which the keys first come.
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
	g.values[key] = append(g.values[key], value)
}

func (r *Report) replacements(q quoter) []item {
	var items []item
	for _, o := range r.objects(Replace) {
		items = append(items, item{text: fmt.Sprintf("%s: the server refuses the new %s; delete the object, then sync", q(o.String()), q.list(o.Immutable, 0))})
	}
	return items
}

// workloads gives one item to the pools of a component that fare alike.
func (r *Report) workloads(q quoter, room int, fates ...Fate) []item {
	type key struct{ name, why, jobs string }
	var pools groups[key]
	for _, w := range r.Workloads {
		if !slices.Contains(fates, w.Pods) {
			continue
		}
		name := string(w.Component)
		if name == "" {
			name = w.String()
		}
		pools.add(key{name, w.why(q, room), w.Jobs}, w.Pool)
	}
	var items []item
	for _, k := range pools.keys {
		text := q(k.name)
		if names := pools.values[k]; names[0] != "" {
			text += " in " + q.pools(names, room)
		}
		if k.why != "" {
			text += ": " + k.why
		}
		items = append(items, item{text, k.jobs})
	}
	return items
}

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

func (r *Report) drivers(q quoter, room int) []item {
	var pools groups[DriverChange]
	for _, d := range r.Drivers {
		pools.add(DriverChange{Old: d.Old, New: d.New, From: d.From}, d.Pool)
	}
	var items []item
	for _, d := range pools.keys {
		where := q.pools(pools.values[d], room)
		if d.From != "" {
			where += ", for nodes that come from " + q(d.From)
		}
		if d.Old == "" {
			items = append(items, item{q(d.New) + " in " + where, "It is installed on nodes that have no driver. The others wait for approval."})
		} else {
			items = append(items, item{q(d.Old) + " to " + q(d.New) + " in " + where, "No installed driver changes until kubectl npu upgrade approves it, node by node."})
		}
	}
	return items
}

func (r *Report) removals(q quoter, room int, action Action) []item {
	var names groups[string]
	for _, o := range r.objects(action) {
		names.add(o.Kind, strings.TrimPrefix(o.String(), o.Kind+" "))
	}
	var items []item
	for _, kind := range names.keys {
		items = append(items, item{text: q(kind) + ": " + q.list(names.values[kind], room)})
	}
	return items
}

func (r *Report) permissions(q quoter, room int) []item {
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
		items = append(items, item{text: q(subject) + ": " + q.list(rights.values[subject], room)})
	}
	return items
}

func (r *Report) hostAccess(q quoter, room int) []item {
	var items []item
	for _, a := range r.HostAccess {
		items = append(items, item{text: q(a.String()) + ": " + q.list(a.Access, room)})
	}
	return items
}

// summary is the sections cut to a screen, and whole those that had to be cut.
func (r *Report) summary(q quoter) (short, whole []section) {
	const valuesPerItem = 3
	short, all := r.sections(q, valuesPerItem), r.sections(q, 0)
	for i := range short {
		if s := &short[i]; len(s.items) > s.room+1 {
			s.items = append(s.items[:s.room], item{text: "and " + literal.Count(len(s.items)-s.room, "other")})
		}
		if !slices.Equal(short[i].items, all[i].items) {
			all[i].title += ", in full"
			whole = append(whole, all[i])
		}
	}
	return short, whole
}
