package export

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog"
)

// setter writes one live setting into the spec or a pool.
type setter func(scope)

// settingSubject starts the subject of each edit for a Difference.
const settingSubject = "setting "

func subjectOf(d settings.Difference) string {
	return fmt.Sprintf("%s%s %s %s", settingSubject, d.Component, d.Kind, d.Name)
}

// fitSettings goes in stages, since each changes what the renderer generates for the next: a flag can bring a probe or a mount.
func (e *exporter) fitSettings() {
	e.fitPlugins()
	e.fitSharedSettings()
	e.fitConfig()
	e.fit(setSearchPath, settings.SearchPath)
	e.fit(setCommand, settings.Command)
	e.fit(setDedicatedField, settings.Env, settings.Flag, settings.Security, settings.PodField)
	e.fit(setEnvOrFlag, settings.Env, settings.Flag)
	e.fit(setMount, settings.Mount)
	e.fit(setInWorkload, slices.Collect(maps.Keys(workloadSetters))...)
	e.fitScheduler()
}

// fit writes the differences of some kinds: first cluster-wide, where all of a component's pools have one, and then in the pools.
// setterFor returns nil for a difference that it has no field for.
func (e *exporter) fit(setterFor func(settings.Difference) setter, wanted ...settings.Kind) {
	for _, inPools := range []bool{false, true} {
		pending := e.pending(wanted...)
		// The default pool has the first say in a cluster-wide setting.
		slices.SortStableFunc(pending, func(a, b settings.Difference) int { return rank(a.Pool) - rank(b.Pool) })
		var edits []edit
		written := map[string]bool{}
		for _, d := range pending {
			// Only an image can have its field in another component's section.
			if !hasWorkloadSection(d.Component) && d.Kind != settings.Image && d.Kind != settings.PullPolicy {
				continue
			}
			pool, belongsHere := d.Pool, d.Pool != clusterWide
			if !inPools {
				pool, belongsHere = clusterWide, e.isClusterWide(d, pending)
			}
			if set, id := setterFor(d), pool+" "+subjectOf(d); set != nil && belongsHere && !written[id] {
				written[id] = true
				edits = append(edits, edit{subjectOf(d), func(d *draft) { set(scope{d, pool}) }})
			}
		}
		e.keep(edits...)
	}
}

func rank(pool string) int {
	if pool == node.DefaultPool {
		return 0
	}
	return 1
}

// isClusterWide says whether every pool has the difference. A pool can override a setting, but not take one away.
func (e *exporter) isClusterWide(d settings.Difference, pending []settings.Difference) bool {
	// The cluster-wide image decides the rights of the shared service account, so the pool that uses it has that image.
	isMainImage := d.Kind == settings.Image && d.Name == d.Rendered.Main.Name
	if isMainImage && e.ours && d.Pool == node.DefaultPool && d.Live.Pod.ServiceAccountName == d.Rendered.Pod.ServiceAccountName {
		return true
	}
	return d.Pool == "" || inEvery(e.now.pairs, d, pending, func(p settings.Pair) bool { return p.Rendered.Component() == d.Component })
}

// inEvery says whether each of the chosen pairs has a difference in the same setting as d.
func inEvery(pairs []settings.Pair, d settings.Difference, among []settings.Difference, chosen func(settings.Pair) bool) bool {
	return !slices.ContainsFunc(pairs, func(pair settings.Pair) bool {
		return chosen(pair) && !slices.ContainsFunc(among, func(other settings.Difference) bool {
			return other.Pair == pair && other.Kind == d.Kind && other.Name == d.Name
		})
	})
}

// fitSharedSettings writes once what several components all have: pull secrets, and the DaemonSets' placement and metadata.
func (e *exporter) fitSharedSettings() {
	isPools := func(p settings.Pair) bool { return catalog.RoleOf(p.Rendered.Component()).PerPool() }
	isDaemonSet := func(p settings.Pair) bool { return catalog.RoleOf(p.Rendered.Component()) != catalog.Service }
	reach := map[settings.Kind]func(settings.Pair) bool{
		settings.PullSecret:   func(settings.Pair) bool { return true },
		settings.NodeSelector: isPools, settings.Toleration: isPools, settings.PodLabel: isDaemonSet, settings.PodAnnotation: isDaemonSet,
	}
	pending := e.pending(slices.Collect(maps.Keys(reach))...)
	var edits []edit
	written := map[string]bool{}
	for _, d := range pending {
		reached, id := reach[d.Kind], fmt.Sprint(d.Kind, " ", d.Name)
		reachesAnother := slices.ContainsFunc(e.now.pairs, func(p settings.Pair) bool { return reached(p) && p.Live.Component() != d.Component })
		if set := setShared(d); set != nil && !written[id] && reached(d.Pair) && reachesAnother && inEvery(e.now.pairs, d, pending, reached) {
			written[id] = true
			edits = append(edits, edit{subjectOf(d), set})
		}
	}
	e.keep(edits...)
}

// fitSelectors keeps the selector of each workload that will be updated in place, since it cannot be changed.
func (e *exporter) fitSelectors() {
	var edits []edit
	for _, live := range e.live {
		i := slices.IndexFunc(e.now.workloads, func(w stack.Workload) bool { return w.ID() == live.ID() })
		if !hasWorkloadSection(live.Component()) {
			continue
		}
		if i < 0 || live.Selector == nil || equality.Semantic.DeepEqual(live.Selector, e.now.workloads[i].Selector) {
			continue
		}
		subject := fmt.Sprintf("the selector of %s (%s)", live, live.PodSelector())
		if len(live.Selector.MatchExpressions) > 0 {
			e.refused[subject] = "a policy has only labels for one, so adopt needs --recreate"
			continue
		}
		// A named pool does not inherit these.
		pool := unless(e.now.workloads[i].Pool(), node.DefaultPool)
		edits = append(edits, edit{subject, func(d *draft) {
			scope{d, pool}.editWorkload(live.Component(), func(w *policy.Workload) { w.SelectorLabels = live.Selector.MatchLabels })
		}})
	}
	e.keep(edits...)
}
