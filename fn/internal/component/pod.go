package component

import (
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
)

func (b *build) env() {
	b.Env(b.settings.Env)
	for _, variable := range b.settings.Env {
		if variable.Name == "PATH" || variable.Name == "LD_LIBRARY_PATH" {
			b.found.Add(finding.HiddenPath, b.at("env"), "%s replaces the image's own value, and $(%[1]s) cannot refer to that", variable.Name)
		}
	}
}

func (b *build) searchPaths() {
	if b.name == node.Agent && len(b.settings.AppendPath)+len(b.settings.AppendLibraryPath) > 0 {
		b.found.Add(finding.NoEffect, b.at(""), "appendPath and appendLibraryPath have no effect: the agent runs no other program and loads no library")
		return
	}
	b.ExtendSearchPath("PATH", b.settings.AppendPath)
	b.ExtendSearchPath("LD_LIBRARY_PATH", b.settings.AppendLibraryPath)
}

func (b *build) resources() {
	source := "resources"
	if retired := b.settings.retired; len(retired.Requests)+len(retired.Limits) > 0 {
		source = b.settings.retiredName
		b.found.Put(finding.New(finding.RetiredField, b.at(source), "%s is retired; it is used as resources, which wins where both are set", source).
			WithFix("Rename it to resources."))
		b.Resources(retired.Requests, retired.Limits)
	}
	b.Resources(b.settings.Resources.Requests, b.settings.Resources.Limits)
	final := b.Main.Resources
	for _, name := range slices.Sorted(maps.Keys(final.Requests)) {
		request := final.Requests[name]
		if limit, limited := final.Limits[name]; limited && request.Cmp(limit) > 0 {
			b.found.Add(finding.RequestAboveLimit, b.at(source), "the request for %s, %s, is above its limit, %s", name, &request, &limit)
		}
	}
}

func (b *build) isDaemonSet() bool {
	_, is := b.Object.(*appsv1.DaemonSet)
	return is
}

func (b *build) placement() {
	if b.perPool {
		b.Pod.NodeSelector[node.LabelPool] = b.pool.Name
		b.Pod.Tolerations = slices.DeleteFunc(b.Pod.Tolerations, func(t corev1.Toleration) bool { return t.Key == node.DefaultGateTaint })
		b.TolerateTaints(corev1.Taint{Key: b.spec.Agent.GateTaint, Effect: corev1.TaintEffectNoSchedule})
		b.TolerateTaints(slices.Concat(b.pool.Taints, b.pool.StartupTaints)...)
		// Not for the agent, which must reach every node to find those with NPUs.
		b.place(b.spec.DaemonSets.Placement, "daemonsets")
	}
	b.place(b.settings.Placement, string(b.name))
	b.Affinity(b.settings.Affinity)
	if name := b.settings.PriorityClassName; name != "" {
		b.Pod.PriorityClassName = name
	}
}

func (b *build) place(placement policy.Placement, section string) {
	for _, key := range slices.Sorted(maps.Keys(placement.NodeSelector)) {
		if value := placement.NodeSelector[key]; b.perPool && !b.pool.Allows(key, value) {
			b.found.Put(finding.New(finding.PoolEmpty, b.within(fmt.Sprintf("%s.nodeSelector[%s]", section, key)),
				"no node of pool %q has %s=%s, so its pods would run nowhere", b.pool.Name, key, value).
				WithFix("Move the selector into the pools that it is meant for."))
		}
	}
	b.Pod.NodeSelector = object.Merge(b.Pod.NodeSelector, placement.NodeSelector)
	b.Tolerate(placement.Tolerations...)
}

func (b *build) rollout() {
	if grace := b.settings.TerminationGracePeriodSeconds; grace != nil {
		b.Pod.TerminationGracePeriodSeconds = new(*grace)
	}
	strategy := b.settings.UpdateStrategy
	if strategy == nil {
		return
	}
	b.Strategy(*strategy)
	switch {
	case !b.isDaemonSet() || !transform.Surges(*strategy):
	case b.alone:
		b.found.Add(finding.UnsafeRollout, b.at("updateStrategy"), "maxSurge would run two of these pods on one node")
	case b.Pod.HostNetwork && len(b.Main.Ports) > 0:
		b.found.Add(finding.UnsafeRollout, b.at("updateStrategy"), "maxSurge would run two pods that need the same port of the node")
	}
}
