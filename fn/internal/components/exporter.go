package components

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog"
)

var exporter = build.Row{
	Name: catalog.Exporter, Base: "exporter",
	Section: func(s *policy.Spec) build.Section { return build.ProgramSection(s.Exporter, s.Exporter.Program) },
	Workloads: []build.Workload{{
		Container: "npu-exporter", Dialect: build.FlagsOf(release.Exporter), Health: nodeHealth(11256, 20),
		Variants: []build.Variant{
			{MindCluster: release.Before("7.2.RC1"), Edit: func(_ build.Input, d *build.Draft) {
				d.MountHost(transform.HostPath{Name: "sys", Path: "/sys", Type: corev1.HostPathDirectory, ReadOnly: true})
			}},
		},
		Configure:        configureExporter,
		FitToCommandLine: fitExporter,
	}},
	Check: checkScraped,
}

// defaultSockets is where the exporter looks in each mode if -endpoint does not say.
var defaultSockets = map[string]string{modeContainerd: containerdSocket, modeDocker: "/run/cri-dockerd.sock", modeISula: "/run/isulad.sock"}

func configureExporter(in build.Input, draft *build.Draft, found *finding.Collector) {
	includeMonitor(draft, "exporter-servicemonitor", in.Spec.Exporter.ServiceMonitor)
	includeMonitor(draft, "exporter-alerts", in.Spec.Exporter.PrometheusRule)
	includeDashboard(draft, in.Spec.Exporter.Dashboard)
	e := engineOf(in.Spec.Host)
	if e.mode == "" {
		draft.Unmount(engineVolume)
		found.Put(finding.New(finding.MissingDependency, in.AtTop("host.runtimeEndpoint"),
			"the exporter cannot talk to CRI-O, so its metrics will name no pods").
			WithFix("Use containerd on these nodes, or silence this warning."))
		return
	}
	e.mount(draft.Workload)
	cri := e.inContainer()
	runtime := cri
	if e.mode == modeDocker {
		// Docker's containers are those of the containerd that it runs on.
		runtime = containerdSocket
		draft.MountHost(transform.HostPath{Name: "containerd", Path: containerdDir, Type: corev1.HostPathDirectoryOrCreate, ReadOnly: true})
	}
	draft.SetFlag("containerMode", e.mode)
	draft.SetFlag("containerd", runtime)
	draft.SetFlag("endpoint", cri)
}

func fitExporter(in build.Input, line build.CommandLine, draft *build.Draft, found *finding.Collector) {
	if e := engineOf(in.Spec.Host); e.mode != "" {
		line.Expect("containerMode", e.mode, "by host.runtimeEndpoint the engine is "+e.mode+", so the metrics would name no pods", found)
		checkExporterSocket(line, e, in.Settings.VolumeSpec.VolumeMounts, found)
	}
	if port, known := line.Port("port"); known {
		draft.Port("http", port)
	}
	if line.Is("ip", "127.0.0.1") || line.Is("platform", "Telegraf") {
		draft.Main.ReadinessProbe = nil
	}
}

// checkExporterSocket warns of a command line that looks for the engine where the
// container has nothing. The exporter only logs that, and goes on.
func checkExporterSocket(line build.CommandLine, e engine, usersMounts []corev1.VolumeMount, found *finding.Collector) {
	endpoint, known := line.Value("endpoint")
	if !known || !line.Is("containerMode", e.mode) {
		return
	}
	socket := socketPath(cmp.Or(endpoint, defaultSockets[e.mode]))
	mountedByUser := slices.ContainsFunc(usersMounts, func(m corev1.VolumeMount) bool {
		return transform.Within(socket, socketPath(m.MountPath))
	})
	if socket != e.inContainer() && !mountedByUser {
		found.Put(finding.New(finding.WiredSetting, line.At("endpoint"),
			"the exporter looks for %s, but the container has the engine's socket at %s, so the metrics would name no pods",
			socket, e.inContainer()).
			WithFix("Name the host's socket in host.runtimeEndpoint, and give -endpoint the path in the container or leave it to be generated."))
	}
}
