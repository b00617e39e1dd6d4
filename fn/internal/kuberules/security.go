package kuberules

import (
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func privileged(context *corev1.SecurityContext) bool {
	return context != nil && context.Privileged != nil && *context.Privileged
}

func userNamespace(pod *corev1.PodSpec) bool { return pod.HostUsers != nil && !*pod.HostUsers }

func (c *checker) id(id *int64, path *field.Path) { between(c, path, id, 0, math.MaxInt32) }

func (c *checker) linuxOnly(options *corev1.WindowsSecurityContextOptions, path *field.Path) {
	c.ours(func() { c.forbidIf(options != nil, path, "the stack runs on Linux only") })
}

func (c *checker) containerSecurity(context *corev1.SecurityContext, pod *corev1.PodSpec, path *field.Path) {
	if context == nil {
		return
	}
	c.id(context.RunAsUser, path.Child("runAsUser"))
	c.id(context.RunAsGroup, path.Child("runAsGroup"))
	c.profiles(context.SeccompProfile, context.AppArmorProfile, path)
	c.linuxOnly(context.WindowsOptions, path.Child("windowsOptions"))
	oneOfIfSet(c, path.Child("procMount"), context.ProcMount, corev1.DefaultProcMount, corev1.UnmaskedProcMount)
	c.forbidIf(context.ProcMount != nil && *context.ProcMount == corev1.UnmaskedProcMount && !userNamespace(pod),
		path.Child("procMount"), "Unmasked needs hostUsers: false")
	if context.AllowPrivilegeEscalation != nil && !*context.AllowPrivilegeEscalation {
		admin := context.Capabilities != nil && slices.Contains(context.Capabilities.Add, "CAP_SYS_ADMIN")
		c.forbidIf(privileged(context) || admin, path.Child("allowPrivilegeEscalation"),
			"cannot be false in a container that is privileged or adds CAP_SYS_ADMIN")
	}
}

func (c *checker) podSecurity(pod *corev1.PodSpec, path *field.Path) {
	sharesHost := pod.HostNetwork || pod.HostPID || pod.HostIPC
	c.forbidIf(userNamespace(pod) && sharesHost, path.Child("hostUsers"),
		"cannot be false with hostNetwork, hostPID or hostIPC")
	c.forbidIf(userNamespace(pod) && slices.ContainsFunc(slices.Concat(pod.InitContainers, pod.Containers),
		func(container corev1.Container) bool { return len(container.VolumeDevices) > 0 }),
		path.Child("hostUsers"), "cannot be false with volumeDevices")
	c.forbidIf(pod.HostPID && pod.ShareProcessNamespace != nil && *pod.ShareProcessNamespace,
		path.Child("shareProcessNamespace"), "cannot be true with hostPID")
	context, at := pod.SecurityContext, path.Child("securityContext")
	if context == nil {
		return
	}
	c.id(context.RunAsUser, at.Child("runAsUser"))
	c.id(context.RunAsGroup, at.Child("runAsGroup"))
	c.id(context.FSGroup, at.Child("fsGroup"))
	for i, group := range context.SupplementalGroups {
		c.id(&group, at.Child("supplementalGroups").Index(i))
	}
	c.profiles(context.SeccompProfile, context.AppArmorProfile, at)
	c.linuxOnly(context.WindowsOptions, at.Child("windowsOptions"))
	oneOfIfSet(c, at.Child("fsGroupChangePolicy"), context.FSGroupChangePolicy, "OnRootMismatch", "Always")
	oneOfIfSet(c, at.Child("supplementalGroupsPolicy"), context.SupplementalGroupsPolicy, "Merge", "Strict")
	oneOfIfSet(c, at.Child("seLinuxChangePolicy"), context.SELinuxChangePolicy, "Recursive")
	names := seen{}
	for i, sysctl := range context.Sysctls {
		name := at.Child("sysctls").Index(i).Child("name")
		c.required(name, sysctl.Name, maxLength(253), sysctlName)
		names.once(c, name, sysctl.Name)
		dotted := strings.ReplaceAll(sysctl.Name, "/", ".")
		c.forbidIf(pod.HostNetwork && strings.HasPrefix(dotted, "net."), name, "cannot be set on the host's network")
		c.forbidIf(pod.HostIPC && hasAnyPrefix(dotted, "kernel.shm", "kernel.msg", "kernel.sem", "fs.mqueue."), name,
			"cannot be set with hostIPC")
	}
}

func hasAnyPrefix(value string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(value, prefix) })
}

func sysctlName(name string) []string {
	for part := range strings.SplitSeq(strings.ReplaceAll(name, "/", "."), ".") {
		if part == "" || strings.Trim(part, "-_") != part || strings.Trim(part, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return []string{"must be lower-case words joined by '.' or '/', such as net.core.somaxconn"}
		}
	}
	return nil
}

func (c *checker) profiles(seccomp *corev1.SeccompProfile, appArmor *corev1.AppArmorProfile, path *field.Path) {
	if seccomp != nil {
		c.profile(string(seccomp.Type), seccomp.LocalhostProfile, path.Child("seccompProfile"), relative)
	}
	if appArmor != nil {
		c.profile(string(appArmor.Type), appArmor.LocalhostProfile, path.Child("appArmorProfile"), trimmed, maxLength(4095))
	}
}

func (c *checker) profile(kind string, local *string, path *field.Path, formats ...format) {
	oneOf(c, path.Child("type"), kind, "RuntimeDefault", "Unconfined", "Localhost")
	at := path.Child("localhostProfile")
	c.requireIf(kind == "Localhost" && local == nil, at, "")
	c.forbidIf(kind != "Localhost" && local != nil, at, "needs the type Localhost")
	if kind == "Localhost" && local != nil {
		c.required(at, *local, formats...)
	}
}
