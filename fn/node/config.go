package node

import corev1 "k8s.io/api/core/v1"

// Where the agent's configuration is rendered, and how it identifies itself.
const (
	ConfigMapName    = "npu-agent"
	ConfigKey        = "config.yaml"
	ConfigAPIVersion = "npu.openfuyao.com/v1"
	ConfigKind       = "NPUAgentConfig"
)

// Gate says what the agent does with the gate taint.
type Gate string

// The gate modes.
const (
	// GateStartup removes the taint when the node is ready and never adds it.
	GateStartup Gate = "startup"
	// GateContinuous also puts it back while the node is not ready.
	GateContinuous Gate = "continuous"
	// GateNone leaves taints alone.
	GateNone Gate = "none"
)

// Config is the agent's configuration. The renderer writes it with every
// default filled in.
type Config struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Namespace holds the agent, driver, runtime and MindIO pods.
	Namespace string `json:"namespace"`
	// NodeLabels says whether the agent writes the presence labels. It writes
	// LabelPool either way.
	NodeLabels bool   `json:"nodeLabels"`
	Gate       Gate   `json:"gate"`
	GateTaint  string `json:"gateTaint"`
	// Pools is sorted by name and always holds DefaultPool.
	Pools []Pool `json:"pools"`

	// Tests are stored under TestsKey.
	Tests Tests `json:"-"`
}

// Pool is a set of nodes, with the settings that hold for them.
type Pool struct {
	Name string `json:"name"`
	// Hash changes only when the pool's nodes would have to.
	Hash string `json:"hash"`
	// Requirements on the Node's labels must all hold. The policy's
	// nodeSelector is among them. DefaultPool has none.
	Requirements []corev1.NodeSelectorRequirement `json:"requirements,omitempty"`
	// Chip, if set, must be the node's chip for a named pool to match. In
	// DefaultPool it only fixes the resource name.
	Chip Chip `json:"chip,omitempty"`
	// Devices is the expected count; 0 means the most that the node has offered.
	Devices         int    `json:"devices,omitempty"`
	AcceleratorType string `json:"acceleratorType,omitempty"`
	// Taints are on the pool's nodes for good.
	Taints []corev1.Taint `json:"taints,omitempty"`
	// StartupTaints must be gone before a node is ready.
	StartupTaints []corev1.Taint `json:"startupTaints,omitempty"`

	KubeletRoot string `json:"kubeletRoot"`
	DriverPath  string `json:"driverPath"`
	// RuntimeEndpoint, if set, overrides what the agent would detect.
	RuntimeEndpoint string `json:"runtimeEndpoint,omitempty"`

	// Managed lists the node components that are rendered for this pool.
	Managed []Component `json:"managed,omitempty"`
	// DriverVersion is the desired version; empty if the driver is unmanaged.
	DriverVersion string `json:"driverVersion,omitempty"`
	// LegacyLabels is true where the pool's MindCluster release leaves
	// "accelerator" and its companions to the administrator (up to 26.0.0).
	LegacyLabels bool `json:"legacyLabels,omitempty"`
	// ShareCount is the device plugin's shareDevCount, if above 1: how many
	// times it offers each card.
	ShareCount int `json:"shareCount,omitempty"`

	// Settings are stored under SettingsKey. No field may be added to ConfigKey.
	Settings PoolSettings `json:"-"`
}
