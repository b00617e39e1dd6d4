package build

import (
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog"
)

func setEnv(w *transform.Workload, in Input, found *finding.Collector) {
	w.Env(in.Settings.Env)
	checkSearchPathsKept(in.Settings.Env, in.At("env"), found)
}

func setSearchPaths(w *transform.Workload, in Input, found *finding.Collector) {
	if len(in.Settings.AppendPath)+len(in.Settings.AppendLibraryPath) > 0 && w.Program() == "" {
		found.Put(finding.New(finding.MissingField, in.At("commandSpec"),
			"appendPath and appendLibraryPath put a shell before the program, whose path in this image is not known").
			WithFix("Give the program and its arguments in commandSpec."))
	}
	w.ExtendSearchPath("PATH", in.Settings.AppendPath)
	w.ExtendSearchPath("LD_LIBRARY_PATH", in.Settings.AppendLibraryPath)
}

func checkSearchPathsKept(env []corev1.EnvVar, at *field.Path, found *finding.Collector) {
	for _, variable := range env {
		if variable.Name == "PATH" || variable.Name == "LD_LIBRARY_PATH" {
			found.Add(finding.HiddenPath, at, "%s replaces the image's own value, and $(%[1]s) cannot refer to that", variable.Name)
		}
	}
}

func setResources(w *transform.Workload, in Input, found *finding.Collector) {
	source := "resources"
	if retired := in.Settings.RetiredResources; len(retired.Requests)+len(retired.Limits) > 0 {
		source = in.Settings.RetiredName
		found.Put(finding.New(finding.RetiredField, in.At(source),
			"%s is retired; it is used as resources, which wins where both are set", source).
			WithFix("Rename it to resources."))
		w.Resources(retired.Requests, retired.Limits)
	}
	w.Resources(in.Settings.Resources.Requests, in.Settings.Resources.Limits)
	final := w.Main.Resources
	for _, name := range slices.Sorted(maps.Keys(final.Requests)) {
		request := final.Requests[name]
		if limit, limited := final.Limits[name]; limited && request.Cmp(limit) > 0 {
			found.Add(finding.RequestAboveLimit, in.At(source), "the request for %s, %s, is above its limit, %s", name, &request, &limit)
		}
	}
}

func setPlacement(w *transform.Workload, gateTaint string, in Input, found *finding.Collector) {
	perPool := catalog.RoleOf(in.Component).PerPool()
	place := func(placement policy.Placement, section string) {
		if perPool {
			checkPoolHasNodes(placement.NodeSelector, section, in, found)
		}
		w.Pod.NodeSelector = object.Merge(w.Pod.NodeSelector, placement.NodeSelector)
		w.Tolerate(placement.Tolerations...)
	}
	if perPool {
		w.Pod.NodeSelector = object.Merge(w.Pod.NodeSelector, map[string]string{node.LabelPool: in.Pool.Name})
		w.Pod.Tolerations = slices.DeleteFunc(w.Pod.Tolerations, func(t corev1.Toleration) bool { return t.Key == node.DefaultGateTaint })
		w.TolerateTaints(corev1.Taint{Key: gateTaint, Effect: corev1.TaintEffectNoSchedule})
		w.TolerateTaints(slices.Concat(in.Pool.Taints, in.Pool.StartupTaints)...)
		// Only a pool's pods get these: a DaemonSet of no pool must reach every node.
		place(in.Spec.DaemonSets.Placement, "daemonsets")
	}
	place(in.Settings.Placement, in.sectionPath)
	w.Affinity(in.Settings.Affinity)
	if name := in.Settings.PriorityClassName; name != "" {
		w.Pod.PriorityClassName = name
	}
}

func checkPoolHasNodes(selector map[string]string, section string, in Input, found *finding.Collector) {
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		if !in.Pool.Allows(key, selector[key]) {
			found.Put(finding.New(finding.PoolEmpty, in.AtTop(fmt.Sprintf("%s.nodeSelector[%s]", section, key)),
				"no node of pool %q has %s=%s, so its pods would run nowhere", in.Pool.Name, key, selector[key]).
				WithFix("Move the selector into the pools that it is meant for."))
		}
	}
}

func setRollout(draft *Draft, onePerNode bool, in Input, found *finding.Collector) {
	w := draft.Workload
	if grace := in.Settings.TerminationGracePeriodSeconds; grace != nil {
		w.Pod.TerminationGracePeriodSeconds = new(*grace)
	}
	strategy := in.Settings.UpdateStrategy
	if strategy == nil || draft.strategyIsFixed {
		return
	}
	w.Strategy(*strategy)
	checkRollout(w, onePerNode, in.At("updateStrategy"), found)
}

func checkRollout(w *transform.Workload, onePerNode bool, at *field.Path, found *finding.Collector) {
	set, isDaemonSet := w.Object.(*appsv1.DaemonSet)
	if !isDaemonSet || !transform.Surges(set.Spec.UpdateStrategy) {
		return
	}
	switch {
	case onePerNode:
		found.Add(finding.UnsafeRollout, at, "maxSurge would run two of these pods on one node")
	case w.Pod.HostNetwork && len(w.Main.Ports) > 0:
		found.Add(finding.UnsafeRollout, at, "maxSurge would run two pods that need the same port of the node")
	}
}
