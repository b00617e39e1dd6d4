package adopt

import (
	"context"
	"maps"
	"slices"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// requireRights puts in the plan what the steps need and the user lacks. It also asks for the steps that
// --canary-only leaves for later, since an adoption that cannot be finished should not begin.
func (a *adopter) requireRights(ctx context.Context) error {
	rights := slices.Concat(
		kube.May("get patch", "nodes", ""), kube.May("list", "pods", ""), kube.May("list", "controllerrevisions.apps", ""))
	// verbs is keyed by the verbs that its objects need.
	verbs := map[string][]kinds.ID{}
	need := func(these string, id kinds.ID) { verbs[these] = append(verbs[these], id) }
	for _, want := range a.pending(everything) {
		id := kinds.IDOf(want)
		need("get create patch", id)
		if !applyOnly(want) {
			need("update", id)
		}
		if live := a.live[id]; live != nil && mustRecreate(want, live) {
			need("delete", id)
		}
		// Without these, the API server lets nobody grant a right that they do not hold themselves.
		if kind := id.GroupKind(); kind == kinds.ClusterRole || kind == kinds.Role {
			need("escalate bind", id)
		}
		if isDaemonSet(want) {
			rights = slices.Concat(rights,
				kube.May("patch delete", "pods", id.Namespace), kube.May("delete", "controllerrevisions.apps", id.Namespace))
		}
	}
	for _, old := range a.old {
		need("get patch", old.ID())
		if !old.inPlace() {
			need("delete", old.ID())
		}
	}
	for _, pod := range slices.CompactFunc(slices.Clone(a.oldPods), func(p, q oldPod) bool { return p.workload == q.workload }) {
		rights = append(rights, kube.May("patch delete", "pods", pod.workload.Namespace)...)
	}
	for _, stopped := range []*kube.Object{a.operator, a.discovery} {
		if stopped != nil {
			need("patch", kinds.IDOf(stopped))
		}
	}
	for _, owned := range a.owned {
		need("get update", owned.ID)
	}
	for _, these := range slices.Sorted(maps.Keys(verbs)) {
		more, err := a.client.MayOn(ctx, these, verbs[these]...)
		if err != nil {
			return err
		}
		rights = append(rights, more...)
	}
	return a.plan.Require(ctx, a.client, rights...)
}
