package export

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/running"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
)

// maxDerivedPools bounds what nodes, which can label themselves, make of a policy.
const maxDerivedPools = 32

// group is the servers that one pool will select.
type group struct {
	pool    policy.Pool
	servers []running.Server
	// words make up the pool's name.
	words []string
}

// derivedPools splits an earlier stack's servers by chip, by accelerator-type, and by the labels that its DaemonSets tell apart.
// Each split is a partition, so no two pools overlap.
func (e *exporter) derivedPools() []policy.Pool {
	servers, labels := e.Servers(), e.dividingLabels()
	byChip := splitByChip(servers)
	groups := splitByLabels(byChip, labels)
	// A server of unknown chip can be only in the default pool, or else it might match two.
	if slices.ContainsFunc(groups, func(g group) bool { return len(byChip) > 1 && g.pool.Chip == "" && len(g.words) > 0 }) {
		groups = splitByLabels([]group{{servers: servers}}, labels)
	}
	if len(groups) > maxDerivedPools {
		e.note(fmt.Sprintf("The nodes' labels would make %d pools, so the pools go by chip alone.", len(groups)))
		groups = byChip
	}
	var pools []policy.Pool
	for _, g := range groups {
		pool := g.pool
		pool.Name = freeName(g.words, pools)
		pool.AcceleratorType, pool.Taints = sharedAcceleratorType(g.servers), e.toleratedTaints(g.servers)
		if pool.NodeSelector[ascend.LabelAcceleratorType] != "" {
			e.note(fmt.Sprintf("Pool %s selects on accelerator-type, which a new node lacks. Put a label of your own in its place.", pool.Name))
		}
		pools = append(pools, pool)
	}
	return pools
}

func splitByChip(servers []running.Server) []group {
	members := map[node.Chip][]running.Server{}
	for _, server := range servers {
		members[server.Chip] = append(members[server.Chip], server)
	}
	var groups []group
	for _, chip := range slices.Sorted(maps.Keys(members)) {
		g := group{servers: members[chip]}
		if len(members) > 1 && chip != "" {
			g.pool.Chip, g.words = chip, []string{string(chip)}
		}
		groups = append(groups, g)
	}
	return groups
}

// dividingLabels gives, by key, the values that put a server in a pool of its own. With no values it is the key that does.
func (e *exporter) dividingLabels() map[string][]string {
	labels := map[string][]string{}
	for _, server := range e.Servers() {
		if server.NeedsAcceleratorType() {
			labels[ascend.LabelAcceleratorType] = append(labels[ascend.LabelAcceleratorType], server.Labels[ascend.LabelAcceleratorType])
		}
	}
	for _, w := range e.live {
		// A component's only DaemonSet keeps its own selector, but for the labels that the pool label replaces.
		oneOfSeveral := len(e.of(w.Component())) > 1 || e.hasRival(w.Component())
		for _, r := range requirementsOf(w.Template.Spec) {
			if oneOfSeveral || slices.Contains(ascend.PresenceLabels(), r.Key) {
				labels[r.Key] = append(labels[r.Key], r.Values...)
			}
		}
	}
	for key, values := range labels {
		labels[key] = slices.Compact(slices.Sorted(slices.Values(values)))
	}
	return labels
}

func requirementsOf(pod corev1.PodSpec) []corev1.NodeSelectorRequirement {
	var all []corev1.NodeSelectorRequirement
	for key, value := range pod.NodeSelector {
		all = append(all, corev1.NodeSelectorRequirement{Key: key, Values: []string{value}})
	}
	nodes := cmp.Or(cmp.Or(pod.Affinity, &corev1.Affinity{}).NodeAffinity, &corev1.NodeAffinity{})
	for _, term := range cmp.Or(nodes.RequiredDuringSchedulingIgnoredDuringExecution, &corev1.NodeSelector{}).NodeSelectorTerms {
		all = append(all, term.MatchExpressions...)
	}
	return all
}

