package wiring

import "slices"

// request is what one pod asks for, in a job of that many NPU pods.
type request struct{ count, pods int }

// A taker returns the chips that a pod gets, or nil if the free ones do not suit it. They
// are sorted, and there are at least as many as it asks for.
type taker func(r request, free []int) []int

// groups divides chips into their runs of size ids.
func groups(free []int, size int) [][]int {
	var runs [][]int
	for i, id := range free {
		if i == 0 || free[i-1]/size != id/size {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], id)
	}
	return runs
}

// first returns count chips, or nil if there are fewer.
func first(count int, chips []int) []int {
	if len(chips) < count {
		return nil
	}
	return chips[:count]
}

// fromOneGroup takes from the fullest group that has room, which keeps the others for larger pods.
func fromOneGroup(count int, free []int, size int) []int {
	var best []int
	for _, group := range groups(free, size) {
		fuller := best == nil || len(group) < len(best)
		if fuller && len(group) >= count {
			best = group
		}
	}
	return first(count, best)
}

// inWholeGroups lists the chips whose whole group is free.
func inWholeGroups(free []int, size int) []int {
	return slices.Concat(slices.DeleteFunc(groups(free, size), func(group []int) bool { return len(group) < size })...)
}

func onOneCard(chips int) taker {
	return func(r request, free []int) []int { return fromOneGroup(r.count, free, chips) }
}

func inRingOfFour(r request, free []int) []int {
	const ring = 4
	if r.count > ring {
		return first(r.count, free)
	}
	return fromOneGroup(r.count, free, ring)
}

// inRingsOfEight takes a large request half from each ring. A job of one pod needs the same positions in both.
func inRingsOfEight(r request, free []int) []int {
	const ring = 8
	if r.count <= ring {
		return fromOneGroup(r.count, free, ring)
	}
	var left, right []int
	for _, id := range free {
		switch {
		case r.pods == 1 && !slices.Contains(free, (id+ring)%(2*ring)):
		case id < ring:
			left = append(left, id)
		default:
			right = append(right, id)
		}
	}
	half := r.count / 2
	return first(r.count, slices.Concat(first(half, left), first(half, right)))
}

// inPairs gives whole cards of two chips, and one more chip if the count is odd.
func inPairs(r request, free []int) []int {
	paired := inWholeGroups(free, 2)
	even := r.count - r.count%2
	if len(paired) < even {
		return nil
	}
	taken := paired[:even]
	if even == r.count {
		return taken
	}
	rest := slices.DeleteFunc(slices.Clone(free), func(id int) bool { return slices.Contains(taken, id) })
	return slices.Concat(taken, fromOneGroup(1, rest, 2))
}

func inMeshes(r request, free []int) []int {
	const mesh = 4
	switch {
	case r.count < mesh:
		return fromOneGroup(r.count, free, mesh)
	case r.count%mesh == 0:
		return first(r.count, inWholeGroups(free, mesh))
	}
	return first(r.count, free)
}
