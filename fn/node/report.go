package node

import (
	"time"

	hostnode "github.com/npu-render/npu-render/internal/host/node"
)

// ConditionReady is the type of the Node condition that the agent keeps.
const ConditionReady = "NPUReady"

// Heartbeat is the longest that a running agent leaves the condition unwritten.
const Heartbeat = 5 * time.Minute

// Reason is the reason of the ConditionReady condition.
type Reason string

// The reasons, in the order in which they are checked.
const (
	ReasonNodeNotReady              Reason = "NodeNotReady"
	ReasonPoolConflict              Reason = "PoolConflict"
	ReasonNoPool                    Reason = "NoPool"
	ReasonChipMismatch              Reason = "ChipMismatch"
	ReasonStartupTaintsExist        Reason = "StartupTaintsExist"
	ReasonKnownEphemeralTaintsExist Reason = "KnownEphemeralTaintsExist"
	ReasonPluginChanging            Reason = "PluginChanging"
	ReasonDriverNotReady            Reason = "DriverNotReady"
	ReasonRuntimeNotReady           Reason = "RuntimeNotReady"
	ReasonMaintenance               Reason = "Maintenance"
	ReasonLayoutNotReady            Reason = "LayoutNotReady"
	ReasonDevicePluginNotReady      Reason = "DevicePluginNotReady"
	ReasonResourceNotRegistered     Reason = "ResourceNotRegistered"
	ReasonDevicesMissing            Reason = "DevicesMissing"
	ReasonDevicesUnhealthy          Reason = "DevicesUnhealthy"
	ReasonNetworkNotReady           Reason = "NetworkNotReady"
	ReasonLayoutFailed              Reason = "LayoutFailed"
	ReasonReady                     Reason = "Ready"
)

// StepState is the result of one of npu-setup's steps on a host.
type StepState = hostnode.StepState

// The states of a step. A set-up pod is Ready in StepReady and StepUpgradePending.
const (
	// StepReady: the step is done and confirmed.
	StepReady = hostnode.StepReady
	// StepInProgress: the host is being changed.
	StepInProgress = hostnode.StepInProgress
	// StepWaiting: the step needs something first, such as an endpoint, idle
	// devices or an engine restart. The message names it.
	StepWaiting = hostnode.StepWaiting
	// StepUpgradePending: another driver version or layout is in place, and the
	// change has not been approved.
	StepUpgradePending = hostnode.StepUpgradePending
	// StepRebootRequired: the change takes effect after a reboot.
	StepRebootRequired = hostnode.StepRebootRequired
	// StepUnhealthy: a driver is installed but does not work. It is left alone.
	StepUnhealthy = hostnode.StepUnhealthy
	// StepFailed: the step failed, and was rolled back where it can be.
	StepFailed = hostnode.StepFailed
	// StepUnsupported: the step is not safe on this host. The message gives the
	// manual step.
	StepUnsupported = hostnode.StepUnsupported
)

// ReportVersion is the Report.Version of this agent.
const ReportVersion = 1

// Report is what the agent last saw of its node, kept in AnnotationReport.
type Report struct {
	// Version is 0 from an agent that does not read SettingsKey.
	Version int  `json:"version,omitempty"`
	Chip    Chip `json:"chip,omitempty"`
	// Plugin has the node's cards. It follows the pool's only once no job holds one.
	Plugin Plugin `json:"plugin,omitempty"`
	// Cards names those that PluginVNPU or PluginDRA offers.
	Cards []string `json:"cards,omitempty"`
	// Expected, Present and Healthy count cards: those that the node should
	// have, those that the device plugin offers, and those of them that the
	// scheduler will use.
	Expected int     `json:"expected"`
	Present  int     `json:"present"`
	Healthy  int     `json:"healthy"`
	Faults   []Fault `json:"faults,omitempty"`
	// Withheld are cards that work, but that the scheduler gives to no job because
	// their network link is down. They do not count as Healthy.
	Withheld []Fault `json:"withheld,omitempty"`
	// Warnings are cards that get jobs but have a notice, such as a link that is down
	// where that does not stop every job.
	Warnings []Fault `json:"warnings,omitempty"`
	// NoLink names the cards whose link is down, and NoAddress those that lack an
	// address. NoAddress is filled only in a pool that requires the network.
	NoLink    []string `json:"noLink,omitempty"`
	NoAddress []string `json:"noAddress,omitempty"`
	// Lost holds the PCI addresses of the NPUs that have left the bus.
	Lost []string `json:"lost,omitempty"`
	// NoEvidence says what the device plugin published that could not be used, and why.
	NoEvidence string `json:"noEvidence,omitempty"`

	DriverInstalled string `json:"driverInstalled,omitempty"`
	DriverDesired   string `json:"driverDesired,omitempty"`
	// Driver and Runtime repeat npu-setup's record; nil where it has none.
	Driver  *Step `json:"driver,omitempty"`
	Runtime *Step `json:"runtime,omitempty"`
	// CanReboot is true if npu-setup understands Approval.RebootFrom. RebootFrom is the id
	// of the boot that must end before the installed driver takes effect.
	CanReboot  bool   `json:"canReboot,omitempty"`
	RebootFrom string `json:"rebootFrom,omitempty"`

	// Sharing is nil on a node that neither has nor awaits a layout.
	Sharing *SharingReport `json:"sharing,omitempty"`

	// Seen is the agent's only memory. Deleting AnnotationReport resets it.
	Seen Seen `json:"seen,omitzero"`
}

// Seen is what the agent remembers of a node.
type Seen struct {
	// Offered is the most cards that the device plugin has offered.
	Offered int `json:"offered,omitempty"`
	// Functions is the most NPU functions that the PCI bus has shown, and
	// AcceleratorType and Inference are what their ids said then.
	Functions       int    `json:"functions,omitempty"`
	AcceleratorType string `json:"acceleratorType,omitempty"`
	Inference       bool   `json:"inference,omitempty"`
	// Addresses holds the PCI addresses of those functions, joined by spaces.
	Addresses string `json:"addresses,omitempty"`
	// HostBoot and KubeletBoot are the boot ids, by the kernel and by the Node's
	// status, under which the cards were last counted.
	HostBoot    string `json:"hostBoot,omitempty"`
	KubeletBoot string `json:"kubeletBoot,omitempty"`
}

// AnnotationOwned holds an Owned as JSON, on a Node. The agent changes it in
// the same write as what it lists, so the two never disagree.
const AnnotationOwned = "npu.openfuyao.com/owned"

// Owned lists what the agent wrote on a Node, and so what removing it may delete,
// besides AnnotationOwned itself and the ConditionReady condition. Whoever labels
// a node ahead of the agent hands a label over by listing it here.
type Owned struct {
	// Labels holds each label with the value that was written. One that now has
	// another value was changed by someone else, and is theirs.
	Labels map[string]string `json:"labels,omitempty"`
	// Annotations holds keys, sorted.
	Annotations []string `json:"annotations,omitempty"`
	// Taint is the key of the gate taint, while the agent is the one who added it.
	Taint string `json:"taint,omitempty"`
}

// Fault is one faulty card, as the device plugin reports it.
type Fault struct {
	Card  string `json:"card"`
	Code  string `json:"code,omitempty"`
	Level string `json:"level,omitempty"`
}

// Step is the outcome of one of npu-setup's steps: its State, a Message, and the
// Version that the step was asked to install, where that has a version.
type Step = hostnode.Step
