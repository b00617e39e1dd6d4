package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// This file says how much a pod may ask for.

// Counts lists how much of its resource each pod of a job with that many may ask for on a pool, which must have a Chip.
func (s Stack) Counts(pool Pool, pods int) ([]int, error) {
	p, err := s.plan(Example{Pool: pool, Nodes: pods})
	if err != nil {
		return nil, err
	}
	return p.counts(), nil
}

// Most returns how many whole cards a job of one pod can get at most, on a node of a pool whose free cards have
// those ids. It is 0 if the layout has no use for them. The pool must have a Chip.
func (s Stack) Most(pool Pool, free []int) (int, error) {
	p, err := s.plan(Example{Pool: pool, Nodes: 1})
	if err != nil {
		return 0, err
	}
	for _, count := range slices.Backward(p.counts()) {
		suitsLayout := p.wiring == nil || p.wiring.Take(count, 1, free) != nil
		if count <= len(free) && suitsLayout {
			return count, nil
		}
	}
	return 0, nil
}

func (p *plan) counts() []int {
	const mostChips = 64
	most := cmp.Or(p.nodes.Devices, mostChips)
	if p.Pool.CutsSlices() {
		most = cmp.Or(p.nodes.capacity(), mostChips)
	}
	var counts []int
	switch {
	case p.nodes.offer == SharedCards, p.asksForSlice():
		return []int{1}
	case p.nodes.offer == Cores:
		rule, _ := p.nodes.coreRule()
		for cores := 1; cores <= cmp.Or(p.nodes.capacity(), rule.mostCores()); cores++ {
			if rule.allows(cores) {
				counts = append(counts, cores)
			}
		}
		return counts
	case p.wiring != nil && p.wiring.Shares:
		return p.wiring.Counts(1)
	case p.wiring != nil:
		return slices.DeleteFunc(p.wiring.Counts(p.Nodes), func(count int) bool { return count > most })
	}
	for count := 1; count <= most; count++ {
		counts = append(counts, count)
	}
	return counts
}

// DescribeCounts gives ascending counts as in "1, 2, 4 or 8", or "1 to 8, 10 or 12".
func DescribeCounts(counts []int) string {
	const shortestRun = 4
	var parts []string
	for len(counts) > 0 {
		run := 1
		for run < len(counts) && counts[run] == counts[0]+run {
			run++
		}
		if run < shortestRun {
			parts, counts = append(parts, strconv.Itoa(counts[0])), counts[1:]
			continue
		}
		parts, counts = append(parts, fmt.Sprintf("%d to %d", counts[0], counts[run-1])), counts[run:]
	}
	return oneOf(parts)
}
