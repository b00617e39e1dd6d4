package kuberules

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Env checks a container's environment variables.
func Env(env []corev1.EnvVar, path *field.Path) field.ErrorList {
	return run((*checker).env, env, path)
}

func (c *checker) env(env []corev1.EnvVar, path *field.Path) {
	// A plain create takes a name twice, but server-side apply does not.
	names := seen{}
	for i, variable := range env {
		at := path.Index(i)
		c.requireIf(variable.Name == "", at.Child("name"), "")
		c.envName(at.Child("name"), variable.Name)
		names.once(c, at.Child("name"), variable.Name)
		if variable.ValueFrom != nil {
			c.forbidIf(variable.Value != "", at.Child("valueFrom"), "cannot be set together with value")
			c.envSource(variable.ValueFrom, at.Child("valueFrom"))
		}
	}
}

func (c *checker) envSource(from *corev1.EnvVarSource, path *field.Path) {
	c.exactlyOne(path, "fieldRef, resourceFieldRef, configMapKeyRef and secretKeyRef",
		from.FieldRef != nil, from.ResourceFieldRef != nil, from.ConfigMapKeyRef != nil, from.SecretKeyRef != nil)
	if from.FieldRef != nil {
		c.fieldRef(from.FieldRef, path.Child("fieldRef"), "metadata.name", "metadata.namespace", "metadata.uid",
			"spec.nodeName", "spec.serviceAccountName", "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs")
	}
	if from.ResourceFieldRef != nil {
		c.resourceRef(from.ResourceFieldRef, path.Child("resourceFieldRef"))
	}
	if ref := from.ConfigMapKeyRef; ref != nil {
		c.keyRef(ref.Name, ref.Key, path.Child("configMapKeyRef"))
	}
	if ref := from.SecretKeyRef; ref != nil {
		c.keyRef(ref.Name, ref.Key, path.Child("secretKeyRef"))
	}
}

func (c *checker) keyRef(name, key string, path *field.Path) {
	c.required(path.Child("name"), name, validation.IsDNS1123Subdomain)
	c.required(path.Child("key"), key, validation.IsConfigMapKey)
}

// fieldRef allows one label, one annotation, or one of the whole fields given.
func (c *checker) fieldRef(ref *corev1.ObjectFieldSelector, path *field.Path, whole ...string) {
	oneOf(c, path.Child("apiVersion"), ref.APIVersion, "", "v1")
	at := path.Child("fieldPath")
	rest, closed := strings.CutSuffix(ref.FieldPath, "']")
	name, key, opened := strings.Cut(rest, "['")
	switch {
	case opened && closed && name == "metadata.labels":
		invalid(c, at, key, content.IsLabelKey(key)...)
	case opened && closed && name == "metadata.annotations":
		invalid(c, at, key, annotationKey(key)...)
	default:
		oneOf(c, at, ref.FieldPath, whole...)
	}
}

func (c *checker) resourceRef(ref *corev1.ResourceFieldSelector, path *field.Path) {
	side, name, _ := strings.Cut(ref.Resource, ".")
	knownSide := side == "limits" || side == "requests"
	if !knownSide || !hugePages(corev1.ResourceName(name)) {
		oneOf(c, path.Child("resource"), ref.Resource, "limits.cpu", "limits.memory", "limits.ephemeral-storage",
			"requests.cpu", "requests.memory", "requests.ephemeral-storage")
	}
	switch {
	case ref.Divisor.IsZero():
	case name == string(corev1.ResourceCPU):
		oneOf(c, path.Child("divisor"), ref.Divisor.String(), "1m", "1")
	default:
		oneOf(c, path.Child("divisor"), ref.Divisor.String(),
			"1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei")
	}
}

func (c *checker) envName(path *field.Path, name string) {
	if len(validation.IsRelaxedEnvVarName(name)) > 0 {
		c.optional(path, name, validation.IsRelaxedEnvVarName)
		return
	}
	c.before(32, func() { c.optional(path, name, validation.IsEnvVarName) })
}

func (c *checker) envFrom(sources []corev1.EnvFromSource, path *field.Path) {
	for i, source := range sources {
		at := path.Index(i)
		c.envName(at.Child("prefix"), source.Prefix)
		c.exactlyOne(at, "configMapRef and secretRef", source.ConfigMapRef != nil, source.SecretRef != nil)
		if source.ConfigMapRef != nil {
			c.required(at.Child("configMapRef", "name"), source.ConfigMapRef.Name, validation.IsDNS1123Subdomain)
		}
		if source.SecretRef != nil {
			c.required(at.Child("secretRef", "name"), source.SecretRef.Name, validation.IsDNS1123Subdomain)
		}
	}
}
