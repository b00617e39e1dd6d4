package agent

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/internal/nodepool"
	"github.com/npu-render/npu-render/cmd/npu-agent/internal/kube"
	"github.com/npu-render/npu-render/cmd/npu-agent/internal/readiness"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
)

// This file passes a node's cards from one plugin to another. No plugin knows of the cards that
// another has handed out, so the new one waits until the old one and all its jobs are gone.

// observeHandover watches all of the node's pods while its plugin is not its pool's. known is false until they have been read.
func (p *pass) observeHandover(ctx context.Context, from node.Plugin) (h readiness.Handover, known bool) {
	to := p.choice.Pool.Settings.Plugin
	if handed := p.observed.handedTo; handed != nil {
		from = *handed
	}
	if from == to {
		p.allPods.Stop()
		return readiness.Handover{From: to, To: to}, true
	}
	mirror := p.allPods.Get(ctx)
	pods, synced := mirror.List()
	if h = obstacles(p.config, pods, from, to); !synced || h.Pending() {
		return h, synced
	}
	// A watch can lag, and this is not undone.
	pods, err := mirror.Fetch(ctx)
	if h = obstacles(p.config, pods, from, to); err == nil && !h.Pending() {
		p.observed.handedTo = &to
	}
	return h, err == nil
}

// obstacles returns the handover as a node's pods leave it.
func obstacles(config node.Config, pods []*corev1.Pod, from, to node.Plugin) readiness.Handover {
	// A claim may be another driver's, so it counts only where ours has run.
	others := slices.DeleteFunc([]node.Plugin{node.PluginDefault, node.PluginVNPU, from}, func(p node.Plugin) bool { return p == to })
	h := readiness.Handover{From: from, To: to}
	for _, pod := range pods {
		if !hasEnded(pod) && slices.ContainsFunc(others, func(other node.Plugin) bool { return nodepool.MayUse(pod, other) }) {
			h.Jobs = append(h.Jobs, pod.Namespace+"/"+pod.Name)
		}
	}
	for _, pod := range stackPods(config, slices.Clone(pods)) {
		if component := readiness.ComponentOf(pod); catalog.OffersCards(component) && component != to.Component() {
			h.Plugins = append(h.Plugins, pod.Namespace+"/"+pod.Name)
		}
	}
	if len(h.Jobs)+len(h.Plugins) == 0 {
		h.From = to
	}
	return h
}

// observeSlices watches the node's ResourceSlices while its pool has DRA. Elsewhere the agent may lack the right.
func (p *pass) observeSlices(ctx context.Context) (all []*kube.ResourceSlice, known bool) {
	if p.choice.Pool.Settings.Plugin != node.PluginDRA {
		p.slices.Stop()
		return nil, true
	}
	return p.slices.Get(ctx).List()
}

// poolInHandover returns the pool label where a handover decides it.
func (p *pass) poolInHandover() (label string, decides bool) {
	h, current := p.handover, p.node.Labels[node.LabelPool]
	busy := len(h.Jobs) > 0
	stillServes := slices.ContainsFunc(p.config.Pools, func(pool node.Pool) bool {
		return pool.Name == current && pool.Settings.Plugin == h.From
	})
	switch {
	case !h.Pending():
		return "", false
	case busy && stillServes:
		// A pod with a claim needs its plugin in order to end.
		return current, true
	case !slices.Contains(p.choice.Pool.Managed, node.DevicePlugin):
		return "", false
	case !busy && current == p.choice.Label:
		return current, true
	}
	// MindCluster's plugin selects on nothing else.
	return "", true
}

// labelPlugin writes what the DaemonSets of vNPU and DRA select on. Where no pool has
// either, the admission policy does not allow that, and the labels stay as they are.
func (p *pass) labelPlugin(e *edit) {
	if !p.config.UsesPluginLabels() {
		return
	}
	h := p.handover
	mustLeave := h.Pending() && len(h.Jobs) == 0
	if h.From == node.PluginDefault || mustLeave {
		e.unlabel(node.LabelPlugin)
	} else {
		e.label(node.LabelPlugin, string(h.From))
	}

	_, exists := p.node.Labels[ascend.LabelVNPU]
	_, owned := e.owned.Labels[ascend.LabelVNPU]
	switch someoneElses := exists && !owned; {
	case someoneElses || !p.config.NodeLabels:
	case p.choice.Pool.Settings.VNPULabel:
		e.label(ascend.LabelVNPU, ascend.VNPUValue)
	case len(h.Jobs) == 0:
		e.unlabel(ascend.LabelVNPU)
	}
}
