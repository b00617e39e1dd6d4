package settings

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/npu-render/npu-render/fn/node"
)

// bookkeeping holds the prefixes of the labels and annotations that tools keep for themselves.
var bookkeeping = []string{
	"kubectl.kubernetes.io/restartedAt", corev1.LastAppliedConfigAnnotation, "deployment.kubernetes.io/", "deprecated.daemonset.",
	"argocd.argoproj.io/instance", "argocd.argoproj.io/tracking-id", "app.kubernetes.io/instance",
	"kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/substitute", "helm.toolkit.fluxcd.io/", "meta.helm.sh/",
	"config.k8s.io/", "config.kubernetes.io/", "internal.config.kubernetes.io/", "applyset.kubernetes.io/",
	corev1.LabelMetadataName, node.AnnotationConfigHash, node.AnnotationHash,
}

// earlierMarks holds the prefixes of those that say who installed an earlier workload, or that Kubernetes no longer reads.
var earlierMarks = []string{
	"app.kubernetes.io/", "helm.sh/", "checksum/", "openfuyao.com/", "npu.openfuyao.com/",
	"scheduler.alpha.kubernetes.io/", "seccomp.security.alpha.kubernetes.io/",
}

// IsBookkeeping says whether a label or an annotation is some tool's own record, and so no setting.
func IsBookkeeping(key string) bool { return hasAnyPrefix(key, bookkeeping) }

func hasAnyPrefix(key string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// comparedPodFields are the fields of a pod that have a comparison of their own, or that follow from the rendered roles.
var comparedPodFields = []string{
	"containers", "initContainers", "volumes", "imagePullSecrets", "nodeSelector", "tolerations", "affinity", "securityContext",
	"priorityClassName", "terminationGracePeriodSeconds", "serviceAccountName", "automountServiceAccountToken",
}

func comparePod(pair Pair) []Difference {
	isNoSetting := func(d Difference) bool {
		_, selects := pair.Live.Selector.MatchLabels[d.Name]
		isMark := !pair.Live.IsOurs() && hasAnyPrefix(d.Name, earlierMarks)
		isSelectorLabel := selects && d.Kind == PodLabel
		return IsBookkeeping(d.Name) || isMark || isSelectorLabel
	}
	metadata := slices.Concat(
		lostIn(PodLabel, pair, func(s *Side) []setting { return fromMap(s.Template.Labels) }),
		lostIn(PodAnnotation, pair, func(s *Side) []setting { return fromMap(s.Template.Annotations) }),
	)
	fields := lostIn(PodField, pair, func(s *Side) []setting { return otherFields(s.Pod, comparedPodFields...) })
	if pair.replacesSetUp() {
		hostAccess := []string{"hostPID", "hostIPC", "hostNetwork"}
		fields = slices.DeleteFunc(fields, func(d Difference) bool { return slices.Contains(hostAccess, d.Name) })
	}
	return slices.Concat(
		slices.DeleteFunc(metadata, isNoSetting), fields,
		lostIn(PriorityClass, pair, func(s *Side) []setting { return optional("", s.Pod.PriorityClassName) }),
		lostIn(GracePeriod, pair, func(s *Side) []setting { return optional("", s.GracePeriod(pair.Live.IsOurs())) }),
	)
}

// GracePeriod returns the seconds that a pod gets to stop. It is nil for Kubernetes' default, unless that is asked for too.
func (s *Side) GracePeriod(evenDefault bool) *int64 {
	if evenDefault {
		return cmp.Or(s.Pod.TerminationGracePeriodSeconds, new(int64(corev1.DefaultTerminationGracePeriodSeconds)))
	}
	return s.Pod.TerminationGracePeriodSeconds
}

func compareRollout(pair Pair) []Difference {
	differences := lostIn(Replicas, pair, func(s *Side) []setting {
		if deployment, is := s.Object.(*appsv1.Deployment); is {
			return optional("", cmp.Or(deployment.Spec.Replicas, new(int32(1))))
		}
		return nil
	})
	was, chosen := pair.Live.Strategy()
	if now, _ := pair.Rendered.Strategy(); chosen || pair.Live.IsOurs() {
		differences = append(differences, lost(UpdateStrategy, optional("", &was), optional("", &now))...)
	}
	return differences
}

// Strategy returns the update strategy as a policy spells it, and whether that is not just Kubernetes' default.
func (s *Side) Strategy() (strategy appsv1.DaemonSetUpdateStrategy, chosen bool) {
	var given, byDefault appsv1.RollingUpdateDaemonSet
	switch w := s.Object.(type) {
	case *appsv1.DaemonSet:
		strategy.Type, given = w.Spec.UpdateStrategy.Type, *cmp.Or(w.Spec.UpdateStrategy.RollingUpdate, &given)
		byDefault.MaxUnavailable, byDefault.MaxSurge = new(intstr.FromInt32(1)), new(intstr.FromInt32(0))
	case *appsv1.Deployment:
		strategy.Type = appsv1.DaemonSetUpdateStrategyType(w.Spec.Strategy.Type)
		given = appsv1.RollingUpdateDaemonSet(*cmp.Or(w.Spec.Strategy.RollingUpdate, &appsv1.RollingUpdateDeployment{}))
		byDefault.MaxUnavailable, byDefault.MaxSurge = new(intstr.FromString("25%")), new(intstr.FromString("25%"))
	default:
		return strategy, false
	}
	if strategy.Type != "" && strategy.Type != appsv1.RollingUpdateDaemonSetStrategyType {
		return strategy, true
	}
	update := appsv1.RollingUpdateDaemonSet{
		MaxUnavailable: cmp.Or(given.MaxUnavailable, byDefault.MaxUnavailable), MaxSurge: cmp.Or(given.MaxSurge, byDefault.MaxSurge),
	}
	return appsv1.DaemonSetUpdateStrategy{RollingUpdate: &update}, asJSON(update) != asJSON(byDefault)
}
