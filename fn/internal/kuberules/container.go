package kuberules

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (c *checker) containers(pod *corev1.PodSpec, path *field.Path) {
	c.requireIf(len(pod.Containers) == 0, path.Child("containers"), "")
	c.forbidIf(len(pod.EphemeralContainers) > 0, path.Child("ephemeralContainers"), "cannot be part of a pod template")
	names, hostPorts := seen{}, seen{}
	for i := range pod.Containers {
		container, at := &pod.Containers[i], path.Child("containers").Index(i)
		names.once(c, at.Child("name"), container.Name)
		c.container(container, pod, at)
		c.ports(container.Ports, pod.HostNetwork, hostPorts, at.Child("ports"))
		c.restartPolicy(container.RestartPolicy, at.Child("restartPolicy"))
	}
	for i := range pod.InitContainers {
		container, at := &pod.InitContainers[i], path.Child("initContainers").Index(i)
		names.once(c, at.Child("name"), container.Name)
		c.container(container, pod, at)
		// Init containers run one at a time, so they may share a host port.
		c.ports(container.Ports, pod.HostNetwork, seen{}, at.Child("ports"))
		c.restartPolicy(container.RestartPolicy, at.Child("restartPolicy"))
		if !sidecar(container) {
			const why = "an init container takes this only with restartPolicy: Always"
			c.forbidIf(container.Lifecycle != nil, at.Child("lifecycle"), why)
			c.forbidIf(container.LivenessProbe != nil, at.Child("livenessProbe"), why)
			c.forbidIf(container.ReadinessProbe != nil, at.Child("readinessProbe"), why)
			c.forbidIf(container.StartupProbe != nil, at.Child("startupProbe"), why)
			c.forbidIf(len(container.ResizePolicy) > 0, at.Child("resizePolicy"), why)
		}
	}
}

func sidecar(container *corev1.Container) bool {
	return container.RestartPolicy != nil && *container.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

func (c *checker) restartPolicy(policy *corev1.ContainerRestartPolicy, path *field.Path) {
	oneOfIfSet(c, path, policy,
		corev1.ContainerRestartPolicyAlways, corev1.ContainerRestartPolicyOnFailure, corev1.ContainerRestartPolicyNever)
}

func (c *checker) container(container *corev1.Container, pod *corev1.PodSpec, path *field.Path) {
	c.required(path.Child("name"), container.Name, validation.IsDNS1123Label)
	c.required(path.Child("image"), container.Image, trimmed)
	oneOf(c, path.Child("imagePullPolicy"), container.ImagePullPolicy, "", corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)
	oneOf(c, path.Child("terminationMessagePolicy"), container.TerminationMessagePolicy, "", "File", "FallbackToLogsOnError")
	c.env(container.Env, path.Child("env"))
	c.envFrom(container.EnvFrom, path.Child("envFrom"))

	c.resources(container.Resources, path.Child("resources"))
	c.requestsAgainstLimits(container.Resources, path.Child("resources"))
	for i, claim := range container.Resources.Claims {
		if !slices.ContainsFunc(pod.ResourceClaims, func(own corev1.PodResourceClaim) bool { return own.Name == claim.Name }) {
			invalid(c, path.Child("resources", "claims").Index(i).Child("name"), claim.Name, "names none of the pod's resourceClaims")
		}
	}
	resized := seen{}
	for i, resize := range container.ResizePolicy {
		at := path.Child("resizePolicy").Index(i)
		oneOf(c, at.Child("resourceName"), resize.ResourceName, corev1.ResourceCPU, corev1.ResourceMemory)
		resized.once(c, at.Child("resourceName"), string(resize.ResourceName))
		oneOf(c, at.Child("restartPolicy"), resize.RestartPolicy, corev1.NotRequired, corev1.RestartContainer)
	}

	c.mounts(container.VolumeMounts, path.Child("volumeMounts"))
	c.volumeUse(container, pod, path)
	c.livenessProbe(container.LivenessProbe, path.Child("livenessProbe"))
	c.readinessProbe(container.ReadinessProbe, path.Child("readinessProbe"))
	c.livenessProbe(container.StartupProbe, path.Child("startupProbe"))
	if hooks := container.Lifecycle; hooks != nil {
		c.hook(hooks.PostStart, pod, path.Child("lifecycle", "postStart"))
		c.hook(hooks.PreStop, pod, path.Child("lifecycle", "preStop"))
	}
	c.containerSecurity(container.SecurityContext, pod, path.Child("securityContext"))
}

func (c *checker) volumeUse(container *corev1.Container, pod *corev1.PodSpec, path *field.Path) {
	volumes := make(map[string]*corev1.Volume, len(pod.Volumes))
	for i := range pod.Volumes {
		volumes[pod.Volumes[i].Name] = &pod.Volumes[i]
	}
	names, paths := seen{}, seen{}
	for i, mount := range container.VolumeMounts {
		at := path.Child("volumeMounts").Index(i)
		names[mount.Name], paths[mount.MountPath] = true, true
		if mount.Name != "" && volumes[mount.Name] == nil {
			c.add(field.NotFound(at.Child("name"), mount.Name))
		}
		bidirectional := mount.MountPropagation != nil && *mount.MountPropagation == corev1.MountPropagationBidirectional
		c.forbidIf(bidirectional && !privileged(container.SecurityContext), at.Child("mountPropagation"),
			"Bidirectional needs a privileged container")
	}
	for i, device := range container.VolumeDevices {
		at := path.Child("volumeDevices").Index(i)
		volume := volumes[device.Name]
		ofAnotherKind := volume != nil && volume.PersistentVolumeClaim == nil && volume.Ephemeral == nil
		if volume == nil || ofAnotherKind {
			invalid(c, at.Child("name"), device.Name, "must name a persistentVolumeClaim or ephemeral volume")
		}
		names.once(c, at.Child("name"), device.Name)
		c.required(at.Child("devicePath"), device.DevicePath, noBackstep)
		paths.once(c, at.Child("devicePath"), device.DevicePath)
	}
}

func (c *checker) ports(ports []corev1.ContainerPort, hostNetwork bool, hostPorts seen, path *field.Path) {
	// Server-side apply keys this list by number and protocol.
	names, numbers := seen{}, seen{}
	for i, port := range ports {
		at := path.Index(i)
		c.optional(at.Child("name"), port.Name, validation.IsValidPortName)
		names.once(c, at.Child("name"), port.Name)
		between(c, at.Child("containerPort"), &port.ContainerPort, 1, 65535)
		between(c, at.Child("hostPort"), &port.HostPort, 0, 65535)
		if port.Protocol == "" {
			port.Protocol = corev1.ProtocolTCP
		}
		c.protocol(port.Protocol, at.Child("protocol"))
		numbers.once(c, at.Child("containerPort"), fmt.Sprintf("%d/%s", port.ContainerPort, port.Protocol))
		if hostNetwork {
			c.forbidIf(port.HostPort != 0 && port.HostPort != port.ContainerPort, at.Child("hostPort"),
				"must equal containerPort on the host's network")
			port.HostPort = port.ContainerPort
		}
		if port.HostPort != 0 {
			hostPorts.once(c, at.Child("hostPort"), fmt.Sprintf("%s:%d/%s", port.HostIP, port.HostPort, port.Protocol))
		}
	}
}
