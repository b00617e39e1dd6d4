package export

import (
	"maps"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// fitVolcanoVersion sets volcano.version where the stack shows it: by the webhook, or by our CRDs of a newer Volcano.
// Without either it stays unset, so that CRDs which someone else has applied stay theirs.
func (e *exporter) fitVolcanoVersion() {
	if e.runsVNPUFlavor() {
		e.fitVNPUVolcanoVersion()
		return
	}
	programs := slices.Concat(e.of(node.VCScheduler), e.of(node.VCController))
	webhooks := e.of(catalog.VolcanoAdmission)
	hyperNodes := e.Objects[kinds.NewID(kinds.CRD, "", "hypernodes.topology.volcano.sh")]
	hasNewerCRDs := hyperNodes != nil && stack.Generated(hyperNodes)
	if len(webhooks) == 0 && !hasNewerCRDs {
		return
	}
	version := ""
	for _, w := range slices.Concat(programs, webhooks) {
		if version == "" {
			version = fn.VolcanoVersion(settings.NewSide(w).Tag())
		}
	}
	setVersion := edit{"Volcano's version", func(d *draft) {
		d.Volcano.Version = version
		if len(webhooks) > 0 {
			d.Volcano.Admission.Enabled = new(true)
		}
	}}
	// A version that the release does not ship needs its images named.
	nameImages := edit{setVersion.subject, func(d *draft) {
		for _, w := range programs {
			scope{draft: d}.editWorkload(w.Component(), func(section *policy.Workload) {
				section.ImageSpec.Tag = settings.NewSide(w).Tag()
			})
		}
	}}
	if version == "" {
		e.refused[setVersion.subject] = "no image's tag names a known one; set volcano.version"
	} else if !e.try(always, setVersion) {
		e.try(always, setVersion, nameImages)
	}
}

func isVolcano(component node.Component) bool {
	return component == node.VCScheduler || component == node.VCController || component == catalog.VolcanoAdmission
}

// fitExternalVolcano tells a Volcano that someone else deploys from none at all. Its CRDs must not be replaced with ours.
func (e *exporter) fitExternalVolcano() {
	external := edit{"a Volcano of your own", func(d *draft) {
		d.Volcano.Flavor, d.VCScheduler.Managed, d.VCController.Managed = policy.FlavorExternal, nil, nil
	}}
	hasOthersCRDs := e.hasObject(func(id kinds.ID) bool {
		return id.GroupKind() == kinds.CRD && strings.HasSuffix(id.Name, ".volcano.sh") && !stack.Generated(e.Objects[id])
	})
	if hasOthersCRDs {
		e.keep(external)
	} else {
		e.guess(external)
	}
}

func (e *exporter) hasObject(matches func(kinds.ID) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(e.Objects)), matches)
}
