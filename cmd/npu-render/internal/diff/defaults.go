package diff

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	kustomizeutil "sigs.k8s.io/kustomize/api/pkg/util"

	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// fillDefaults does to a pod template what the API server does before the
// controllers compare it, so that spelling out a default counts as no restart.
func fillDefaults(pod *corev1.PodSpec) {
	pod.DNSPolicy = cmp.Or(pod.DNSPolicy, corev1.DNSClusterFirst)
	pod.RestartPolicy = cmp.Or(pod.RestartPolicy, corev1.RestartPolicyAlways)
	pod.SchedulerName = cmp.Or(pod.SchedulerName, corev1.DefaultSchedulerName)
	pod.ServiceAccountName, pod.DeprecatedServiceAccount = cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount), ""
	fill(&pod.SecurityContext, corev1.PodSecurityContext{})
	fill(&pod.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	for _, container := range kinds.Containers(pod) {
		containerDefaults(container)
	}
	for i := range pod.Volumes {
		volumeDefaults(&pod.Volumes[i].VolumeSource)
	}
}

func fill[T any](field **T, value T) {
	if *field == nil {
		*field = &value
	}
}

func containerDefaults(c *corev1.Container) {
	c.ImagePullPolicy = cmp.Or(c.ImagePullPolicy, pullPolicy(c.Image))
	c.TerminationMessagePath = cmp.Or(c.TerminationMessagePath, corev1.TerminationMessagePathDefault)
	c.TerminationMessagePolicy = cmp.Or(c.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	for i := range c.Ports {
		c.Ports[i].Protocol = cmp.Or(c.Ports[i].Protocol, corev1.ProtocolTCP)
	}
	for _, variable := range c.Env {
		if variable.ValueFrom != nil {
			fieldRefDefaults(variable.ValueFrom.FieldRef)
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
		probe.TimeoutSeconds = cmp.Or(probe.TimeoutSeconds, 1)
		probe.PeriodSeconds = cmp.Or(probe.PeriodSeconds, 10)
		probe.SuccessThreshold = cmp.Or(probe.SuccessThreshold, 1)
		probe.FailureThreshold = cmp.Or(probe.FailureThreshold, 3)
		httpDefaults(probe.HTTPGet)
		if probe.GRPC != nil {
			fill(&probe.GRPC.Service, "")
		}
	}
	if c.Lifecycle != nil {
		for _, hook := range []*corev1.LifecycleHandler{c.Lifecycle.PostStart, c.Lifecycle.PreStop} {
			if hook != nil {
				httpDefaults(hook.HTTPGet)
			}
		}
	}
}

func pullPolicy(image string) corev1.PullPolicy {
	_, tag, digest := kustomizeutil.SplitImageName(image)
	unversioned := tag == "" && digest == ""
	if tag == "latest" || unversioned {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

func httpDefaults(get *corev1.HTTPGetAction) {
	if get != nil {
		get.Path = cmp.Or(get.Path, "/")
		get.Scheme = cmp.Or(get.Scheme, corev1.URISchemeHTTP)
	}
}

func fieldRefDefaults(ref *corev1.ObjectFieldSelector) {
	if ref != nil {
		ref.APIVersion = cmp.Or(ref.APIVersion, "v1")
	}
}

func volumeDefaults(v *corev1.VolumeSource) {
	const fileMode = 0o644
	var files []corev1.DownwardAPIVolumeFile
	switch {
	case *v == corev1.VolumeSource{}:
		v.EmptyDir = &corev1.EmptyDirVolumeSource{}
	case v.HostPath != nil:
		fill(&v.HostPath.Type, corev1.HostPathUnset)
	case v.ConfigMap != nil:
		fill(&v.ConfigMap.DefaultMode, fileMode)
	case v.Secret != nil:
		fill(&v.Secret.DefaultMode, fileMode)
	case v.DownwardAPI != nil:
		fill(&v.DownwardAPI.DefaultMode, fileMode)
		files = v.DownwardAPI.Items
	case v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil:
		fill(&v.Ephemeral.VolumeClaimTemplate.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
	case v.Projected != nil:
		fill(&v.Projected.DefaultMode, fileMode)
		for _, source := range v.Projected.Sources {
			if source.ServiceAccountToken != nil {
				fill(&source.ServiceAccountToken.ExpirationSeconds, 3600)
			}
			if source.DownwardAPI != nil {
				files = append(files, source.DownwardAPI.Items...)
			}
		}
	}
	for _, file := range files {
		fieldRefDefaults(file.FieldRef)
	}
}
