package diff

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Fate is what a sync does to a workload's pods.
type Fate string

// The fates.
const (
	Keep  Fate = "keep"
	Start Fate = "start"
	Stop  Fate = "stop"
	// Restart means that the controller replaces every pod.
	Restart Fate = "restart"
	// RestartSome means that it depends on the nodes or the live pods, which
	// manifests do not show.
	RestartSome Fate = "restart-some"
	// Wait means that the template changes, but the controller does not replace running pods.
	Wait Fate = "wait"
)

func (f Fate) disturbed() bool { return f == Restart || f == RestartSome || f == Stop }

// Workload is what becomes of one DaemonSet, Deployment or Job.
type Workload struct {
	kinds.ID
	Component node.Component `json:"component,omitempty"`
	Pool      string         `json:"pool,omitempty"`
	Pods      Fate           `json:"pods"`
	// Causes names what differs in the pod template, such as "image" or "env".
	Causes []string `json:"causes,omitempty"`
	// How says at what pace, or on what condition, the pods are replaced.
	How string `json:"how,omitempty"`
	// Jobs says what that means for running jobs.
	Jobs string `json:"jobs,omitempty"`
}

func compareWorkloads(ref kinds.ID, before, after side, action Action, pools []PoolChange) Workload {
	was, is := before[ref], after[ref]
	current := is
	if is == nil {
		current = was
	}
	w := Workload{ID: ref, Component: current.component(), Pool: current.pool()}
	switch {
	case was == nil:
		w.Pods = Start
	case action == Abandon:
		w.Pods = Keep
	case is == nil:
		w.Pods = Stop
	default:
		w.Causes = causes(was, is, before, after)
		w.Pods, w.How = fate(was.workload, is.workload, w.Causes, action)
		// Only a DaemonSet takes its pods off a node that it no longer selects.
		if !w.Pods.disturbed() && is.workload.Is(kinds.DaemonSet) && losesNodes(pools, w.Pool) {
			w.Pods, w.How = RestartSome, "on nodes that change pool"
		}
	}
	if w.Pods.disturbed() {
		// A component that goes on in another workload is only interrupted.
		w.Jobs = effectOnJobs(current, w.Pods == Stop && !hasSuccessor(was, after, pools))
	}
	return w
}

// hasSuccessor reports whether another workload takes over from one that is removed.
func hasSuccessor(was *object, after side, pools []PoolChange) bool {
	poolGone := hasChange(pools, was.pool(), PoolRemoved)
	for _, o := range after {
		sameComponent := o.workload != nil && o.component() == was.component()
		servesItsNodes := poolGone || o.pool() == was.pool()
		if sameComponent && servesItsNodes {
			return true
		}
	}
	return false
}

func fate(was, is *workload, causes []string, action Action) (Fate, string) {
	changed := len(causes) > 0
	moved := slices.ContainsFunc(causes, func(cause string) bool {
		return cause == "nodeSelector" || cause == "affinity" || cause == "tolerations" || cause == "nodeName"
	})
	switch {
	case was.replicas == 0 && is.replicas == 0:
		return Keep, ""
	case was.replicas == 0:
		return Start, ""
	case is.replicas == 0:
		return Stop, "scaled to 0"
	case action == Replace && is.Is(kinds.Job):
		return Restart, "the Job runs again, when it is replaced"
	case action == Replace:
		return Restart, "all at once, when the object is replaced"
	case changed && !is.holdsPods():
		return Restart, is.pace()
	case is.replicas < was.replicas:
		return RestartSome, fmt.Sprintf("scaled down from %d to %d", was.replicas, is.replicas)
	case moved && !is.paused:
		return RestartSome, "OnDelete keeps the pods, except on nodes where they may no longer run"
	case changed && is.paused:
		return Wait, "until the Deployment is resumed"
	case changed && is.Template.Annotations[node.AnnotationLayout] != "":
		return Wait, "until kubectl npu upgrade replaces each pod"
	case changed:
		return Wait, "until each pod is deleted (OnDelete)"
	case was.holdsPods() && !is.holdsPods():
		return RestartSome, "those that still wait for an earlier change"
	}
	return Keep, ""
}

func (w *workload) holdsPods() bool {
	return w.paused || w.updateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType
}

func (w *workload) pace() string {
	if !w.Is(kinds.DaemonSet) {
		if w.strategy.Type == appsv1.RecreateDeploymentStrategyType {
			return "the old pod stops first"
		}
		return "rolling update"
	}
	step := "1"
	if rolling := w.updateStrategy.RollingUpdate; rolling != nil && rolling.MaxUnavailable != nil {
		step = rolling.MaxUnavailable.String()
		if strings.Trim(step, "0%") == "" && rolling.MaxSurge != nil {
			step = rolling.MaxSurge.String()
		}
	}
	// The step is shown as prose, so only a number or a percentage gets through.
	switch {
	case strings.Trim(step, "0123456789%") != "":
		return "rolling update"
	case step == "1":
		return "one node at a time"
	case strings.HasSuffix(step, "%"):
		return step + " of the nodes at a time"
	}
	return step + " nodes at a time"
}

// sameTemplate says whether two versions of an object have pods that the controllers cannot tell apart.
func sameTemplate(was, is *object) bool {
	if is.workload == nil {
		return false
	}
	return was == is || equality.Semantic.DeepEqual(was.workload.Template, is.workload.Template)
}

// causes is empty exactly when the controllers see the same template.
func causes(was, is *object, before, after side) []string {
	if sameTemplate(was, is) {
		return nil
	}
	var names []string
	for _, f := range compareValues("", plain(was.workload.Template), plain(is.workload.Template)) {
		if f.Path == child("metadata.annotations", node.AnnotationConfigHash) {
			names = append(names, changedConfig(is, before, after)...)
		} else {
			names = append(names, causeOf(f.Path))
		}
	}
	return union(names, nil)
}

func plain(template *corev1.PodTemplateSpec) (content map[string]any) {
	// A template that was decoded from JSON survives the way back.
	_ = utiljson.Unmarshal(encode(template), &content)
	return content
}

// causeOf shortens a path in the template to the field of the pod or container.
func causeOf(path string) string {
	top, rest, _ := strings.Cut(path, ".")
	if below(rest, "containers") || below(rest, "initContainers") {
		if _, inside, found := strings.Cut(rest, "]."); found {
			rest = inside
		}
	}
	if variable, ok := strings.CutPrefix(rest, "env["); ok {
		name, _, _ := strings.Cut(variable, "]")
		return "env " + name
	}
	if end := strings.IndexAny(rest, ".[ "); end >= 0 {
		rest = rest[:end]
	}
	if top == "metadata" {
		return "pod " + rest
	}
	return rest
}

// changedConfig names the ConfigMaps behind a new configuration hash.
func changedConfig(o *object, before, after side) []string {
	var changed []string
	for _, name := range configMapsOf(&o.workload.Template.Spec) {
		ref := kinds.NewID(kinds.ConfigMap, o.ref.Namespace, name)
		if before[ref] != after[ref] {
			changed = append(changed, "ConfigMap "+name)
		}
	}
	if len(changed) == 0 {
		return []string{"configuration"}
	}
	return changed
}

func configMapsOf(pod *corev1.PodSpec) []string {
	var names []string
	for _, volume := range pod.Volumes {
		if volume.ConfigMap != nil {
			names = append(names, volume.ConfigMap.Name)
		}
	}
	return names
}
