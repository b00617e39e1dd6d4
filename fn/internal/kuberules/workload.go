package kuberules

import (
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// DaemonSet checks a whole DaemonSet. Paths start at the object's root.
func DaemonSet(set *appsv1.DaemonSet) field.ErrorList {
	var c checker
	spec := field.NewPath("spec")
	c.workload(&set.ObjectMeta, set.Spec.Selector, &set.Spec.Template)
	atLeast(&c, spec.Child("minReadySeconds"), &set.Spec.MinReadySeconds, 0)
	atLeast(&c, spec.Child("revisionHistoryLimit"), set.Spec.RevisionHistoryLimit, 0)
	_, numbered := set.Annotations[appsv1.DeprecatedTemplateGeneration]
	c.forbidIf(numbered, field.NewPath("metadata", "annotations").Key(appsv1.DeprecatedTemplateGeneration), "is set by the server")
	c.daemonSetStrategy(set.Spec.UpdateStrategy, spec.Child("updateStrategy"))
	return c.errs
}

// Deployment checks a whole Deployment. Paths start at the object's root.
func Deployment(deployment *appsv1.Deployment) field.ErrorList {
	var c checker
	spec := field.NewPath("spec")
	c.workload(&deployment.ObjectMeta, deployment.Spec.Selector, &deployment.Spec.Template)
	atLeast(&c, spec.Child("replicas"), deployment.Spec.Replicas, 0)
	atLeast(&c, spec.Child("minReadySeconds"), &deployment.Spec.MinReadySeconds, 0)
	atLeast(&c, spec.Child("revisionHistoryLimit"), deployment.Spec.RevisionHistoryLimit, 0)
	deadline := int32(600)
	if deployment.Spec.ProgressDeadlineSeconds != nil {
		deadline = *deployment.Spec.ProgressDeadlineSeconds
	}
	if deadline <= deployment.Spec.MinReadySeconds {
		invalid(&c, spec.Child("progressDeadlineSeconds"), deadline, "must be above minReadySeconds")
	}
	c.deploymentStrategy(deployment.Spec.Strategy, spec.Child("strategy"))
	return c.errs
}

func (c *checker) workload(meta *metav1.ObjectMeta, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) {
	c.metadata(meta, apivalidation.NameIsDNSSubdomain, true)
	at, pods := field.NewPath("spec", "selector"), field.NewPath("spec", "template")
	c.selector(selector, at)
	if selector == nil || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		c.add(field.Required(at, "must select on at least one label"))
	} else if parsed, err := metav1.LabelSelectorAsSelector(selector); err == nil && !parsed.Matches(labels.Set(template.Labels)) {
		invalid(c, pods.Child("metadata", "labels"), labels.Set(template.Labels).String(), "must match the selector "+parsed.String())
	}
	c.template(template, pods)
}

func (c *checker) daemonSetStrategy(strategy appsv1.DaemonSetUpdateStrategy, path *field.Path) {
	oneOf(c, path.Child("type"), strategy.Type, "", appsv1.RollingUpdateDaemonSetStrategyType, appsv1.OnDeleteDaemonSetStrategyType)
	if strategy.RollingUpdate == nil || strategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
		return
	}
	at := path.Child("rollingUpdate")
	unavailable := c.share(strategy.RollingUpdate.MaxUnavailable, 1, true, at.Child("maxUnavailable"))
	surge := c.share(strategy.RollingUpdate.MaxSurge, 0, true, at.Child("maxSurge"))
	c.forbidIf(unavailable == 0 && surge == 0, at.Child("maxUnavailable"), "cannot be 0 while maxSurge is 0")
	c.forbidIf(unavailable > 0 && surge > 0, at.Child("maxSurge"), "needs maxUnavailable: 0")
}

func (c *checker) deploymentStrategy(strategy appsv1.DeploymentStrategy, path *field.Path) {
	oneOf(c, path.Child("type"), strategy.Type, "", appsv1.RollingUpdateDeploymentStrategyType, appsv1.RecreateDeploymentStrategyType)
	if strategy.RollingUpdate == nil {
		return
	}
	at := path.Child("rollingUpdate")
	c.forbidIf(strategy.Type == appsv1.RecreateDeploymentStrategyType, at, "cannot be set with the type Recreate")
	unavailable := c.share(strategy.RollingUpdate.MaxUnavailable, 25, true, at.Child("maxUnavailable"))
	surge := c.share(strategy.RollingUpdate.MaxSurge, 25, false, at.Child("maxSurge"))
	c.forbidIf(unavailable == 0 && surge == 0, at.Child("maxUnavailable"), "cannot be 0 while maxSurge is 0")
}

// share checks a number or percentage of pods and returns its figure: unset
// for nil, and a negative one if it cannot be read. A capped one ends at 100%.
func (c *checker) share(value *intstr.IntOrString, unset int, capped bool, path *field.Path) int {
	if value == nil {
		return unset
	}
	if value.Type == intstr.Int {
		atLeast(c, path, &value.IntVal, 0)
		return int(value.IntVal)
	}
	percent, err := strconv.Atoi(strings.TrimSuffix(value.StrVal, "%"))
	if err != nil || len(validation.IsValidPercent(value.StrVal)) > 0 {
		invalid(c, path, value.StrVal, "must be a number without quotes, or a percentage such as 25%")
		return -1
	}
	if capped && percent > 100 {
		invalid(c, path, value.StrVal, "must not be above 100%")
	}
	return percent
}
