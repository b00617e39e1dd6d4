package readiness

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/npu-render/npu-render/cmd/internal/podflag"
	"github.com/npu-render/npu-render/cmd/npu-agent/internal/devices"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog"
)

// sharingReport returns nil for a node that neither has nor awaits a layout.
func (o Observation) sharingReport() *node.SharingReport {
	report := &node.SharingReport{Applied: o.Software.Layout.String(), Desired: o.Pool.Layout(), Step: o.Software.Sharing}
	if o.NextPool != nil {
		report.Desired, report.NextPool = o.NextPool.Layout(), o.NextPool.Name
	}
	if !o.hasSharing() && !report.Pending() {
		return nil
	}
	return report
}

func (o Observation) hasSharing() bool { return o.Pool.Settings.Layout != "" }

// describeSharing tells the count how the cards are offered. With sharing, the policy may be ahead of
// the running plugin for weeks, so the plugin's own flags decide.
func (f facts) describeSharing(hardware *devices.Hardware) {
	if !f.hasSharing() && f.Software.Sharing == nil {
		return
	}
	offered := f.Software.Layout
	for _, pod := range f.Pods {
		if ComponentOf(pod) == node.DevicePlugin {
			offered = podflag.PluginFlags(&pod.Spec).Layout("")
		}
	}
	hardware.ShareCount = offered.SharesPerCard()
	// A plugin's flags show cores, which need nothing of the host, and do not show static slices.
	if offered.Mode != sharing.Dynamic {
		offered = f.Software.Layout
	}
	for _, chip := range f.chips {
		hardware.OfLayout = append(hardware.OfLayout, offered.Resources(chip, f.highestChip()+1)...)
	}
}

// highestChip returns the highest number of a chip that the plugin lists, or -1.
func (f facts) highestChip() int {
	if listed := f.Published.Listed; len(listed) > 0 {
		return min(listed[len(listed)-1].Number, sharing.MaxChips-1)
	}
	return -1
}

// layoutNotReady holds while the device plugin waits for its layout.
func (f facts) layoutNotReady() string {
	if !f.hasSharing() || f.offer.Allocatable() || f.outdated || len(f.NPUs) == 0 {
		return ""
	}
	step, applied := f.Software.Sharing, f.Software.Layout.String()
	if step != nil && step.State == node.StepUpgradePending {
		if awaited := f.layoutOfPlugin(); awaited != "" && awaited != applied {
			return fmt.Sprintf("the device plugin waits for the layout %s, and the node has %s until the change is approved", awaited, applied)
		}
		return ""
	}
	// After a failure the plugin starts with the other chips.
	if step != nil && step.State == node.StepFailed && applied == f.Pool.Layout() {
		return ""
	}
	if trouble := cmp.Or(stepTrouble("sharing", step), f.podTrouble(catalog.Sharing, "sharing installer")); trouble != "" {
		return "the device plugin waits for the layout " + f.Pool.Layout() + ": " + trouble
	}
	return ""
}

// layoutOfPlugin returns the layout that the device plugin's pod is for, or "" if it has none.
func (f facts) layoutOfPlugin() string {
	for _, pod := range f.Pods {
		if text := pod.Annotations[node.AnnotationLayout]; text != "" && ComponentOf(pod) == node.DevicePlugin {
			if layout, err := sharing.Parse(text); err == nil {
				return layout.String()
			}
		}
	}
	return ""
}

// layoutFailed holds where the cards work, and some are not cut or shared as the host's layout says.
func (f facts) layoutFailed() string {
	if !f.hasSharing() {
		return ""
	}
	step := f.Software.Sharing
	if step != nil && step.State == node.StepFailed {
		return join(stepTrouble("sharing", step), f.resources())
	}
	if missing := f.missingSlices(); len(missing) > 0 {
		return join("the layout "+f.Software.Layout.String()+" gives "+firstFew(missing), f.resources())
	}
	return ""
}

// missingSlices compares the slices that the host should have with those that the plugin offers.
func (f facts) missingSlices() (missing []string) {
	wanted := map[string]int64{}
	for _, card := range f.Published.Listed {
		for _, name := range f.Software.Layout.On(card.Number) {
			template, _ := sharing.FindTemplate(name)
			wanted[template.Resource(f.chips[0])]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		offered := func(r devices.Resource) bool { return r.Name == name && r.Capacity >= wanted[name] }
		if !slices.ContainsFunc(f.offer.Resources, offered) {
			missing = append(missing, fmt.Sprintf("%d of %s", wanted[name], name))
		}
	}
	return missing
}

// layoutNotice tells a ready node's reader of a change that waits.
func (f facts) layoutNotice() string {
	s := f.report.Sharing
	if !s.Pending() {
		return ""
	}
	notice := fmt.Sprintf("the layout is %s and %s is desired", s.Applied, s.Desired)
	if s.NextPool != "" {
		notice += ", in pool " + s.NextPool
	}
	return notice
}
