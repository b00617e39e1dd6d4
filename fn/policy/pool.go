package policy

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/node"
)

// Pool is a set of NPU nodes with settings of its own. Its sections are merged
// over the cluster-wide ones.
type Pool struct {
	// Name is the value of the pool label, and the suffix of the pool's DaemonSets.
	// The pool named default has no selector and configures all remaining nodes.
	Name string `json:"name" required:""`
	// Enabled can be false only in the pool named default, which then gets no DaemonSets.
	// An NPU node that matches no pool reports NoPool.
	Enabled *bool `json:"enabled,omitempty"`
	// AllowEmpty says that the pool may have no node, as when it scales to zero. Argo CD
	// then calls its DaemonSets healthy, and `kubectl npu status` does not warn.
	AllowEmpty bool `json:"allowEmpty,omitempty"`
	// NodeSelector lists labels that a node must have.
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// Requirements are conditions on a node's labels, with the operators In, NotIn, Exists,
	// DoesNotExist, Gt and Lt. A node must meet all of them.
	Requirements []corev1.NodeSelectorRequirement `json:"requirements,omitempty"`
	// Chip selects nodes by their chip family, and fixes the resource name.
	Chip node.Chip `json:"chip,omitempty" enum:"310,310B,310P,910,910B,A3,A5"`
	// Devices is the number of NPUs that each node should offer. Unset, it is the most
	// that the node has ever offered or shown on its PCI bus.
	Devices *int32 `json:"devices,omitempty" min:"1" max:"1024"`
	// AcceleratorType is the nodes' accelerator-type label, such as module-910b-8.
	AcceleratorType string `json:"acceleratorType,omitempty"`
	// Taints lists the taints that the pool's nodes carry. Its DaemonSets tolerate them.
	Taints []corev1.Taint `json:"taints,omitempty"`
	// StartupTaints lists taints that something else removes from a new node. The pool's
	// DaemonSets tolerate them, and a node is not ready while one remains.
	StartupTaints []corev1.Taint `json:"startupTaints,omitempty"`
	// Network says what the pool needs of its cards' own network ports.
	Network Network `json:"network,omitzero"`
	// Sharing lets several pods use one card. It needs chip, and derives the device plugin's
	// flags, the scheduler's argument, the nodes' labels and the steps on the hosts. A node
	// that already offers cards changes only when `kubectl npu upgrade` approves it.
	Sharing Sharing `json:"sharing,omitzero"`
	// Host overrides where things are on the pool's nodes.
	Host Host `json:"host,omitzero"`

	NodeSections `json:",inline"`

	// RDMADevicePlugin overrides the RDMA plugin on the pool's nodes.
	RDMADevicePlugin Extra `json:"rdmaDevicePlugin,omitzero"`
	// VNPU overrides vNPU on the pool's nodes.
	VNPU VNPU `json:"vnpu,omitzero"`
	// DRA overrides the DRA driver on the pool's nodes.
	DRA DRA `json:"dra,omitzero"`
}

// Overrides returns a spec with nothing but what the pool lays over the cluster-wide one.
func (p Pool) Overrides() *Spec {
	return &Spec{Host: p.Host, NodeSections: p.NodeSections, RDMADevicePlugin: p.RDMADevicePlugin, VNPU: p.VNPU, DRA: p.DRA}
}

// Network is what a pool needs of the network that joins its cards for training.
type Network struct {
	// Required keeps a node from being ready while a card has no link or no address.
	// Cabling and addresses are yours to set up.
	Required bool `json:"required,omitempty"`
}

// Host says where things are on a node.
type Host struct {
	// KubeletRoot is the kubelet's --root-dir.
	KubeletRoot string `json:"kubeletRoot,omitempty" default:"/var/lib/kubelet"`
	// DevicePluginDir holds the kubelet's device-plugin socket. A stock kubelet keeps
	// it here whatever its root is.
	DevicePluginDir string `json:"devicePluginDir,omitempty" default:"/var/lib/kubelet/device-plugins"`
	// DriverPath is the driver's own directory, which holds version.info.
	DriverPath string `json:"driverPath,omitempty" default:"/usr/local/Ascend/driver"`
	// RuntimeEndpoint is the kubelet's CRI socket, such as
	// unix:///run/k3s/containerd/containerd.sock. Unset, the agent finds it for the
	// runtime's installer, and the exporter and device plugin assume stock containerd.
	RuntimeEndpoint string `json:"runtimeEndpoint,omitempty"`
	// RuntimeConfig is the engine's configuration file, where it is not in its
	// distribution's usual place.
	RuntimeConfig string `json:"runtimeConfig,omitempty"`
}
