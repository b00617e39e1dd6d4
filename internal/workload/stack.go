package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/ascend/version"
	"github.com/npu-render/npu-render/internal/ascend/wiring"
)

// Stack is what the rules need to know of a rendered or a running stack.
type Stack struct {
	// Release is the MindCluster release of the scheduler's NPU plugin.
	Release version.Version
	// Volcano is true if Volcano schedules, whoever deploys it.
	Volcano bool
	// UsersVolcano is true if the user deploys it, so that its webhook and its CRDs are not known.
	UsersVolcano bool
	// Webhook is true if Volcano's admission webhook fills in what a Volcano Job leaves out.
	Webhook bool
	// WebhookChecks is the webhook's version if it refuses malformed Volcano Jobs, and else nil.
	WebhookChecks *version.Version
	// DefaultsQueue is true if the CRD of Volcano Jobs gives a job without a queue the default one.
	DefaultsQueue bool
	// Trainer is true if AscendJobs get pods.
	Trainer bool
	// DynamicVNPU is true if the scheduler's presetVirtualDevice is false.
	DynamicVNPU bool
	// SuperPodSize is the scheduler's super-pod-size in nodes, or 0 if it is not known.
	SuperPodSize int
	// VNPUVolcano is true if Volcano is vNPU's build, which books vNPUs and lacks MindCluster's NPU plugin.
	VNPUVolcano bool
	// OnlySoftVNPUs is true if no node of vNPU is in hard mode, and false if that is not known.
	OnlySoftVNPUs bool
	// DRADriver is the DRA driver's name, and DeviceClasses names the classes that the stack has.
	DRADriver     string
	DeviceClasses []string
	// Pools lists the pools that take nodes.
	Pools []Pool
}

// Pool is what a job finds on a pool's nodes.
type Pool struct {
	Name string
	// Selector picks the pool's nodes, and Requirements hold on their other labels.
	Selector     map[string]string
	Requirements []corev1.NodeSelectorRequirement
	// CatchAll is true for the pool that takes the nodes which no other does.
	CatchAll bool
	// Chip, Devices and AcceleratorType are unset where the policy does not say.
	Chip            ascend.Chip
	Devices         int
	AcceleratorType string
	// Taints are on the nodes for good.
	Taints []corev1.Taint

	Runtime Runtime
	// RuntimeClass gives a pod the Ascend runtime. It may be empty under UsersRuntime.
	RuntimeClass string

	Offer Offer
	// Shares is how many times each card is offered under SharedCards.
	Shares int
	// Layout is the pool's sharing section. It is None also where raw flags share the cards, and slices may then exist unknown.
	Layout sharing.Layout
	// VolcanoPicks is the device plugin's volcanoType: it gives a pod the cards that Volcano chose.
	VolcanoPicks bool
	// PluginImage is the device plugin's image, which every node of the pool therefore has.
	PluginImage string
	// Under Claims, CutsCards is true if the plugin can make vNPUs, and DriverPath is the driver's directory on the hosts.
	CutsCards  bool
	DriverPath string
}

// Runtime says how a pod comes to run under the Ascend runtime.
type Runtime int

// The ways.
const (
	// ByClass means that it must name the RuntimeClass.
	ByClass Runtime = iota
	// ByDefault means that the engine runs every pod under it.
	ByDefault
	// UsersRuntime means that the user installs it, so either may hold.
	UsersRuntime
)

// Offer is the way in which a pool's device plugin offers the cards.
type Offer int

// The offers.
const (
	// WholeCards also offers the static vNPUs that were cut beforehand.
	WholeCards Offer = iota
	// Cores is dynamic vNPU.
	Cores
	// SharedCards offers each 310P or 310B several times.
	SharedCards
	// Percentages is soft sharing.
	Percentages
	// MixedCards offers each product with a 310P under a resource of its own.
	MixedCards
	// UsersPlugin means that the device plugin is not the stack's, so it may offer anything.
	UsersPlugin
	// VNPUs are offered by openFuyao's vNPU plugin.
	VNPUs
	// Claims means that the DRA driver publishes the cards, and no resource stands for them.
	Claims
)

// IsOtherPlugin reports whether the offer is that of vNPU or of DRA.
func (o Offer) IsOtherPlugin() bool { return o == VNPUs || o == Claims }

// OfferOf returns how a device plugin with some flags offers a chip. An empty chip stands for any.
func OfferOf(flags sharing.PluginFlags, chip ascend.Chip) Offer {
	mayMix := chip == "" || chip == ascend.Chip310P
	switch mode := flags.Layout(chip).Mode; {
	case mode == sharing.Dynamic:
		return Cores
	case flags.Mixed && mayMix:
		return MixedCards
	case mode == sharing.Soft:
		return Percentages
	case mode == sharing.Shared:
		return SharedCards
	}
	return WholeCards
}

// On returns the offer on a node with one chip, since some chips ignore some flags.
func (o Offer) On(chip ascend.Chip) Offer {
	switch {
	case o == SharedCards && !chip.SharesPlainly(), o == MixedCards && chip != ascend.Chip310P:
		return WholeCards
	}
	return o
}

// Resources lists what jobs ask for to get a chip under this offer, apart from static vNPUs.
// It is empty if that depends on a chip that is not given.
func (o Offer) Resources(chip ascend.Chip) []string {
	switch {
	case o == Cores:
		return []string{ascend.CoreResource}
	case o == MixedCards:
		return ascend.MixedResources()
	case o == VNPUs:
		return []string{ascend.VNPUNumber}
	case chip == "", o == Claims:
		return nil
	}
	return []string{chip.Resource()}
}

// Resources lists what the pool's nodes with one chip offer, whole cards first. Of static vNPUs it has those that its sharing section cuts.
func (p Pool) Resources(chip ascend.Chip) []string {
	if p.CutsSlices() {
		return p.Layout.Resources(chip, p.Devices)
	}
	return p.Offer.On(chip).Resources(chip)
}

// CutsSlices reports whether the pool's sharing section says which static vNPUs its nodes have.
func (p Pool) CutsSlices() bool { return p.Layout.Mode == sharing.Static }

// Pool finds a pool by its name.
func (s Stack) Pool(name string) (Pool, bool) {
	i := slices.IndexFunc(s.Pools, func(p Pool) bool { return p.Name == name })
	if i < 0 {
		return Pool{}, false
	}
	return s.Pools[i], true
}

// ChipsOf lists the chips that a pool's nodes may have. The catch-all gets none that another pool takes wholly.
func (s Stack) ChipsOf(pool Pool) []ascend.Chip {
	if pool.Chip != "" {
		return []ascend.Chip{pool.Chip}
	}
	if own, found := wiring.OfType(s.Release, pool.AcceleratorType); found && slices.Contains(own.Types, pool.AcceleratorType) {
		return own.Chips[:1]
	}
	return slices.DeleteFunc(ascend.Chips(), func(chip ascend.Chip) bool {
		takesAll := func(other Pool) bool { return !other.CatchAll && other.Chip == chip && len(other.Requirements) == 0 }
		return pool.CatchAll && slices.ContainsFunc(s.Pools, takesAll)
	})
}
