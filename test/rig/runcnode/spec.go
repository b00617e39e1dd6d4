package runcnode

import (
	"cmp"
	"slices"
	"strings"

	"github.com/opencontainers/runtime-spec/specs-go"
	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/test/rig/simulation"
)

// Spec describes a container to runc as an engine would. It sets no resource
// limit and no seccomp profile, and the container shares its node's network.
func Spec(c *simulation.Container, imageUser int64) specs.Spec {
	pod := cmp.Or(c.Pod.Spec.SecurityContext, &corev1.PodSecurityContext{})
	own := cmp.Or(c.Spec.SecurityContext, &corev1.SecurityContext{})
	user := specs.User{
		UID: uint32(*cmp.Or(own.RunAsUser, pod.RunAsUser, &imageUser)),
		GID: uint32(*cmp.Or(own.RunAsGroup, pod.RunAsGroup, &imageUser)),
	}
	for _, group := range pod.SupplementalGroups {
		user.AdditionalGids = append(user.AdditionalGids, uint32(group))
	}
	held := capabilities(own)
	spec := specs.Spec{
		Version: "1.0.2",
		Root:    &specs.Root{Path: RootFS(c), Readonly: *cmp.Or(own.ReadOnlyRootFilesystem, new(false))},
		Process: &specs.Process{
			Args: c.Argv, Env: c.Env, Cwd: "/", User: user,
			NoNewPrivileges: !*cmp.Or(own.AllowPrivilegeEscalation, new(true)),
			Capabilities:    &specs.LinuxCapabilities{Bounding: held, Effective: held, Permitted: held},
		},
		Mounts: []specs.Mount{
			{Destination: "/proc", Type: "proc", Source: "proc"},
			{Destination: "/dev", Type: "tmpfs", Source: "tmpfs", Options: []string{"mode=755"}},
		},
		Linux: &specs.Linux{
			CgroupsPath: "/" + c.ID,
			Namespaces:  []specs.LinuxNamespace{{Type: specs.MountNamespace}, {Type: specs.IPCNamespace}, {Type: specs.UTSNamespace}},
			// These are this machine's, so not even a privileged container may write them.
			ReadonlyPaths: []string{"/proc/sys", "/proc/sysrq-trigger"},
		},
	}
	if !c.Pod.Spec.HostPID {
		spec.Linux.Namespaces = append(spec.Linux.Namespaces, specs.LinuxNamespace{Type: specs.PIDNamespace})
	}
	for _, mount := range c.Mounts {
		options := []string{"rbind"}
		if mount.ReadOnly {
			options = append(options, "ro")
		}
		spec.Mounts = append(spec.Mounts, specs.Mount{Destination: mount.Target, Type: "bind", Source: mount.Source, Options: options})
	}
	return spec
}

// capabilities starts from containerd's default set. A privileged container gets
// fewer than on a real node: just enough more to look into other processes.
func capabilities(security *corev1.SecurityContext) (held []string) {
	names := strings.Fields("CHOWN DAC_OVERRIDE FSETID FOWNER MKNOD NET_RAW SETGID SETUID " +
		"SETFCAP SETPCAP NET_BIND_SERVICE SYS_CHROOT KILL AUDIT_WRITE")
	if *cmp.Or(security.Privileged, new(false)) {
		names = append(names, "SYS_PTRACE", "DAC_READ_SEARCH")
	} else if asked := security.Capabilities; asked != nil {
		names = slices.DeleteFunc(names, func(name string) bool {
			return slices.Contains(asked.Drop, "ALL") || slices.Contains(asked.Drop, corev1.Capability(name))
		})
		for _, name := range asked.Add {
			names = append(names, string(name))
		}
	}
	for _, name := range names {
		held = append(held, "CAP_"+name)
	}
	return held
}
