package kuberules

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Tolerations checks a pod's tolerations.
func Tolerations(tolerations []corev1.Toleration, path *field.Path) field.ErrorList {
	return run((*checker).tolerations, tolerations, path)
}

// Taints checks the taints of one node.
func Taints(taints []corev1.Taint, path *field.Path) field.ErrorList {
	return run((*checker).taints, taints, path)
}

// Affinity checks a pod's affinity, which may be nil.
func Affinity(affinity *corev1.Affinity, path *field.Path) field.ErrorList {
	return run((*checker).affinity, affinity, path)
}

// NodeRequirements checks requirements on a node's labels.
func NodeRequirements(requirements []corev1.NodeSelectorRequirement, path *field.Path) field.ErrorList {
	return run((*checker).nodeRequirements, requirements, path)
}

const (
	requiredTerms  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferredTerms = "preferredDuringSchedulingIgnoredDuringExecution"
)

func (c *checker) effect(effect corev1.TaintEffect, path *field.Path) {
	oneOf(c, path, effect, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
}

func (c *checker) tolerations(tolerations []corev1.Toleration, path *field.Path) {
	for i, toleration := range tolerations {
		at := path.Index(i)
		c.optional(at.Child("key"), toleration.Key, content.IsLabelKey)
		oneOf(c, at.Child("operator"), toleration.Operator, "", corev1.TolerationOpEqual, corev1.TolerationOpExists)
		if toleration.Operator == corev1.TolerationOpExists {
			c.forbidIf(toleration.Value != "", at.Child("value"), "must be empty when the operator is Exists")
		} else {
			c.requireIf(toleration.Key == "", at.Child("key"), "only the operator Exists can do without a key")
			c.optional(at.Child("value"), toleration.Value, content.IsLabelValue)
		}
		if toleration.Effect != "" {
			c.effect(toleration.Effect, at.Child("effect"))
		}
		c.forbidIf(toleration.TolerationSeconds != nil && toleration.Effect != corev1.TaintEffectNoExecute,
			at.Child("tolerationSeconds"), "needs the effect NoExecute")
	}
}

func (c *checker) taints(taints []corev1.Taint, path *field.Path) {
	pairs := seen{}
	for i, taint := range taints {
		at := path.Index(i)
		c.required(at.Child("key"), taint.Key, content.IsLabelKey)
		c.optional(at.Child("value"), taint.Value, content.IsLabelValue)
		c.effect(taint.Effect, at.Child("effect"))
		pairs.once(c, at, taint.Key+":"+string(taint.Effect))
	}
}

func (c *checker) nodeRequirements(requirements []corev1.NodeSelectorRequirement, path *field.Path) {
	for i, requirement := range requirements {
		at := path.Index(i)
		values, operator := at.Child("values"), string(requirement.Operator)
		c.required(at.Child("key"), requirement.Key, content.IsLabelKey)
		oneOf(c, at.Child("operator"), operator, "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")
		switch requirement.Operator {
		case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
			c.requireIf(len(requirement.Values) == 0, values, operator+" needs at least one value")
		case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
			c.forbidIf(len(requirement.Values) > 0, values, operator+" takes no values")
		case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
			// The server stores any word here, but no node then ever matches.
			if len(requirement.Values) != 1 {
				invalid(c, values, requirement.Values, operator+" takes exactly one value")
			} else if _, err := strconv.ParseInt(requirement.Values[0], 10, 64); err != nil {
				c.ours(func() { invalid(c, values.Index(0), requirement.Values[0], operator+" takes a whole number") })
			}
		}
		for j, value := range requirement.Values {
			c.optional(values.Index(j), value, content.IsLabelValue)
		}
	}
}

func (c *checker) affinity(affinity *corev1.Affinity, path *field.Path) {
	if affinity == nil {
		return
	}
	if a := affinity.NodeAffinity; a != nil {
		c.nodeAffinity(a, path.Child("nodeAffinity"))
	}
	if a := affinity.PodAffinity; a != nil {
		c.podAffinity(a, path.Child("podAffinity"))
	}
	if a := affinity.PodAntiAffinity; a != nil {
		c.podAffinity((*corev1.PodAffinity)(a), path.Child("podAntiAffinity"))
	}
}

func (c *checker) nodeAffinity(affinity *corev1.NodeAffinity, path *field.Path) {
	if required := affinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		at := path.Child(requiredTerms, "nodeSelectorTerms")
		c.requireIf(len(required.NodeSelectorTerms) == 0, at, "needs at least one term")
		for i, term := range required.NodeSelectorTerms {
			c.nodeTerm(term, at.Index(i))
		}
	}
	for i, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		at := path.Child(preferredTerms).Index(i)
		between(c, at.Child("weight"), &term.Weight, 1, 100)
		c.nodeTerm(term.Preference, at.Child("preference"))
	}
}

