package components

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/transform"
)

// installer describes the one DaemonSet of a component that npu-setup installs.
func installer(container string, command *release.Program, configure func(build.Input, *build.Draft, *finding.Collector)) []build.Workload {
	return []build.Workload{{
		Container: container, Dialect: build.FlagsOf(command), OnePerNode: true, Configure: configure, FitToCommandLine: fitInstaller,
	}}
}

// fitInstaller adapts a pod whose commandSpec has replaced our command line.
func fitInstaller(in build.Input, line build.CommandLine, draft *build.Draft, found *finding.Collector) {
	line.Expect("host-root", "/host", "the pod has the host's files at /host", found)
	for _, flag := range []string{"once", "dry-run"} {
		line.Expect(flag, "false", "a DaemonSet's pod must keep running", found)
	}
	if !in.Settings.CommandSpec.IsSet() {
		return
	}
	if draft.RunsBaseProgram() {
		// The probe reads the status file, and would never pass without one.
		if !strings.Contains(strings.Join(slices.Concat(draft.Main.Command, draft.Main.Args), " "), "--status-file") {
			draft.Main.ReadinessProbe = nil
		}
		return
	}
	// openFuyao's scripts copy their files to /mnt/opt, and then enter the host's namespaces.
	draft.MountHost(transform.HostPath{Name: "host-opt", Path: "/opt", Type: corev1.HostPathDirectoryOrCreate, At: "/mnt/opt"})
	draft.Pod.HostPID = true
	draft.Main.SecurityContext = &corev1.SecurityContext{Privileged: new(true)}
}

// checkOwnApproval makes sure that an installer reads its approval from an annotation of its own pod.
func checkOwnApproval(installer *build.Built, annotation string, found *finding.Collector) {
	file, known := installer.Line.Value("approval-file")
	if known && !installer.Pod().ShowsAnnotation(file, annotation) {
		found.Put(finding.New(finding.WiredSetting, installer.At(""),
			"the %s pods of pool %q do not take their approval from their own annotation, so upgrades are not node by node",
			installer.Component, installer.Pool.Name).WithFix("Keep the generated --approval-file and its volume."))
	}
}
