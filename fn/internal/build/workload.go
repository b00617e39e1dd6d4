package build

import (
	"github.com/npu-render/npu-render/fn/internal/finding"
)

// buildWorkload is the pipeline. What we generate comes before what the user lays over it.
// A step changes its first argument and adds to found; it only reads the others.
func (t Table) buildWorkload(draft *Draft, declared *Workload, in Input, found *finding.Collector) *Built {
	w, dialect := draft.Workload, declared.dialectIn(in.Spec)
	setDefaultImage(w, declared, in)

	setImages(w, t.imageSources(w, declared, in, found), found)
	in.Versions = versionsInTag(w.Main.Image, dialect, in, found)
	applyVariants(draft, declared.Variants, in)
	logs := setLogFlags(draft, dialect, in, found)
	setHealthFlags(draft, declared.Health, in.Versions)
	if declared.Configure != nil {
		declared.Configure(in, draft, found)
	}

	setCommandLine(w, dialect, logs, in, found)
	setEnv(w, in, found)
	line := readCommandLine(*w.Main, dialect, draft.fieldFlags, in, found)
	setGeneratedProbes(draft, declared.Health, line, in.Versions)
	if declared.FitToCommandLine != nil {
		declared.FitToCommandLine(in, line, draft, found)
	}

	moved := moveHostPaths(w, t.PreparedHost, declared, in.Spec)
	setVolumes(w, line, logs, in, found)
	t.PreparedHost.noteMoved(w, moved, declared.JobVolumes, in, found)
	setResources(w, in, found)
	setUsersProbes(w, line, in, found)
	setSearchPaths(w, in, found)
	setPlacement(w, t.GateTaint, in, found)
	setRollout(draft, declared.OnePerNode, in, found)
	setMetadata(draft, in, found)
	t.checkPod(w, in, found)
	return &Built{Input: in, Line: line, workload: w, declared: declared}
}

func applyVariants(draft *Draft, variants []Variant, in Input) {
	for _, variant := range variants {
		if !in.Versions.within(variant.MindCluster, variant.Volcano) {
			continue
		}
		draft.component.needs = append(draft.component.needs, variant.Needs)
		if variant.Include != "" {
			draft.Include(variant.Include)
		}
		if variant.Edit != nil {
			variant.Edit(in, draft)
		}
	}
}
