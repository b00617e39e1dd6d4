package readiness

import (
	"fmt"
	"slices"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
)

func (f facts) needsLinks() bool {
	return f.Pool.Settings.NetworkRequired && slices.ContainsFunc(f.chips, node.Chip.HasLinks)
}

func (f facts) needsAddresses() bool {
	return f.Pool.Settings.NetworkRequired && slices.ContainsFunc(f.chips, node.Chip.HasAddresses)
}

func (f facts) networkNotReady() string {
	r := f.report
	unmet := f.unmetNetworkNeeds()
	switch {
	case len(r.Withheld) > 0:
		return fmt.Sprintf("%d of %d devices are usable: ClusterD keeps every job off a card whose link is down; %s",
			r.Healthy, r.Present, join(describe(r.Withheld), unmet))
	case unmet != "":
		return fmt.Sprintf("pool %s requires the network: %s", f.Pool.Name, unmet)
	}
	return ""
}

// unmetNetworkNeeds takes nothing on trust: a pool that requires the network needs evidence of it.
func (f facts) unmetNetworkNeeds() string {
	if !f.needsLinks() {
		return ""
	}
	var unmet []string
	if len(f.report.NoLink) > 0 {
		unmet = append(unmet, "no link on "+firstFew(f.report.NoLink))
	}
	if len(f.report.NoAddress) > 0 {
		unmet = append(unmet, "no address on "+firstFew(f.report.NoAddress))
	}
	if !f.health.Known {
		unmet = append(unmet, "the device plugin's ConfigMap does not tell whether the links are up")
	}
	if f.needsAddresses() && len(f.Published.Listed) == 0 {
		unmet = append(unmet, "the device plugin has listed no addresses in the annotation "+deviceinfo.BaseAnnotation)
	}
	if len(unmet) == 0 {
		return ""
	}
	return join(append(unmet, f.report.NoEvidence)...)
}

// linkNotice says what a link that is down costs a node that is ready all the same.
func (f facts) linkNotice() string {
	if len(f.report.NoLink) == 0 || f.Pool.Settings.LinkRule == ascend.LinkIgnored {
		return ""
	}
	return "a job of several pods gets no card whose link is down"
}
