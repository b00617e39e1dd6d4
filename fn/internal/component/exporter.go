package component

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
)

var exporter = component{
	name: node.Exporter, base: "exporter", container: "npu-exporter",
	section: func(s *policy.Spec) section { return programSection(s.Exporter, s.Exporter.Program) },
	perPool: true,
	program: release.Exporter, health: nodeHealth(11256, 20),
	changes: []change{
		before("7.2.RC1", func(b *build) {
			b.MountHost(transform.HostPath{Name: "sys", Path: "/sys", Type: corev1.HostPathDirectory, ReadOnly: true})
		}),
	},
	shape:  shapeExporter,
	follow: followExporter,
}

// defaultSockets is where the exporter looks in each mode if -endpoint does not say.
var defaultSockets = map[string]string{modeContainerd: containerdSocket, modeDocker: "/run/cri-dockerd.sock", modeISula: "/run/isulad.sock"}

func shapeExporter(b *build) {
	if b.spec.Exporter.ServiceMonitor.On() {
		b.include("exporter-servicemonitor")
	}
	e := engineOf(b.spec.Host)
	if e.mode == "" {
		b.Unmount(engineVolume)
		b.found.Put(finding.New(finding.MissingDependency, b.within("host.runtimeEndpoint"), "the exporter cannot talk to CRI-O, so its metrics will name no pods").
			WithFix("Use containerd on these nodes, or silence this warning."))
		return
	}
	e.mount(b.Workload)
	cri := e.inContainer()
	runtime := cri
	if e.mode == modeDocker {
		// Docker's containers are those of the containerd that it runs on.
		runtime = containerdSocket
		b.MountHost(transform.HostPath{Name: "containerd", Path: containerdDir, Type: corev1.HostPathDirectoryOrCreate, ReadOnly: true})
	}
	b.flag("containerMode", e.mode)
	b.flag("containerd", runtime)
	b.flag("endpoint", cri)
}

func followExporter(b *build) {
	if e := engineOf(b.spec.Host); e.mode != "" {
		b.wired("containerMode", e.mode, "by host.runtimeEndpoint the engine is "+e.mode+", so the metrics would name no pods")
		checkExporterSocket(b, e)
	}
	if port, known := b.portOf("port"); known {
		b.Port("http", port)
	}
	if b.line.Is("ip", "127.0.0.1") || b.line.Is("platform", "Telegraf") {
		b.Main.ReadinessProbe = nil
	}
}

// checkExporterSocket warns of a command line that looks for the engine where the
// container has nothing. The exporter only logs that, and goes on.
func checkExporterSocket(b *build, e engine) {
	endpoint, known := b.line.Value("endpoint")
	if !known || !b.line.Is("containerMode", e.mode) {
		return
	}
	socket := socketPath(cmp.Or(endpoint, defaultSockets[e.mode]))
	mountedByUser := slices.ContainsFunc(b.settings.VolumeSpec.VolumeMounts, func(m corev1.VolumeMount) bool { return transform.Within(socket, socketPath(m.MountPath)) })
	if socket != e.inContainer() && !mountedByUser {
		b.found.Put(finding.New(finding.WiredSetting, b.flagAt("endpoint"),
			"the exporter looks for %s, but the container has the engine's socket at %s, so the metrics would name no pods", socket, e.inContainer()).
			WithFix("Name the host's socket in host.runtimeEndpoint, and give -endpoint the path in the container or leave it to be generated."))
	}
}
