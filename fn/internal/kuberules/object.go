package kuberules

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Object checks a whole object of any kind that is rendered. Of a CRD, a custom
// resource or an admission policy it checks only the metadata.
func Object(object metav1.Object) field.ErrorList {
	var c checker
	name, namespaced := apivalidation.NameIsDNSSubdomain, true
	switch o := object.(type) {
	case *appsv1.DaemonSet:
		return DaemonSet(o)
	case *appsv1.Deployment:
		return Deployment(o)
	case *corev1.Namespace:
		name, namespaced = apivalidation.NameIsDNSLabel, false
		c.podSecurityLabels(o.Labels, field.NewPath("metadata", "labels"))
	case *corev1.ServiceAccount:
		c.serviceAccount(o)
	case *corev1.ConfigMap:
		c.configMap(o)
	case *corev1.Service:
		name = apivalidation.NameIsDNS1035Label
		c.service(&o.Spec, field.NewPath("spec"))
		c.serviceAnnotations(o, field.NewPath("metadata", "annotations"))
	case *networkingv1.NetworkPolicy:
		c.networkPolicy(&o.Spec, field.NewPath("spec"))
	case *nodev1.RuntimeClass:
		namespaced = false
		c.runtimeClass(o)
	case *rbacv1.Role:
		name = roleName
		c.rules(o.Rules, true)
	case *rbacv1.ClusterRole:
		name, namespaced = roleName, false
		c.rules(o.Rules, false)
		c.aggregation(o.AggregationRule)
	case *rbacv1.RoleBinding:
		name = roleName
		c.binding(o.RoleRef, o.Subjects, true)
	case *rbacv1.ClusterRoleBinding:
		name, namespaced = roleName, false
		c.binding(o.RoleRef, o.Subjects, false)
	default:
		namespaced = object.GetNamespace() != ""
	}
	c.metadata(object, name, namespaced)
	return c.errs
}

func roleName(name string, _ bool) []string { return content.IsPathSegmentName(name) }

func (c *checker) podSecurityLabels(labels map[string]string, path *field.Path) {
	for _, key := range sortedKeys(labels) {
		setting, ok := strings.CutPrefix(key, "pod-security.kubernetes.io/")
		if !ok {
			continue
		}
		mode, versioned := strings.CutSuffix(setting, "-version")
		oneOf(c, path.Key(key), mode, "enforce", "audit", "warn")
		minor, numbered := strings.CutPrefix(labels[key], "v1.")
		if !versioned {
			oneOf(c, path.Key(key), labels[key], "privileged", "baseline", "restricted")
		} else if !numbered || len(content.IsDecimalInteger(minor)) > 0 {
			oneOf(c, path.Key(key), labels[key], "latest", "v1.<minor>")
		}
	}
}

func (c *checker) serviceAccount(account *corev1.ServiceAccount) {
	names := seen{}
	for i, secret := range account.Secrets {
		at := field.NewPath("secrets").Index(i).Child("name")
		c.required(at, secret.Name)
		names.once(c, at, secret.Name)
	}
}

func (c *checker) configMap(configMap *corev1.ConfigMap) {
	const limit = 1 << 20
	data, binary, size := field.NewPath("data"), field.NewPath("binaryData"), 0
	for _, key := range sortedKeys(configMap.Data) {
		invalid(c, data.Key(key), key, validation.IsConfigMapKey(key)...)
		size += len(configMap.Data[key])
	}
	for _, key := range sortedKeys(configMap.BinaryData) {
		invalid(c, binary.Key(key), key, validation.IsConfigMapKey(key)...)
		_, repeated := configMap.Data[key]
		c.forbidIf(repeated, binary.Key(key), "is also in data")
		size += len(configMap.BinaryData[key])
	}
	if size > limit {
		c.add(field.TooLong(data, "", limit))
	}
}

func (c *checker) runtimeClass(class *nodev1.RuntimeClass) {
	c.required(field.NewPath("handler"), class.Handler, validation.IsDNS1123Label)
	if class.Overhead != nil {
		at := field.NewPath("overhead", "podFixed")
		c.resourceList(class.Overhead.PodFixed, at)
		c.requestsAgainstLimits(corev1.ResourceRequirements{Limits: class.Overhead.PodFixed}, at)
	}
	if class.Scheduling != nil {
		at := field.NewPath("scheduling")
		c.labels(class.Scheduling.NodeSelector, at.Child("nodeSelector"))
		c.tolerations(class.Scheduling.Tolerations, at.Child("tolerations"))
		all := seen{}
		for i, t := range class.Scheduling.Tolerations {
			all.once(c, at.Child("tolerations").Index(i), strings.Join([]string{t.Key, string(t.Operator), t.Value, string(t.Effect)}, " "))
		}
	}
}
