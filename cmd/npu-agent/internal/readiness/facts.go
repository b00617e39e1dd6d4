package readiness

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/npu-render/npu-render/cmd/npu-agent/internal/devices"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/pci"
)

// facts is an Observation with what follows from it.
type facts struct {
	Observation
	chips  []node.Chip
	offer  devices.Offer
	health devices.Health
	report node.Report
	// outdated is true while the Node's status is from before the last boot.
	outdated bool
}

// Remember brings what is known of the hardware up to date. When cards vanish,
// the chip and the server model stay as they were.
func Remember(last node.Report, npus pci.NPUs) (node.Chip, node.Seen) {
	chip, seen := npus.Chip(), last.Seen
	if len(npus) == 0 {
		return last.Chip, seen
	}
	anotherFamily := chip != last.Chip && chip != "" && last.Chip != ""
	if anotherFamily {
		seen.Offered, seen.Functions = 0, 0
	}
	if len(npus) >= seen.Functions {
		model := npus.Model()
		seen.Functions, seen.AcceleratorType, seen.Inference = len(npus), model.AcceleratorType, model.Inference
		seen.Addresses = strings.Join(npus.Addresses(), " ")
	}
	return chip, seen
}

func gather(o Observation, now time.Time) facts {
	if o.plugin() != node.PluginDefault {
		o.Published = devices.Published{} // It is what MindCluster's plugin has left behind.
	}
	f := facts{Observation: o, health: o.Published.Health(o.Pool.Settings.LinkRule, now)}
	chip, seen := Remember(o.Last, o.NPUs)
	switch {
	case chip != "":
		f.chips = []node.Chip{chip}
	case o.Pool.Chip != "":
		f.chips = []node.Chip{o.Pool.Chip}
	case len(o.NPUs) > 0:
		f.chips = o.NPUs.Chips()
	default:
		f.chips = node.Chips()
	}

	hostBoot, kubeletBoot := cmp.Or(o.Software.BootID, seen.HostBoot), o.Node.Status.NodeInfo.BootID
	rebooted := seen.HostBoot != "" && hostBoot != seen.HostBoot
	kubeletShowsOldBoot := kubeletBoot != "" && kubeletBoot == seen.KubeletBoot && kubeletBoot != hostBoot
	f.outdated = rebooted && kubeletShowsOldBoot
	var cards []string
	if !f.outdated {
		seen.HostBoot, seen.KubeletBoot = hostBoot, kubeletBoot
		cards = f.count()
	}
	// A plugin that still shares cards under an older setting offers more than the bus
	// holds. That must not become the expected count.
	seen.Offered = max(seen.Offered, min(f.offer.Present, o.NPUs.Processors()))

	f.report = node.Report{
		Version:         node.ReportVersion,
		Chip:            chip,
		Plugin:          o.plugin(),
		Cards:           cards,
		Present:         f.offer.Present,
		Faults:          f.health.Faulty,
		Withheld:        f.health.Withheld,
		Warnings:        f.health.Warned,
		NoLink:          f.health.NoLink,
		Lost:            lostAddresses(seen, o.NPUs),
		NoEvidence:      join(f.health.Doubts...),
		DriverInstalled: o.Software.DriverVersion,
		DriverDesired:   o.Pool.DriverVersion,
		Driver:          o.Software.Driver,
		Runtime:         o.Software.Runtime,
		CanReboot:       o.Software.CanReboot,
		RebootFrom:      o.Software.RebootFrom,
		Sharing:         o.sharingReport(),
		Seen:            seen,
	}
	f.report.Expected = cmp.Or(o.Pool.Devices, max(seen.Offered, f.expectedOfBus()))
	if len(o.NPUs) == 0 || len(o.NPUs) < seen.Functions {
		// The plugin can go on offering a card that has left the bus.
		f.report.Present = min(f.report.Present, f.stillOnBus())
	}
	working := min(f.report.Present, f.offer.Healthy, f.offer.Present-len(f.health.Faulty))
	f.report.Healthy = max(0, working-len(f.health.Withheld))
	if f.needsAddresses() {
		f.report.NoAddress = o.Published.Unaddressed()
	}
	return f
}

// expectedOfBus returns how many devices the plugin should offer for the PCI functions
// that the node has had, or 0 where the two cannot be compared.
func (f facts) expectedOfBus() int {
	// On a node that mixes families the plugin serves only one of them.
	if f.report.Chip == "" || f.offer.Estimated {
		return 0
	}
	functions := f.report.Seen.Functions
	// A function counts as two processors only once the plugin has shown that it does.
	if f.report.Seen.Offered > functions {
		return f.NPUs.OfHost().Processors()
	}
	passedThrough := len(f.NPUs) - len(f.NPUs.OfHost())
	return functions - passedThrough
}

// lostAddresses returns none if the bus has been numbered anew, as they would then mislead.
func lostAddresses(seen node.Seen, npus pci.NPUs) []string {
	present := npus.Addresses()
	lost := slices.DeleteFunc(strings.Fields(seen.Addresses), func(address string) bool { return slices.Contains(present, address) })
	if len(lost) == 0 || len(lost) != seen.Functions-len(npus) {
		return nil
	}
	return lost
}

// stillOnBus scales the most cards ever offered by the share of PCI functions that are left.
func (f facts) stillOnBus() int {
	seen := f.report.Seen
	if seen.Functions == 0 {
		return 0
	}
	return (seen.Offered*len(f.NPUs) + seen.Functions - 1) / seen.Functions
}
