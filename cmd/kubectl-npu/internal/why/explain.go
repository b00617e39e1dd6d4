package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
)

// This file turns the verdicts on all nodes into a few causes.

// verdict says why a node takes no more pods. It has no obstacle if the job's own pods fill the node.
type verdict struct {
	*host
	obstacles []obstacle
}

// suitsJob is true if the job could run there, were the node sound and idle.
func (v verdict) suitsJob() bool {
	return !slices.ContainsFunc(v.obstacles, func(o obstacle) bool { return o.ofJob })
}

func (v verdict) unselected() bool {
	return len(v.obstacles) > 0 && v.obstacles[0].Code == codeNodeSelector
}

func (v verdict) node() Node {
	n := Node{Name: v.Name, Room: v.tried}
	var phrases []string
	for _, o := range v.obstacles {
		n.Codes, phrases = append(n.Codes, o.Code), append(phrases, o.Message)
	}
	n.Message = strings.Join(phrases, "; ")
	return n
}

// rank puts first the nodes that suit the job, then the others that it selects, and then those that meet most of its selector.
// Among equals, those with the least to mend come first.
func rank(verdicts []verdict, selector map[string]string, resource corev1.ResourceName) {
	unsuited := func(v verdict) int {
		switch {
		case v.suitsJob():
			return 0
		case !v.unselected():
			return 1
		}
		distance := 2
		for key, value := range selector {
			if v.Labels[key] != value {
				distance++
			}
		}
		return distance
	}
	slices.SortStableFunc(verdicts, func(a, b verdict) int {
		return cmp.Or(unsuited(a)-unsuited(b), len(a.obstacles)-len(b.obstacles), cmp.Compare(b.idle(resource), a.idle(resource)))
	})
}

// explain says why left pods found no room. The verdicts are ranked.
func (p *placement) explain(verdicts []verdict, s podSet, left int) []Cause {
	var suited, needed, spare []verdict
	for _, v := range verdicts {
		switch onlyTainted := len(v.obstacles) == 1 && v.obstacles[0].Code == codeTainted; {
		case v.suitsJob():
			suited = append(suited, v)
		case left > 0 && v.slots(s) > 0:
			// The nodes that suit the job would be too few even if they were idle.
			needed = append(needed, v)
		case onlyTainted:
			spare = append(spare, v)
		default:
			continue
		}
		left -= v.slots(s)
	}
	if left > 0 {
		return []Cause{p.tooFew(verdicts, s)}
	}
	selected := slices.DeleteFunc(slices.Clone(verdicts), verdict.unselected)
	if len(selected) > 0 && slices.ContainsFunc(needed, verdict.unselected) {
		// The selector is more likely meant than the size, so the other nodes are no cause.
		return append([]Cause{p.tooFewSelected(selected)}, fold(selected)...)
	}
	causes := fold(slices.Concat(needed, suited, spare))
	if len(needed) > 0 {
		causes[0].Message += alike(verdicts, slices.Concat(needed, spare), causes[0].Code)
	}
	return causes
}

// alike counts the nodes that were left out of a cause, and have an obstacle of the same kind.
func alike(all, shown []verdict, code Code) string {
	count := func(verdicts []verdict) (n int) {
		for _, v := range verdicts {
			if slices.ContainsFunc(v.obstacles, func(o obstacle) bool { return o.Code == code && o.ofJob }) {
				n++
			}
		}
		return n
	}
	if more := count(all) - count(shown); more > 0 {
		return "; and " + words.Count(more, "more node")
	}
	return ""
}

// tooFew explains a job that the whole cluster could not hold.
func (p *placement) tooFew(verdicts []verdict, s podSet) Cause {
	total, largest := 0, 0
	for _, v := range verdicts {
		total, largest = total+v.size, max(largest, v.size)
	}
	switch {
	case len(verdicts) == 0 && s.count > 0:
		return codeTooFewCards.because("no node offers %s", p.resource).next("add such nodes; if there are some, see kubectl npu status")
	case largest < s.count:
		return codeTooFewCards.because("the largest node has %s", p.amount(largest))
	case s.count == 0, s.onePerNode:
		return codeTooFewCards.because("the cluster has only %s for them", words.Count(len(verdicts), "node")).
			next("ask for fewer pods, let them share a node, or add nodes")
	}
	return codeTooFewCards.because("the cluster has %s on %s, which is too few even with no other job there",
		p.amount(total), words.Count(len(verdicts), "node"))
}

// tooFewSelected explains a job that would fit only if it selected more nodes.
func (p *placement) tooFewSelected(selected []verdict) Cause {
	total := 0
	for _, v := range selected {
		total += v.size
	}
	nodes := words.Count(len(selected), "node")
	if total > 0 {
		nodes += " with " + p.amount(total)
	}
	return codeTooFewCards.because("it selects only %s, which is too few even with no other job there", nodes).
		next("ask for fewer pods or fewer cards, or select more nodes")
}

// fold makes one cause of each code, in the order of the verdicts. Its next step is that of the first node.
func fold(verdicts []verdict) []Cause {
	const shownPhrases = 3
	type folded struct {
		Cause
		phrases []string
		nodes   map[string][]string
		more    int
	}
	var all []*folded
	for _, v := range verdicts {
		for _, o := range v.obstacles {
			i := slices.IndexFunc(all, func(f *folded) bool { return f.Code == o.Code })
			if i < 0 {
				i, all = len(all), append(all, &folded{Cause: o.Cause, nodes: map[string][]string{}})
			}
			f := all[i]
			switch isNew := f.nodes[o.Message] == nil; {
			case isNew && len(f.phrases) == shownPhrases:
				f.more++
				continue
			case isNew:
				f.phrases = append(f.phrases, o.Message)
			}
			f.nodes[o.Message] = append(f.nodes[o.Message], v.Name)
		}
	}
	causes := make([]Cause, len(all))
	for i, f := range all {
		var parts []string
		for _, phrase := range f.phrases {
			names := f.nodes[phrase]
			parts = append(parts, strings.TrimSuffix(fmt.Sprintf("%s %s; likewise %s", names[0], phrase, words.Some(names[1:])), "; likewise "))
		}
		if f.more > 0 {
			parts = append(parts, "and "+words.Count(f.more, "more node"))
		}
		causes[i] = f.Cause
		causes[i].Message = strings.Join(parts, "; ")
	}
	return causes
}