func splitByLabels(groups []group, labels map[string][]string) []group {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		var finer []group
		for _, g := range groups {
			finer = append(finer, g.splitBy(key, labels[key])...)
		}
		groups = finer
	}
	return groups
}

func (g group) splitBy(key string, values []string) []group {
	parts := map[string]*group{}
	for _, server := range g.servers {
		requirement, word := classify(server, key, values)
		id := string(requirement.Operator) + " " + word
		if parts[id] == nil {
			parts[id] = &group{pool: g.pool, words: append(slices.Clone(g.words), word)}
			require(&parts[id].pool, requirement)
		}
		parts[id].servers = append(parts[id].servers, server)
	}
	if len(parts) == 1 {
		return []group{g}
	}
	var groups []group
	for _, id := range slices.Sorted(maps.Keys(parts)) {
		groups = append(groups, *parts[id])
	}
	return groups
}

// classify returns the requirement that a server meets, and a word for the servers that do.
func classify(server running.Server, key string, values []string) (corev1.NodeSelectorRequirement, string) {
	value, has := server.Labels[key]
	lastOfKey := key[strings.LastIndexAny(key, "/.")+1:]
	switch {
	case has && slices.Contains(values, value):
		word := strings.TrimPrefix(value, ascend.AcceleratorPrefix)
		if value == "" || value == "true" {
			word = lastOfKey + value
		}
		return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}}, word
	case len(values) > 0:
		return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpNotIn, Values: values}, "other"
	case has:
		return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpExists}, lastOfKey
	}
	return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpDoesNotExist}, "other"
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// freeName makes a pool's name of some words. With none it is the default pool's.
func freeName(words []string, taken []policy.Pool) string {
	const longest = 30
	if len(words) == 0 {
		return node.DefaultPool
	}
	// An accelerator-type names the chip too.
	if len(words) > 1 && strings.Contains(strings.ToLower(words[1]), strings.ToLower(words[0])) {
		words = words[1:]
	}
	stem := notInName.ReplaceAllString(strings.ToLower(strings.Join(words, "-")), "-")
	stem = cmp.Or(strings.Trim(stem[:min(len(stem), longest)], "-"), "pool")
	name := stem
	for n := 2; name == node.DefaultPool || slices.ContainsFunc(taken, func(p policy.Pool) bool { return p.Name == name }); n++ {
		name = fmt.Sprint(stem, "-", n)
	}
	return name
}

func sharedAcceleratorType(servers []running.Server) string {
	kind := servers[0].Labels[ascend.LabelAcceleratorType]
	differs := func(s running.Server) bool { return s.Labels[ascend.LabelAcceleratorType] != kind }
	if slices.ContainsFunc(servers, differs) || !slices.ContainsFunc(servers, running.Server.NeedsAcceleratorType) {
		return ""
	}
	return kind
}

// toleratedTaints returns the taints that all the servers have, and that a device plugin tolerates by their key.
// Any other may be there only for a while.
func (e *exporter) toleratedTaints(servers []running.Server) []corev1.Taint {
	var taints []corev1.Taint
	for _, taint := range servers[0].Spec.Taints {
		taint.TimeAdded = nil
		lacksIt := func(s running.Server) bool {
			return !slices.ContainsFunc(s.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) && t.Value == taint.Value })
		}
		toleratesIt := func(w stack.Workload) bool {
			return catalog.OffersCards(w.Component()) && slices.ContainsFunc(w.Template.Spec.Tolerations, func(t corev1.Toleration) bool {
				return t.Key == taint.Key && t.ToleratesTaint(klog.Background(), &taint, false)
			})
		}
		if !stack.IsConditionTaint(&taint) && !slices.ContainsFunc(servers, lacksIt) && slices.ContainsFunc(e.live, toleratesIt) {
			taints = append(taints, taint)
		}
	}
	return taints
}
