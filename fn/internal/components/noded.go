package components

import (
	"path"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
)

var nodeD = build.Row{
	Name: catalog.NodeD, Base: "noded",
	Section: func(s *policy.Spec) build.Section { return build.ProgramSection(s.NodeD, s.NodeD.Program) },
	// 6.0.0 does not use this namespace, but a pool's release must change no shared object.
	Needs: build.Needs{Namespaces: []string{ascend.ClusterSystemNamespace}},
	Workloads: []build.Workload{{
		Container: "noded", Dialect: build.FlagsOf(release.NodeD), Health: nodeHealth(11255, 20), JobVolumes: []string{"profiling"},
		Variants: []build.Variant{
			{MindCluster: release.Before("7.0.RC1"), Edit: func(_ build.Input, d *build.Draft) { d.Unmount("driver", "pingmesh") }},
			{MindCluster: release.Before("7.1.RC1"), Edit: func(_ build.Input, d *build.Draft) {
				d.DropEnv("XDL_IP")
				d.Unmount("dev", "profiling")
			}},
			{MindCluster: release.From("26.0.0"), Edit: func(_ build.Input, d *build.Draft) {
				// Without this DNS policy, ClusterD's name would not resolve.
				d.Pod.HostNetwork, d.Pod.DNSPolicy = true, corev1.DNSClusterFirstWithHostNet
			}},
			{MindCluster: release.From("26.1.0"), Edit: func(_ build.Input, d *build.Draft) {
				d.Main.SecurityContext.ReadOnlyRootFilesystem = new(false)
			}},
		},
		Configure: func(in build.Input, draft *build.Draft, _ *finding.Collector) {
			settings := in.Spec.NodeD
			draft.SetFlagFor("heartbeatInterval", "reportInterval", strconv.Itoa(int(*settings.HeartbeatInterval)))
			draft.SetFlagFor("pollInterval", "monitorPeriod", strconv.Itoa(int(*settings.PollInterval)))
			if settings.ContainerSnapshot.On() {
				allowSnapshots(draft.Workload, in.Spec)
			}
		},
	}},
}

// allowSnapshots uses the operator's names for the volumes, which policies override by name.
func allowSnapshots(w *transform.Workload, spec *policy.Spec) {
	const directory, file = corev1.HostPathDirectory, corev1.HostPathFile
	runtime := ascend.StockRuntimeDir
	if spec.OCIRuntime.IsManaged() {
		runtime = ascend.RuntimeDir
	}
	w.Pod.HostPID = true
	transform.SetEnv(w.Main, transform.Text("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"))
	w.MountHost([]transform.HostPath{
		{Name: "dev-shm", Path: "/dev/shm", Type: directory},
		{Name: "image-path", Path: "/user/snapshot", Type: directory},
		{Name: "ascend-docker-runtime", Path: runtime, At: ascend.StockRuntimeDir, Type: directory},
		{Name: "runtime-log", Path: ascend.RuntimeLogDir, Type: corev1.HostPathDirectoryOrCreate},
		{Name: "containerd", Path: containerdDir, Type: directory, SeesLaterMounts: true},
		{Name: "containerd-lib", Path: "/var/lib/containerd", Type: directory, ReadOnly: true},
		{Name: "runc", Path: "/usr/local/bin/runc", Type: file},
		{Name: "criu", Path: "/usr/sbin/criu", Type: file},
		{Name: "npu-plugin", Path: "/usr/lib/criu", Type: directory},
		{Name: "cgroup", Path: "/sys/fs/cgroup", Type: directory},
		{Name: "systemd", Path: "/run/systemd", Type: directory},
		{Name: "tmp", Path: "/tmp", Type: directory},
		{Name: "run", Path: "/run", Type: directory},
		{Name: "dcmi", Path: ascend.DCMIDir, Type: directory},
		{Name: "ascend-driver-include", Path: path.Join(spec.Host.DriverPath, "include"), At: ascend.DriverDir + "/include", Type: directory},
		{Name: "var-kubelet", Path: path.Clean(spec.Host.KubeletRoot), At: "/var/lib/kubelet", Type: directory},
	}...)
}
