// Package poddefaults knows what the API server fills in when it stores a pod template.
package poddefaults

import (
	"cmp"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	kustomizeutil "sigs.k8s.io/kustomize/api/pkg/util"

	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Fill gives each absent field its default, as the API server does.
func Fill(pod *corev1.PodSpec) { visitPod(fill, pod) }

// Strip empties each field that holds its default. It leaves pull policies, whose default depends on the image.
func Strip(pod *corev1.PodSpec) { visitPod(strip, pod) }

type action int

const (
	fill action = iota
	strip
)

func value[T comparable](do action, field *T, byDefault T) {
	var absent T
	switch {
	case do == fill && *field == absent:
		*field = byDefault
	case do == strip && *field == byDefault:
		*field = absent
	}
}

func pointer[T any](do action, field **T, byDefault T) {
	switch {
	case do == fill && *field == nil:
		*field = &byDefault
	case do == strip && reflect.DeepEqual(*field, &byDefault):
		*field = nil
	}
}

func visitPod(do action, pod *corev1.PodSpec) {
	value(do, &pod.DNSPolicy, corev1.DNSClusterFirst)
	value(do, &pod.RestartPolicy, corev1.RestartPolicyAlways)
	value(do, &pod.SchedulerName, corev1.DefaultSchedulerName)
	pod.ServiceAccountName, pod.DeprecatedServiceAccount = cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount), ""
	pointer(do, &pod.SecurityContext, corev1.PodSecurityContext{})
	pointer(do, &pod.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	for _, container := range kinds.Containers(pod) {
		visitContainer(do, container)
	}
	for i := range pod.Volumes {
		visitVolume(do, &pod.Volumes[i].VolumeSource)
	}
}

func visitContainer(do action, c *corev1.Container) {
	if do == fill {
		c.ImagePullPolicy = PullPolicy(c)
	}
	value(do, &c.TerminationMessagePath, corev1.TerminationMessagePathDefault)
	value(do, &c.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	for i := range c.Ports {
		value(do, &c.Ports[i].Protocol, corev1.ProtocolTCP)
	}
	for _, variable := range c.Env {
		if variable.ValueFrom != nil {
			visitFieldRef(do, variable.ValueFrom.FieldRef)
		}
	}
	for _, list := range []corev1.ResourceList{c.Resources.Limits, c.Resources.Requests} {
		for name, amount := range list {
			amount.RoundUp(resource.Milli)
			list[name] = amount
		}
	}
	for _, probe := range []*corev1.Probe{c.LivenessProbe, c.ReadinessProbe, c.StartupProbe} {
		if probe == nil {
			continue
		}
		value(do, &probe.TimeoutSeconds, 1)
		value(do, &probe.PeriodSeconds, 10)
		value(do, &probe.SuccessThreshold, 1)
		value(do, &probe.FailureThreshold, 3)
		visitHTTP(do, probe.HTTPGet)
		if probe.GRPC != nil {
			pointer(do, &probe.GRPC.Service, "")
		}
	}
	if c.Lifecycle != nil {
		for _, hook := range []*corev1.LifecycleHandler{c.Lifecycle.PostStart, c.Lifecycle.PreStop} {
			if hook != nil {
				visitHTTP(do, hook.HTTPGet)
			}
		}
	}
}

// PullPolicy returns a container's pull policy: its own, or the default for its image.
func PullPolicy(c *corev1.Container) corev1.PullPolicy {
	_, tag, digest := kustomizeutil.SplitImageName(c.Image)
	unversioned := tag == "" && digest == ""
	if tag == "latest" || unversioned {
		return cmp.Or(c.ImagePullPolicy, corev1.PullAlways)
	}
	return cmp.Or(c.ImagePullPolicy, corev1.PullIfNotPresent)
}

func visitHTTP(do action, get *corev1.HTTPGetAction) {
	if get != nil {
		value(do, &get.Path, "/")
		value(do, &get.Scheme, corev1.URISchemeHTTP)
	}
}

func visitFieldRef(do action, ref *corev1.ObjectFieldSelector) {
	if ref != nil {
		value(do, &ref.APIVersion, "v1")
	}
}

func visitVolume(do action, v *corev1.VolumeSource) {
	const fileMode = 0o644
	var files []corev1.DownwardAPIVolumeFile
	switch {
	case *v == corev1.VolumeSource{}:
		v.EmptyDir = &corev1.EmptyDirVolumeSource{}
	case v.HostPath != nil:
		pointer(do, &v.HostPath.Type, corev1.HostPathUnset)
	case v.ConfigMap != nil:
		pointer(do, &v.ConfigMap.DefaultMode, fileMode)
	case v.Secret != nil:
		pointer(do, &v.Secret.DefaultMode, fileMode)
	case v.DownwardAPI != nil:
		pointer(do, &v.DownwardAPI.DefaultMode, fileMode)
		files = v.DownwardAPI.Items
	case v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil:
		pointer(do, &v.Ephemeral.VolumeClaimTemplate.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
	case v.Projected != nil:
		pointer(do, &v.Projected.DefaultMode, fileMode)
		for _, source := range v.Projected.Sources {
			if source.ServiceAccountToken != nil {
				pointer(do, &source.ServiceAccountToken.ExpirationSeconds, 3600)
			}
			if source.DownwardAPI != nil {
				files = append(files, source.DownwardAPI.Items...)
			}
		}
	}
	for _, file := range files {
		visitFieldRef(do, file.FieldRef)
	}
}
