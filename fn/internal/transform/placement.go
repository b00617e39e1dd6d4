package transform

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/klog/v2"
)

// Tolerate adds the tolerations that the pod does not have yet.
func (w *Workload) Tolerate(tolerations ...corev1.Toleration) {
	has := map[string]bool{}
	for _, own := range w.Pod.Tolerations {
		has[meaning(own)] = true
	}
	for _, wanted := range tolerations {
		if key := meaning(wanted); !has[key] {
			has[key] = true
			w.Pod.Tolerations = append(w.Pod.Tolerations, *wanted.DeepCopy())
		}
	}
}

// meaning is the same for two tolerations that differ only in spelling out the default operator.
func meaning(t corev1.Toleration) string {
	seconds := ""
	if t.TolerationSeconds != nil {
		seconds = strconv.FormatInt(*t.TolerationSeconds, 10)
	}
	return strings.Join([]string{t.Key, string(cmp.Or(t.Operator, corev1.TolerationOpEqual)), t.Value, string(t.Effect), seconds}, "\x00")
}

// TolerateTaints tolerates each taint's key and effect, whatever its value.
func (w *Workload) TolerateTaints(taints ...corev1.Taint) {
	tolerations := make([]corev1.Toleration, len(taints))
	for i, taint := range taints {
		tolerations[i] = corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists, Effect: taint.Effect}
	}
	w.Tolerate(tolerations...)
}

// Tolerates reports whether a taint lets the pod onto a node.
func (w *Workload) Tolerates(taint corev1.Taint) bool {
	return slices.ContainsFunc(w.Pod.Tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(klog.Logger{}, &taint, false) })
}

// AvoidsLabel reports whether the pod's affinity keeps it off every node that has a label.
func (w *Workload) AvoidsLabel(key string) bool {
	if w.Pod.Affinity == nil || w.Pod.Affinity.NodeAffinity == nil {
		return false
	}
	required := w.Pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	allows := func(term corev1.NodeSelectorTerm) bool {
		return !slices.ContainsFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
			return r.Key == key && r.Operator == corev1.NodeSelectorOpDoesNotExist
		})
	}
	return required != nil && !slices.ContainsFunc(required.NodeSelectorTerms, allows)
}

// Affinity adds to the pod's affinity, so that a node must meet both.
func (w *Workload) Affinity(wanted *corev1.Affinity) {
	if wanted == nil {
		return
	}
	// No base is drawn to other pods, or only prefers to avoid them.
	both, own := wanted.DeepCopy(), w.Pod.Affinity
	w.Pod.Affinity = both
	if own != nil && own.PodAntiAffinity != nil {
		both.PodAntiAffinity = cmp.Or(both.PodAntiAffinity, &corev1.PodAntiAffinity{})
		avoided := &both.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		*avoided = slices.Concat(own.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, *avoided)
	}
	if own == nil || own.NodeAffinity == nil {
		return
	}
	if both.NodeAffinity == nil {
		both.NodeAffinity = &corev1.NodeAffinity{}
	}
	nodes, ours := both.NodeAffinity, own.NodeAffinity
	nodes.RequiredDuringSchedulingIgnoredDuringExecution = bothSelectors(
		ours.RequiredDuringSchedulingIgnoredDuringExecution, nodes.RequiredDuringSchedulingIgnoredDuringExecution)
	nodes.PreferredDuringSchedulingIgnoredDuringExecution = slices.Concat(
		ours.PreferredDuringSchedulingIgnoredDuringExecution, nodes.PreferredDuringSchedulingIgnoredDuringExecution)
}

// bothSelectors selects the nodes that a and b both do. Terms are alternatives, so it pairs each of a's with each of b's.
func bothSelectors(a, b *corev1.NodeSelector) *corev1.NodeSelector {
	if a == nil {
		return b
	}
	if b == nil {
		return a
	}
	both := &corev1.NodeSelector{}
	for _, x := range a.NodeSelectorTerms {
		for _, y := range b.NodeSelectorTerms {
			// An empty term matches no node, and must not come to match some.
			if len(y.MatchExpressions)+len(y.MatchFields) > 0 {
				y.MatchExpressions = slices.Concat(x.MatchExpressions, y.MatchExpressions)
				y.MatchFields = slices.Concat(x.MatchFields, y.MatchFields)
			}
			both.NodeSelectorTerms = append(both.NodeSelectorTerms, y)
		}
	}
	return both
}

// Strategy lays an update strategy over the workload's own.
func (w *Workload) Strategy(wanted appsv1.DaemonSetUpdateStrategy) {
	wanted = *wanted.DeepCopy()
	rolling := wanted.Type == "" || wanted.Type == appsv1.RollingUpdateDaemonSetStrategyType
	if rolling && wanted.RollingUpdate == nil {
		set, isDaemonSet := w.Object.(*appsv1.DaemonSet)
		if !isDaemonSet || wanted.Type == "" || set.Spec.UpdateStrategy.Type == wanted.Type {
			return
		}
		wanted.RollingUpdate = &appsv1.RollingUpdateDaemonSet{MaxUnavailable: new(intstr.FromInt32(1))}
	}
	if rolling {
		wanted.Type = appsv1.RollingUpdateDaemonSetStrategyType
	}
	switch o := w.Object.(type) {
	case *appsv1.DaemonSet:
		if update := wanted.RollingUpdate; rolling && update.MaxUnavailable == nil {
			// A DaemonSet may use only one of the two.
			if Surges(wanted) {
				update.MaxUnavailable = new(intstr.FromInt32(0))
			} else if own := o.Spec.UpdateStrategy.RollingUpdate; own != nil {
				update.MaxUnavailable = own.MaxUnavailable
			}
		}
		o.Spec.UpdateStrategy = wanted
	case *appsv1.Deployment:
		own := cmp.Or(o.Spec.Strategy.RollingUpdate, &appsv1.RollingUpdateDeployment{})
		o.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.DeploymentStrategyType(wanted.Type)}
		if update := wanted.RollingUpdate; update != nil {
			if update.MaxUnavailable != nil {
				own.MaxUnavailable = update.MaxUnavailable
			}
			if update.MaxSurge != nil {
				own.MaxSurge = update.MaxSurge
			}
			o.Spec.Strategy.RollingUpdate = own
		}
	}
}

// Surges reports whether a strategy starts a node's new pod before its old one is gone.
func Surges(strategy appsv1.DaemonSetUpdateStrategy) bool {
	if strategy.RollingUpdate == nil || strategy.RollingUpdate.MaxSurge == nil {
		return false
	}
	surge, err := intstr.GetScaledValueFromIntOrPercent(strategy.RollingUpdate.MaxSurge, 100, true)
	return err == nil && surge > 0
}
