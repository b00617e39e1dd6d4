package why

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/forjobs"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/status"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/ascend/version"
	"github.com/npu-render/npu-render/internal/ascend/wiring"
)

// placement tries a job's waiting pods on the nodes, as the scheduler would.
type placement struct {
	release  version.Version
	resource corev1.ResourceName
	// unit is what the resource counts.
	unit status.Unit
	// pods counts all the job's pods that ask for NPUs.
	pods int
	// holder is the job's name among those that hold cards.
	holder string
	// gate is the key of the taint that a node has until its NPUs are ready.
	gate string

	// plugin is true if the scheduler's NPU plugin looks at the job. layout is nil if it has none for it, or if that is not known.
	plugin bool
	layout *wiring.Scheme
	// keepsOwnList is true if the plugin works out the free cards from the pods' annotations.
	keepsOwnList                bool
	needsLinks, avoidsSubHealth bool
}

func (q *inquiry) newPlacement() *placement {
	c := q.cluster
	p := &placement{
		release: c.facts.Release, resource: corev1.ResourceName(q.job.Resource()), gate: c.Gate().Key,
		plugin: q.pluginApplies(), layout: q.layout(),
	}
	_, p.pods = q.job.Pods()
	if pods := q.inGang(isLive); len(pods) > 0 {
		p.holder = q.namespace + "/" + cmp.Or(stack.ControllerOf(pods[0]).Name, pods[0].Name)
	}
	p.keepsOwnList = forjobs.KeepsOwnList(c.Stack, c.scheduler)
	// Within one block of a super pod the cards need no links, and blocks are not worked out here.
	p.needsLinks = p.layout != nil && p.layout.NeedsLinks && !p.layout.SuperPod && p.pods > 1
	p.avoidsSubHealth = q.job.AvoidsSubHealthyNodes(c.facts)
	return p
}

// layout returns nil if the scheduler applies none to the job, or if it is not known.
func (q *inquiry) layout() *wiring.Scheme {
	if q.layoutUnknown || !q.pluginApplies() {
		return nil
	}
	if chosen, _, found := wiring.Choose(q.facts().Release, q.job.AsScheduled(q.facts())); found {
		return &chosen
	}
	return nil
}

func (p *placement) underPlugin(s podSet) bool {
	return p.plugin && s.scheduler == ascend.Volcano && s.count > 0
}

// amount gives "8 cards", "40 percent" or "2 slices of huawei.com/Ascend310P-2c".
func (p *placement) amount(n int) string {
	switch {
	case p.unit == status.UnitSlices:
		return p.unit.Count(n) + " of " + string(p.resource)
	case p.unit == status.UnitCards && !slices.Contains(ascend.WholeResources(), string(p.resource)):
		return fmt.Sprintf("%d of %s", n, p.resource)
	}
	return p.unit.Count(n)
}

// unit says what the job's resource counts on the nodes that it selects.
func (q *inquiry) unit(hosts []*host) status.Unit {
	first := q.podSets()[0]
	selected := slices.DeleteFunc(slices.Clone(hosts), func(h *host) bool { return h.size == 0 || len(unselected(h, first)) > 0 })
	mode := sharing.None
	switch {
	case q.asksForPercent():
		mode = sharing.Soft
	case len(selected) > 0 && !slices.ContainsFunc(selected, func(h *host) bool { return !h.shared }):
		mode = sharing.Shared
	}
	return status.UnitOf(q.job.Resource(), mode)
}

// canPlace reports whether enough is known to try the pods on the nodes.
func (q *inquiry) canPlace() bool {
	return q.cluster != nil && q.cluster.report != nil && len(q.podSets()) > 0 && !q.asksForVNPU()
}

// asksForVNPU reports whether openFuyao's scheduler plugin books the job's resources, of which the nodes show only one.
func (q *inquiry) asksForVNPU() bool { return ascend.IsVNPUResource(q.job.Resource()) }

// noRoom says why some waiting pod fits on no node. It finds nothing if all fit.
func (q *inquiry) noRoom() []Cause {
	if !q.canPlace() {
		return nil
	}
	p := q.newPlacement()
	hosts := q.hosts(p.resource)
	p.unit = q.unit(hosts)
	for _, s := range q.podSets() {
		left, verdicts := p.try(hosts, s)
		if left == 0 {
			continue
		}
		rank(verdicts, s.pod.Spec.NodeSelector, p.resource)
		q.answer.Summary = p.summary(s, left, q.mustStart())
		for _, v := range verdicts {
			q.answer.Nodes = append(q.answer.Nodes, v.node())
		}
		causes := p.explain(verdicts, s, left)
		if slices.ContainsFunc(causes, func(c Cause) bool { return c.Code == Code(status.CodeNotInClusterD) }) {
			causes = append(q.componentDown(node.ClusterD, "tells the scheduler of the cards"), causes...)
		}
		return causes
	}
	return nil
}

// try places as many pods of a set as fit. If some are left, it has a verdict on each node that has the job's resource.
func (p *placement) try(hosts []*host, s podSet) (left int, verdicts []verdict) {
	left = s.pods
	for _, h := range hosts {
		if s.count > 0 && h.size == 0 {
			continue
		}
		v := verdict{host: h}
		filledByJob := func() bool { return h.slots(s) <= 0 && h.size >= s.count }
		for left > 0 && !filledByJob() {
			v.obstacles = p.obstacles(h, s)
			if len(v.obstacles) > 0 {
				break
			}
			h.place(s, p.take(h, s, p.usable(h, s)))
			left--
		}
		verdicts = append(verdicts, v)
	}
	return left, verdicts
}

func (p *placement) summary(s podSet, left, mustStart int) string {
	needs := "a node"
	if s.count > 0 {
		needs = p.amount(s.count)
	}
	if s.pods == 1 && s.count > 0 {
		return fmt.Sprintf("a pod needs %s on one node, and no node has room", needs)
	}
	if s.pods == 1 {
		return "a pod needs a node, and none has room"
	}
	summary := fmt.Sprintf("%d pods need %s each", s.pods, needs)
	if s.onePerNode {
		summary += " and cannot share a node"
	}
	switch fit := s.pods - left; {
	case fit == 0:
		return summary + ", and no node has room"
	case fit < mustStart:
		return fmt.Sprintf("%s, there is room for %d, and none starts until %d can", summary, fit, mustStart)
	default:
		return fmt.Sprintf("%s, and there is room for %d", summary, fit)
	}
}