func (c *checker) nodeTerm(term corev1.NodeSelectorTerm, path *field.Path) {
	c.nodeRequirements(term.MatchExpressions, path.Child("matchExpressions"))
	for i, requirement := range term.MatchFields {
		at := path.Child("matchFields").Index(i)
		oneOf(c, at.Child("key"), requirement.Key, metav1.ObjectNameField)
		oneOf(c, at.Child("operator"), requirement.Operator, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn)
		if len(requirement.Values) != 1 {
			invalid(c, at.Child("values"), requirement.Values, "must hold exactly one node name")
			continue
		}
		c.required(at.Child("values").Index(0), requirement.Values[0], validation.IsDNS1123Subdomain)
	}
}

func (c *checker) podAffinity(affinity *corev1.PodAffinity, path *field.Path) {
	for i, term := range affinity.RequiredDuringSchedulingIgnoredDuringExecution {
		c.podTerm(term, path.Child(requiredTerms).Index(i))
	}
	for i, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		at := path.Child(preferredTerms).Index(i)
		between(c, at.Child("weight"), &term.Weight, 1, 100)
		c.podTerm(term.PodAffinityTerm, at.Child("podAffinityTerm"))
	}
}

func (c *checker) podTerm(term corev1.PodAffinityTerm, path *field.Path) {
	c.selector(term.LabelSelector, path.Child("labelSelector"))
	c.selector(term.NamespaceSelector, path.Child("namespaceSelector"))
	for i, namespace := range term.Namespaces {
		c.required(path.Child("namespaces").Index(i), namespace, validation.IsDNS1123Label)
	}
	c.required(path.Child("topologyKey"), term.TopologyKey, content.IsLabelKey)
	c.labelKeys(term.MatchLabelKeys, term.LabelSelector, path.Child("matchLabelKeys"))
	c.labelKeys(term.MismatchLabelKeys, term.LabelSelector, path.Child("mismatchLabelKeys"))
	for i, key := range term.MatchLabelKeys {
		c.forbidIf(slices.Contains(term.MismatchLabelKeys, key), path.Child("matchLabelKeys").Index(i), "is also in mismatchLabelKeys")
	}
}

// labelKeys checks keys that the server adds to a selector when it makes a pod.
func (c *checker) labelKeys(keys []string, selector *metav1.LabelSelector, path *field.Path) {
	if selector == nil {
		c.forbidIf(len(keys) > 0, path, "needs a labelSelector")
		return
	}
	used := seen{}
	for key := range selector.MatchLabels {
		used[key] = true
	}
	for _, requirement := range selector.MatchExpressions {
		used[requirement.Key] = true
	}
	for i, key := range keys {
		c.required(path.Index(i), key, content.IsLabelKey)
		c.forbidIf(used[key], path.Index(i), "is already in this list or in labelSelector")
		used[key] = true
	}
}

func (c *checker) topologySpread(constraints []corev1.TopologySpreadConstraint, path *field.Path) {
	pairs := seen{}
	for i, spread := range constraints {
		at := path.Index(i)
		atLeast(c, at.Child("maxSkew"), &spread.MaxSkew, 1)
		c.required(at.Child("topologyKey"), spread.TopologyKey)
		oneOf(c, at.Child("whenUnsatisfiable"), spread.WhenUnsatisfiable, corev1.DoNotSchedule, corev1.ScheduleAnyway)
		pairs.once(c, at, spread.TopologyKey+":"+string(spread.WhenUnsatisfiable))
		atLeast(c, at.Child("minDomains"), spread.MinDomains, 1)
		c.forbidIf(spread.MinDomains != nil && spread.WhenUnsatisfiable != corev1.DoNotSchedule,
			at.Child("minDomains"), "needs whenUnsatisfiable: DoNotSchedule")
		oneOfIfSet(c, at.Child("nodeAffinityPolicy"), spread.NodeAffinityPolicy, "Honor", "Ignore")
		oneOfIfSet(c, at.Child("nodeTaintsPolicy"), spread.NodeTaintsPolicy, "Honor", "Ignore")
		c.selector(spread.LabelSelector, at.Child("labelSelector"))
		c.labelKeys(spread.MatchLabelKeys, spread.LabelSelector, at.Child("matchLabelKeys"))
	}
}
