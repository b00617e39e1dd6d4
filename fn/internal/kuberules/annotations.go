package kuberules

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The annotations that came before the seccomp and AppArmor fields.
const (
	podSeccomp        = "seccomp.security.alpha.kubernetes.io/pod"
	containerSeccomp  = "container.seccomp.security.alpha.kubernetes.io/"
	containerAppArmor = "container.apparmor.security.beta.kubernetes.io/"
)

// podAnnotations checks the annotations whose values the API server reads.
func (c *checker) podAnnotations(annotations map[string]string, pod *corev1.PodSpec, path *field.Path) {
	for _, key := range sortedKeys(annotations) {
		at, value := path.Key(key), annotations[key]
		switch {
		case key == corev1.MirrorPodAnnotationKey:
			c.add(field.Forbidden(at, "is for the kubelet's static pods"))
		case key == corev1.PodDeletionCost:
			if cost, err := strconv.ParseInt(value, 10, 32); err != nil || strconv.FormatInt(cost, 10) != value {
				invalid(c, at, value, "must be a 32-bit whole number")
			}
		case key == corev1.TolerationsAnnotationKey && value != "":
			var tolerations []corev1.Toleration
			if err := json.Unmarshal([]byte(value), &tolerations); err != nil {
				invalid(c, at, value, "must be a list of tolerations in JSON")
			}
			c.tolerations(tolerations, at)
		case key == podSeccomp:
			c.seccompAnnotation(value, podContext(pod).SeccompProfile, at)
		case strings.HasPrefix(key, containerSeccomp):
			context, _ := containerContext(pod, strings.TrimPrefix(key, containerSeccomp))
			c.seccompAnnotation(value, context.SeccompProfile, at)
		case strings.HasPrefix(key, containerAppArmor):
			c.appArmorAnnotation(value, strings.TrimPrefix(key, containerAppArmor), pod, at)
		}
	}
}

func podContext(pod *corev1.PodSpec) *corev1.PodSecurityContext {
	if pod.SecurityContext == nil {
		return &corev1.PodSecurityContext{}
	}
	return pod.SecurityContext
}

// containerContext never returns nil.
func containerContext(pod *corev1.PodSpec, name string) (context *corev1.SecurityContext, found bool) {
	all := slices.Concat(pod.InitContainers, pod.Containers)
	i := slices.IndexFunc(all, func(container corev1.Container) bool { return container.Name == name })
	if i < 0 || all[i].SecurityContext == nil {
		return &corev1.SecurityContext{}, i >= 0
	}
	return all[i].SecurityContext, true
}

func (c *checker) seccompAnnotation(value string, profile *corev1.SeccompProfile, path *field.Path) {
	if value == "docker/default" {
		value = "runtime/default"
	}
	c.profileAnnotation(value, path, relative)
	if profile != nil {
		c.agrees(value, string(profile.Type), profile.LocalhostProfile, path)
	}
}

func (c *checker) appArmorAnnotation(value, container string, pod *corev1.PodSpec, path *field.Path) {
	context, found := containerContext(pod, container)
	if !found {
		invalid(c, path, container, "names no container of the pod")
	}
	c.profileAnnotation(value, path, trimmed)
	profile := context.AppArmorProfile
	if profile == nil {
		profile = podContext(pod).AppArmorProfile
	}
	if profile != nil {
		c.agrees(value, string(profile.Type), profile.LocalhostProfile, path)
	}
}

func (c *checker) profileAnnotation(value string, path *field.Path, local format) {
	if name, ok := strings.CutPrefix(value, "localhost/"); ok {
		c.required(path, name, local)
		return
	}
	oneOf(c, path, value, "runtime/default", "unconfined", "localhost/<profile>")
}

// agrees compares a profile's annotation with its field.
func (c *checker) agrees(value, kind string, local *string, path *field.Path) {
	want := "runtime/default"
	if kind == "Unconfined" {
		want = "unconfined"
	} else if local != nil {
		want = "localhost/" + *local
	}
	if value != want {
		invalid(c, path, value, "must agree with the securityContext, which says "+want)
	}
}
