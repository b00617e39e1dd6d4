package status

import (
	"slices"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
)

func (o *observed) pools(only string, nodes []Node, found *problems) []Pool {
	var pools []Pool
	for _, name := range o.PoolNames() {
		if !shown(name, only) {
			continue
		}
		pool := Pool{Name: name}
		disabled := false
		if configured := o.Pool(name); configured != nil {
			pool.DriverDesired, disabled = configured.DriverVersion, configured.Settings.Disabled
			pool.Layout = configured.Settings.Layout
		}
		for i := range nodes {
			if nodes[i].Pool == name {
				pool.count(nodes[i])
			}
		}
		switch {
		case pool.Nodes > 0:
		case only != "":
			found.add(Error, codePoolEmpty, "pool "+name, "has no node")
		case disabled:
			continue
		case !o.mayBeEmpty(name):
			found.add(Warning, codePoolEmpty, "pool "+name, "has no node")
		}
		o.warnOfOldPlugins(name, found)
		pools = append(pools, pool)
	}
	if len(nodes) == 0 && only == "" {
		found.add(Error, codeNoNPUNodes, "cluster", "no node has shown an NPU")
	}
	return pools
}

// mayBeEmpty is true for a pool that scales to zero, and for the default one, as named pools can take every node.
func (o *observed) mayBeEmpty(pool string) bool {
	return pool == node.DefaultPool || slices.ContainsFunc(o.Workloads, func(w stack.Workload) bool {
		return w.Pool() == pool && w.GetAnnotations()[node.AnnotationAllowEmpty] == "true"
	})
}

func (p *Pool) count(n Node) {
	p.Nodes++
	p.Cards.Expected += n.Cards.Expected
	p.Cards.Used += n.Cards.Used
	p.Cards.Free += n.Cards.Free
	// The cards of a node whose agent is silent are shown for that node, but nobody vouches for them.
	if n.Ready != notKnown {
		p.Cards.Present += n.Cards.Present
		p.Cards.Healthy += n.Cards.Healthy
		p.Resources = addResources(p.Resources, n.Resources)
	}
	if n.Ready == isTrue {
		p.ReadyNodes++
	}
	if n.upgradePending {
		p.UpgradesPending++
	}
	if n.Drifted {
		p.Drifted++
	}
	if n.Chip != "" && !slices.Contains(p.Chips, n.Chip) {
		p.Chips = append(p.Chips, n.Chip)
	}
}
