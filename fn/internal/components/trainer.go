package components

import (
	"strconv"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog"
)

var ascendJobCRD = build.CRDs{Base: "crds/ascendjob"}

var trainer = build.Row{
	Name: catalog.Trainer, Base: "trainer",
	Section: func(s *policy.Spec) build.Section {
		return build.ProgramSection(s.Trainer, s.Trainer.Program, initImage(ownerContainer, s.Trainer.InitImageSpec))
	},
	// It watches Volcano's jobs even without gang scheduling, and quits if it cannot.
	Needs: build.Needs{CRDs: []*build.CRDs{&ascendJobCRD, &volcanoCRDs}},
	Workloads: []build.Workload{{
		Container: "manager", Dialect: build.FlagsOf(release.Operator), Health: controllerHealth(11252), JobVolumes: []string{"ranktable"},
		Configure: func(in build.Input, draft *build.Draft, _ *finding.Collector) {
			draft.SetFlag("enableGangScheduling", strconv.FormatBool(volcanoSchedules(in.Spec)))
		},
		FitToCommandLine: func(in build.Input, line build.CommandLine, _ *build.Draft, found *finding.Collector) {
			if volcanoSchedules(in.Spec) {
				line.Expect("enableGangScheduling", "true", "Volcano schedules the jobs, and needs their pod groups to start them whole", found)
			} else {
				line.Expect("enableGangScheduling", "false", "no Volcano scheduler would admit the pod groups", found)
			}
		},
	}},
}
