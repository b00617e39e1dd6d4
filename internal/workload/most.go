package workload

import "slices"

// Most returns how many whole cards a job of one pod can get at most, on a node of a pool whose free cards have
// those ids. It is 0 if the layout has no use for them. The pool must have a Chip.
func (s Stack) Most(pool Pool, free []int) (int, error) {
	p, err := s.plan(Example{Pool: pool, Nodes: 1})
	if err != nil {
		return 0, err
	}
	for _, count := range slices.Backward(p.counts()) {
		suitsLayout := p.layout == nil || p.layout.Take(count, 1, free) != nil
		if count <= len(free) && suitsLayout {
			return count, nil
		}
	}
	return 0, nil
}
