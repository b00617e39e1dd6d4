package settings

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Pair is a running workload, and a rendered one that takes over some of its pods.
type Pair struct {
	Live, Rendered *Side
}

// Pairs matches each live workload with what takes its place in each pool that it serves. A
// workload that serves no pool is left out, unless none of its component does.
func Pairs(live []stack.Workload, served map[kinds.ID][]string, rendered []stack.Workload) []Pair {
	var pairs []Pair
	add := func(w stack.Workload, takesOver func(stack.Workload) bool) {
		candidates := slices.DeleteFunc(slices.Clone(rendered), func(r stack.Workload) bool {
			return r.Component() != w.Component() || !r.Is(w.ID().GroupKind()) || !takesOver(r)
		})
		if i := slices.IndexFunc(candidates, func(r stack.Workload) bool { return r.ID() == w.ID() }); i >= 0 {
			candidates = candidates[i : i+1]
		}
		if len(candidates) > 0 {
			pairs = append(pairs, Pair{NewSide(w), NewSide(MostLike(w.Template.Spec, candidates))})
		}
	}
	for _, w := range live {
		for _, pool := range slices.Sorted(slices.Values(served[w.ID()])) {
			add(w, func(r stack.Workload) bool { return r.Pool() == pool })
		}
		if !catalog.RoleOf(w.Component()).PerPool() {
			add(w, func(stack.Workload) bool { return true })
		}
	}
	for _, w := range live {
		paired := slices.ContainsFunc(pairs, func(p Pair) bool { return p.Live.Component() == w.Component() })
		if !paired && len(served[w.ID()]) == 0 {
			add(w, func(r stack.Workload) bool { return r.Pool() == node.DefaultPool })
		}
	}
	return pairs
}

// Unpaired returns the live workloads that are in no pair.
func Unpaired(live []stack.Workload, pairs []Pair) []stack.Workload {
	return slices.DeleteFunc(slices.Clone(live), func(w stack.Workload) bool {
		return slices.ContainsFunc(pairs, func(p Pair) bool { return p.Live.ID() == w.ID() })
	})
}

// MostLike returns the first of the workloads that share the most container names and images with a pod.
func MostLike(pod corev1.PodSpec, candidates []stack.Workload) stack.Workload {
	likeness := func(w stack.Workload) (shared int) {
		for _, container := range pod.Containers {
			if w.RunsImage(stack.ImageName(container.Image)) {
				shared++
			}
			if slices.ContainsFunc(w.Template.Spec.Containers, func(c corev1.Container) bool { return c.Name == container.Name }) {
				shared++
			}
		}
		return shared
	}
	return slices.MaxFunc(candidates, func(a, b stack.Workload) int { return likeness(a) - likeness(b) })
}

// replacesSetUp says whether the old workload's command line, mounts and hooks mean nothing to ours. That holds for the
// installers, as ours run npu-setup, and for Volcano's webhook, as ours makes its own certificate and serves fewer paths.
func (p Pair) replacesSetUp() bool {
	component := p.Live.Component()
	oursWorksOtherwise := catalog.RoleOf(component) == catalog.Installer || component == catalog.VolcanoAdmission
	return !p.Live.IsOurs() && oursWorksOtherwise
}
