package readiness

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/npu-agent/internal/devices"
	"github.com/npu-render/npu-render/fn/node"
)

// Handover is the passing of a node's cards from one plugin to another. It is over when From is To.
type Handover struct {
	From, To node.Plugin
	// Jobs names the pods that hold cards through another plugin than To, and Plugins those of the other plugins themselves.
	Jobs, Plugins []string
}

// Pending reports whether the new plugin must still keep off the node.
func (h Handover) Pending() bool { return h.From != h.To }

func (f facts) pluginChanging() string {
	h := f.Handover
	change := fmt.Sprintf("the node changes from the %s to the %s", h.From.Title(), h.To.Title())
	switch {
	case !h.Pending():
		return ""
	case len(h.Jobs) > 0:
		return change + " once these pods have ended: " + firstFew(h.Jobs)
	}
	return change + " once the old plugin's pod is gone: " + firstFew(h.Plugins)
}

// plugin is the one that has the cards now.
func (o Observation) plugin() node.Plugin { return o.Handover.From }

// count fills in what the node's plugin offers.
func (f *facts) count() (cards []string) {
	var listing devices.Listing
	switch f.plugin() {
	case node.PluginVNPU:
		listing = devices.CountVNPUs(f.Node, f.Pool.Settings.SplitCount)
	case node.PluginDRA:
		listing = devices.CountSlices(f.Slices, f.Pool.Settings.DRADriver)
		if f.pluginIsDown() {
			listing.Withdraw()
		}
	default:
		hardware := devices.Hardware{Chips: f.chips, OnBus: f.NPUs.Processors(), ShareCount: f.Pool.ShareCount, Listed: f.Published.Listed}
		f.describeSharing(&hardware)
		f.offer = devices.Count(f.Node, hardware)
		return nil
	}
	f.offer, f.health.Faulty, f.health.Doubts = listing.Offer, listing.Faulty, []string{listing.Doubt}
	return listing.Cards
}

// pluginIsDown is for ResourceSlices, which outlast their plugin until the kubelet deletes them.
// With no pod of ours at all they may be another plugin's, as during an adoption.
func (f facts) pluginIsDown() bool {
	component := f.plugin().Component()
	hasPod := slices.ContainsFunc(f.Pods, func(pod *corev1.Pod) bool { return ComponentOf(pod) == component })
	podNotReady := hasPod && f.podTrouble(component, "") != ""
	return podNotReady || InMaintenance(f.Node)
}

// awaited names what the node should offer.
func (f facts) awaited() []string {
	switch f.plugin() {
	case node.PluginVNPU:
		return []string{"a vNPU"}
	case node.PluginDRA:
		return []string{"a device of " + f.Pool.Settings.DRADriver}
	}
	if layout := f.Software.Layout; !layout.IsNone() && len(f.chips) == 1 {
		return layout.Resources(f.chips[0], f.Pool.Devices)
	}
	return devices.Names(f.chips)
}

// runtimeMissing also holds for a new node that offers cards. Unlike MindCluster's plugin, the other two start without the runtime.
func (f facts) runtimeMissing() string {
	message := whenNotOffered(facts.runtimeNotReady)(f)
	if f.plugin() == node.PluginDefault || Initialized(f.Node) {
		return message
	}
	return cmp.Or(message, f.runtimeNotReady())
}
