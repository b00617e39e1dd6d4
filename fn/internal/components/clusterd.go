package components

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
)

var clusterD = build.Row{
	Name: catalog.ClusterD, Base: "clusterd",
	Section:  func(s *policy.Spec) build.Section { return build.ProgramSection(s.ClusterD, s.ClusterD) },
	Needs:    build.Needs{CRDs: []*build.CRDs{&volcanoCRDs}},
	Requires: []build.Requirement{{Component: catalog.DevicePlugin, Otherwise: "it gets no reports on cards"}},
	Workloads: []build.Workload{{
		Container: "clusterd", Dialect: build.FlagsOf(release.ClusterD), Health: controllerHealth(11253),
		Variants: []build.Variant{
			{MindCluster: release.Before("7.0.RC1"), Edit: func(_ build.Input, d *build.Draft) { d.Unmount("customization") }},
			{MindCluster: release.Before("7.1.RC1"), Edit: dropSlowNodeDirectory},
			{MindCluster: release.Before("7.2.RC1"), Include: "clusterd-lease"},
			{MindCluster: release.From("7.0.RC1"), Needs: build.Needs{Namespaces: []string{ascend.ClusterSystemNamespace}}},
			{MindCluster: release.From("7.1.RC1"), Needs: build.Needs{CRDs: []*build.CRDs{&ascendJobCRD}}},
			{MindCluster: release.From("26.0.0"), Include: "clusterd-config"},
		},
		FitToCommandLine: func(_ build.Input, line build.CommandLine, draft *build.Draft, _ *finding.Collector) {
			if line.Is("useProxy", "true") { // gRPC then listens on the loopback address only.
				draft.Main.ReadinessProbe = nil
				draft.DropPort("grpc")
			}
		},
	}},
}

// dropSlowNodeDirectory also takes it from the init container, whose arguments are the directories that it mounts.
func dropSlowNodeDirectory(_ build.Input, draft *build.Draft) {
	const volume = "slow-node"
	owner := draft.Container(ownerContainer)
	i := slices.IndexFunc(owner.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == volume })
	owner.Args = slices.DeleteFunc(owner.Args, func(directory string) bool { return directory == owner.VolumeMounts[i].MountPath })
	owner.VolumeMounts = slices.Delete(owner.VolumeMounts, i, i+1)
	draft.Unmount(volume)
}
