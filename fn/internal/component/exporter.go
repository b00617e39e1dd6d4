package component

import (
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
	cri := e.mount(b.Workload)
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
	if mode := engineOf(b.spec.Host).mode; mode != "" {
		b.wired("containerMode", mode, "by host.runtimeEndpoint the engine is "+mode+", so the metrics would name no pods")
	}
	if port, known := b.portOf("port"); known {
		b.Port("http", port)
	}
	if b.line.Is("ip", "127.0.0.1") || b.line.Is("platform", "Telegraf") {
		b.Main.ReadinessProbe = nil
	}
}
