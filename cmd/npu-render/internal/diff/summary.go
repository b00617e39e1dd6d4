package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/internal/catalog"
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

// uncut is the room of what a reviewer must see all of in order to approve.
const uncut = 0

// list names the first few values.
func (q quoter) list(values []string, room int) string {
	shown := values
	if room != uncut && len(values) > room+1 {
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

// Headline counts the workloads and the objects that change.
func (r *Report) Headline() string {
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

// sections lists what a reviewer should see, the most serious first. Lists inside an
// item are cut to room values.
func (r *Report) sections(q quoter, room int) []section {
	const few = 4
	everyComponent := len(catalog.All())
	return slices.DeleteFunc([]section{
		{"Cannot be applied in place", r.replacements(q), few},
		{"Cut or shared anew", r.layouts(q), uncut},
		{"Resource names", r.resources(q), uncut},
		{"Restarts", r.workloads(q, room, Restart, RestartSome), everyComponent},
		{"Stops", r.workloads(q, room, Stop), few},
		{"Changed, but not restarted", r.workloads(q, room, Wait), few},
		{"Starts", r.starts(q, room), few},
		{"Pools", r.pools(q, room), few},
		{"Node labels", r.labels(q, room), uncut},
		{"Images", r.images(q, room), uncut},
		{"Drivers", r.drivers(q, room), uncut},
		{"Pruned", r.removals(q, room, Prune), few},
		{"No longer rendered, but marked not to be pruned", r.removals(q, room, Abandon), few},
		{"Added permissions", r.permissions(q), uncut},
		{"Added host access", r.hostAccess(q), uncut},
	}, func(s section) bool { return len(s.items) == 0 })
}

// summary returns the sections cut to fit a screen and, in full, those that lost something by it.
func (r *Report) summary(q quoter) (short, whole []section) {
	const valuesPerItem = 3
	short, all := r.sections(q, valuesPerItem), r.sections(q, uncut)
	for i := range short {
		if s := &short[i]; s.room != uncut && len(s.items) > s.room+1 {
			s.items = append(s.items[:s.room], item{text: "and " + words.Count(len(s.items)-s.room, "other")})
		}
		if !slices.Equal(short[i].items, all[i].items) {
			all[i].title += ", in full"
			whole = append(whole, all[i])
		}
	}
	return short, whole
}
