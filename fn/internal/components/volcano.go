package components

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog"
)

var (
	volcanoGroup  = build.Group{On: func(s *policy.Spec) bool { return s.Volcano.Flavor != policy.FlavorExternal }, UsersOwn: true}
	volcanoCRDs   = build.CRDs{ChooseBase: volcanoCRDsBase}
	volcanoHealth = build.Health{Path: "/healthz", Delay: 10, Period: 10, Timeout: 3}
)

var volcanoControllers = build.Row{
	Name: catalog.VCController, Base: "volcano-controllers", Group: &volcanoGroup,
	Section: func(s *policy.Spec) build.Section {
		return volcanoSection(s, s.VCController, s.VCController.VolcanoProgram, "controllerResources", s.VCController.ControllerResources)
	},
	Needs:    build.Needs{CRDs: []*build.CRDs{&volcanoCRDs}},
	Requires: []build.Requirement{{Component: catalog.VCScheduler, Otherwise: "no Volcano job is scheduled"}},
	Workloads: []build.Workload{{
		Container: "volcano-controllers", Dialect: build.FlagsOf(release.Controllers), Health: volcanoHealth,
		Forked: isVNPUFlavor, DefaultImage: vnpuBuildOf("vc-controller-manager"),
		Variants: []build.Variant{
			{Volcano: release.VolcanoFrom112.Before("1.15.0"), Edit: func(_ build.Input, d *build.Draft) { d.SetFlag("worker-threads", "3") }},
			{Volcano: release.VolcanoFrom112, Include: "volcano-controllers-v1.12", Edit: func(_ build.Input, d *build.Draft) {
				d.SetFlag("worker-threads-for-gc", "5")
				d.SetFlag("enable-metrics", "true")
				transform.SetEnv(d.Main, transform.Text("KUBE_POD_NAMESPACE", d.GetNamespace()), transform.Text("HELM_RELEASE_NAME", "volcano"))
				d.Pod.PriorityClassName = "system-cluster-critical"
			}},
			{Volcano: release.VolcanoFrom115, Edit: func(_ build.Input, d *build.Draft) { d.SetFlag("controllers", controllersWithCRDs) }},
		},
		Configure: setVolcanoUser,
		FitToCommandLine: func(in build.Input, line build.CommandLine, draft *build.Draft, found *finding.Collector) {
			fitVolcanoMetricsPort(in, line, draft, found)
			checkControllersHaveCRDs(in, line, found)
		},
	}},
}

func volcanoSection[T any](
	spec *policy.Spec, whole T, program policy.VolcanoProgram, retiredName string, retired policy.Resources,
) build.Section {
	if namesOtherFlavor(spec, program.ImageSpec) {
		program.ImageSpec = policy.Image{}
	}
	section := build.WorkloadSection(whole, program.Workload, initImage(ownerContainer, program.InitImageSpec))
	section.Flags, section.RetiredName, section.RetiredResources = program.Flags, retiredName, retired
	return section
}

// volcanoSchedules reports whether Volcano places the NPU jobs: ours, or the user's own.
func volcanoSchedules(spec *policy.Spec) bool {
	return !volcanoGroup.On(spec) || spec.VCScheduler.IsManaged()
}

// setVolcanoUser applies the user and group. The init container stays root, to hand
// them the log directory.
func setVolcanoUser(in build.Input, draft *build.Draft, found *finding.Collector) {
	pod, wanted := draft.Pod.SecurityContext, in.Spec.Volcano
	if isVNPUFlavor(in.Spec) {
		pod.RunAsUser, pod.RunAsGroup, pod.FSGroup = new(vnpuUser), new(vnpuUser), new(vnpuUser)
	}
	if user := wanted.RunAsUser; user != nil {
		switch *user {
		case *pod.RunAsUser:
		case 0:
			// The program's file has mode 0500 and another owner.
			pod.RunAsNonRoot, draft.Main.SecurityContext.Capabilities.Add = new(false), []corev1.Capability{"DAC_OVERRIDE"}
		default:
			found.Add(finding.ImageUser, field.NewPath("spec", "volcano", "runAsUser"),
				"in the vendor's images only user %d and root may run Volcano's programs", *pod.RunAsUser)
		}
		pod.RunAsUser, pod.FSGroup = new(*user), new(*user)
	}
	if group := wanted.RunAsGroup; group != nil {
		pod.RunAsGroup, pod.FSGroup = new(*group), new(*group)
	}
	draft.Container(ownerContainer).Command = []string{"chown", fmt.Sprintf("%d:%d", *pod.RunAsUser, *pod.RunAsGroup)}
}

func fitVolcanoMetricsPort(_ build.Input, line build.CommandLine, draft *build.Draft, _ *finding.Collector) {
	if port, known := line.Port("listen-address"); known && line.Is("enable-metrics", "true") {
		draft.Port("metrics", port)
	} else if line.WasRead() {
		draft.DropPort("metrics")
	}
}
