package components

import (
	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog"
)

var resilienceController = build.Row{
	Name: catalog.RSController, Base: "resilience-controller",
	Section:  func(s *policy.Spec) build.Section { return build.ProgramSection(s.RSController, s.RSController) },
	Needs:    build.Needs{CRDs: []*build.CRDs{&volcanoCRDs}},
	Requires: []build.Requirement{{Component: catalog.VCScheduler, Otherwise: "there are no Volcano jobs to resize"}},
	Workloads: []build.Workload{{
		Container: "resilience-controller", Dialect: build.FlagsOf(release.ResilienceController),
		DefaultTag: func(v release.Version) string {
			if release.From(release.LastResilienceController).Has(v) {
				return release.LastResilienceController
			}
			return v.String()
		},
	}},
}
