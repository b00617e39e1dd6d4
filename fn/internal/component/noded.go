package component

import (
	"path"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
)

var nodeD = component{
	name: node.NodeD, base: "noded", container: "noded",
	section: func(s *policy.Spec) section { return programSection(s.NodeD, s.NodeD.Program) },
	perPool: true,
	program: release.NodeD, health: nodeHealth(11255, 20),
	changes: []change{
		before("7.0.RC1", func(b *build) {
			b.allow("", "nodes", "")
			b.Unmount("driver", "pingmesh")
		}),
		before("7.1.RC1", func(b *build) {
			b.allow("", "configmaps", "get list watch create update")
			b.DropEnv("XDL_IP")
			b.Unmount("dev", "profiling")
		}),
		from("26.0.0", func(b *build) {
			b.allow("", "nodes", "get list patch")
			// Without this DNS policy, ClusterD's name would not resolve.
			b.Pod.HostNetwork, b.Pod.DNSPolicy = true, corev1.DNSClusterFirstWithHostNet
		}),
		from("26.1.0", func(b *build) {
			b.allow("", "pods", "get list watch patch")
			b.allow("apps", "daemonsets", "get")
			b.Main.SecurityContext.ReadOnlyRootFilesystem = new(false)
		}),
	},
	shape: func(b *build) {
		// 6.0.0 does not use it, but a pool's release must change no shared object.
		b.need(clusterSystem)
		b.flagFor("heartbeatInterval", "reportInterval", strconv.Itoa(int(*b.spec.NodeD.HeartbeatInterval)))
		b.flagFor("pollInterval", "monitorPeriod", strconv.Itoa(int(*b.spec.NodeD.PollInterval)))
		if b.spec.NodeD.ContainerSnapshot.On() {
			allowSnapshots(b)
		}
	},
}

// allowSnapshots uses the operator's names for the volumes, which policies override by name.
func allowSnapshots(b *build) {
	const directory, file = corev1.HostPathDirectory, corev1.HostPathFile
	const stockRuntime = "/usr/local/Ascend/Ascend-Docker-Runtime"
	runtime := stockRuntime
	if b.spec.OCIRuntime.IsManaged() {
		runtime = "/var/lib/npu-container-toolkit/runtime"
	}
	b.Pod.HostPID = true
	transform.SetEnv(b.Main, transform.Text("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"))
	b.MountHost([]transform.HostPath{
		{Name: "dev-shm", Path: "/dev/shm", Type: directory},
		{Name: "image-path", Path: "/user/snapshot", Type: directory},
		{Name: "ascend-docker-runtime", Path: runtime, At: stockRuntime, Type: directory},
		{Name: "runtime-log", Path: "/var/log/ascend-docker-runtime", Type: corev1.HostPathDirectoryOrCreate},
		{Name: "containerd", Path: containerdDir, Type: directory, Follow: true},
		{Name: "containerd-lib", Path: "/var/lib/containerd", Type: directory, ReadOnly: true},
		{Name: "runc", Path: "/usr/local/bin/runc", Type: file},
		{Name: "criu", Path: "/usr/sbin/criu", Type: file},
		{Name: "npu-plugin", Path: "/usr/lib/criu", Type: directory},
		{Name: "cgroup", Path: "/sys/fs/cgroup", Type: directory},
		{Name: "systemd", Path: "/run/systemd", Type: directory},
		{Name: "tmp", Path: "/tmp", Type: directory},
		{Name: "run", Path: "/run", Type: directory},
		{Name: "dcmi", Path: "/usr/local/dcmi", Type: directory},
		{Name: "ascend-driver-include", Path: path.Join(b.spec.Host.DriverPath, "include"), At: "/usr/local/Ascend/driver/include", Type: directory},
		{Name: "var-kubelet", Path: path.Clean(b.spec.Host.KubeletRoot), At: "/var/lib/kubelet", Type: directory},
	}...)
}
