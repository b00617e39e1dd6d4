package pool

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/kuberules"
	"github.com/npu-render/npu-render/fn/node"
)

// chipKey stands for the chip among a pool's labels. No label has a name like it.
const chipKey = "(chip)"

// selection is the nodes that a pool matches: a set for each label that it names.
type selection map[string]set

func (p Pool) selection() selection {
	s := selection{}
	for _, r := range p.AllRequirements() {
		s[r.Key] = s.of(r.Key).intersect(setOf(r))
	}
	if p.Chip != "" {
		s[chipKey] = set{listed: true, values: []string{string(p.Chip)}}
	}
	return s
}

func (s selection) of(key string) set {
	if found, ok := s[key]; ok {
		return found
	}
	return anything
}

// contradiction returns a label that can have no state.
func (s selection) contradiction() (string, bool) {
	for _, key := range slices.Sorted(maps.Keys(s)) {
		if s[key].empty() {
			return key, true
		}
	}
	return "", false
}

func (s selection) meets(t selection) bool {
	for key := range s {
		if other, both := t[key]; both && s[key].intersect(other).empty() {
			return false
		}
	}
	return true
}

func (s selection) within(t selection) bool {
	for key := range t {
		if !s.of(key).within(t[key]) {
			return false
		}
	}
	return true
}

// common describes a node that is in both selections.
func (s selection) common(t selection) string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(s)), maps.Keys(t))
	slices.Sort(keys)
	var facts []string
	for _, key := range slices.Compact(keys) {
		both := s.of(key).intersect(t.of(key))
		value, _ := both.example()
		switch {
		case key == chipKey:
			facts = append(facts, "chip "+value)
		case both.absent:
			facts = append(facts, "no label "+key)
		default:
			facts = append(facts, key+"="+value)
		}
	}
	return strings.Join(facts, ", ")
}

// Allows reports whether a node of the pool can have a label.
func (p Pool) Allows(key, value string) bool {
	if key == node.LabelPool {
		return value == p.Name
	}
	return !p.comparable() || p.selection().of(key).has(value)
}

// comparable reports whether the pool selects nodes, with requirements that are well-formed.
func (p Pool) comparable() bool {
	return p.Name != node.DefaultPool && len(p.NodeSelector)+len(p.Requirements)+len(p.Chip) > 0 &&
		len(kuberules.NodeRequirements(p.Requirements, nil)) == 0
}

// Check reports pools that no node can match and pools that can share a node. A
// pool is named in one finding of each kind at most, so that their number does
// not grow with the square of the pools'.
func Check(pools []Pool, found *finding.Collector) {
	var earlier []Pool
	var selections []selection
	for _, p := range pools {
		if !p.comparable() {
			continue
		}
		own := p.selection()
		if key, empty := own.contradiction(); empty {
			found.Add(finding.PoolEmpty, p.Path, "no node can match pool %q: its requirements on %s contradict each other", p.Name, key)
			continue
		}
		overlap, contained := -1, false
		for i, other := range selections {
			if !own.meets(other) {
				continue
			}
			if own.within(other) || other.within(own) {
				inner, outer := p, earlier[i]
				if !own.within(other) {
					inner, outer = outer, inner
				}
				found.Put(containment(inner, outer))
				contained = true
				break
			}
			if overlap < 0 {
				overlap = i
			}
		}
		if overlap >= 0 && !contained {
			found.Add(finding.PoolOverlap, p.Path, "pools %q and %q both match a node with %s",
				earlier[overlap].Name, p.Name, own.common(selections[overlap]))
		}
		earlier, selections = append(earlier, p), append(selections, own)
	}
}

// containment reports that outer matches every node of inner, with a requirement that would part them if there is a plain one.
func containment(inner, outer Pool) finding.Finding {
	f := finding.New(finding.PoolContained, inner.Path, "every node of pool %q also matches pool %q", inner.Name, outer.Name)
	wider := outer.selection()
	for _, r := range inner.AllRequirements() {
		leavesOthers := !wider.of(r.Key).within(setOf(r))
		if r.Operator == corev1.NodeSelectorOpIn && leavesOthers {
			values, _ := json.Marshal(r.Values) // Text always marshals.
			return f.WithFix("Add `{key: %q, operator: NotIn, values: %s}` to the requirements of pool %q.", r.Key, values, outer.Name)
		}
	}
	if wider.within(inner.selection()) {
		return f.WithFix("The two select the same nodes. Label the nodes of each, and give each pool a nodeSelector.")
	}
	return f
}
