package components

import (
	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog"
)

var mindIOTFT = build.Row{
	Name: catalog.MindIOTFT, Base: "mindio-tft",
	Section:   func(s *policy.Spec) build.Section { return build.WorkloadSection(s.MindIOTFT, s.MindIOTFT) },
	Workloads: installer("mindio-tft", release.SetupMindIO, nil),
}

var mindIOACP = build.Row{
	Name: catalog.MindIOACP, Base: "mindio-acp",
	Section: func(s *policy.Spec) build.Section {
		section := build.WorkloadSection(s.MindIOACP, s.MindIOACP.Workload)
		section.Flags = s.MindIOACP.Flags
		return section
	},
	Workloads: installer("mindio-acp", release.SetupMindIO, func(in build.Input, draft *build.Draft, _ *finding.Collector) {
		if version := in.Spec.MindIOACP.Version; version != "" {
			draft.SetFlagFor("version", "version", version)
		}
	}),
}
