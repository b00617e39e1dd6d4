package policy

import "slices"

// VNPU is openFuyao's virtual NPU stack. As with the operator, clientUpdate and devicePlugin
// are off if left out, and on if written, even as {}.
type VNPU struct {
	// Managed switches the whole section on. Absent, it is false, or in a pool whatever the
	// cluster-wide section says.
	Managed   *bool `json:"managed,omitempty"`
	Placement `json:",inline"`
	// UpdateStrategy is RollingUpdate or OnDelete, for the three DaemonSets. Unset, the exporter
	// rolls, and the other two change on a node when you delete their pod there.
	UpdateStrategy string `json:"updateStrategy,omitempty"`
	// PriorityClassName replaces the priority class of the three DaemonSets.
	PriorityClassName string `json:"priorityClassName,omitempty"`
	// NodeModeConfig is the text of node-mode.config.yaml: nodeConfigs, a list of name and
	// vnpu-mode (soft or hard). A node that it does not list is soft. It is cluster-wide.
	NodeModeConfig string `json:"nodeModeConfig,omitempty"`
	// VirtualTemplateConfig is the text of virtual-template-config.yaml, which lists each chip's
	// hard vNPUs. It is cluster-wide.
	VirtualTemplateConfig string `json:"virtualTemplateConfig,omitempty"`
	// ClientUpdate keeps the library of soft vNPUs in /opt/xpu on the host. Its default image
	// follows the pool's chip.
	ClientUpdate Child `json:"clientUpdate,omitzero"`
	// DevicePlugin offers the cards as huawei.com/vnpu-number, in place of MindCluster's device plugin.
	DevicePlugin VNPUDevicePlugin `json:"devicePlugin,omitzero"`
	// Exporter serves the vNPUs' Prometheus metrics. It is off unless managed is true.
	Exporter VNPUExporter `json:"exporter,omitzero"`
}

// VNPUDevicePlugin is the virtual NPU stack's device plugin.
type VNPUDevicePlugin struct {
	Child `json:",inline"`
	// DeviceSplitCount is how many vNPUs each card can hold.
	DeviceSplitCount int32 `json:"deviceSplitCount,omitempty" default:"20"`
	// LoggingConsole also logs to the container's output.
	LoggingConsole *bool `json:"loggingConsole,omitempty" default:"true"`
}

// VNPUExporter is the virtual NPU stack's exporter.
type VNPUExporter struct {
	Child `json:",inline"`
	// Port is the exporter's port, from 1025 to 40000. Its Service uses the cluster-wide value.
	Port int32 `json:"port,omitempty" default:"8082"`
	// HTTPS serves the metrics over TLS, with a certificate that you mount.
	HTTPS bool `json:"https,omitempty"`
	// ServiceMonitor renders a ServiceMonitor for every pool's exporters. It needs the
	// Prometheus operator's CRDs, and is cluster-wide.
	ServiceMonitor Switch `json:"serviceMonitor,omitzero"`
}

// On reports whether the section is switched on.
func (v VNPU) On() bool { return isTrue(v.Managed) }

// UsesVNPU reports whether the section is on, cluster-wide or in any pool.
func (s *Spec) UsesVNPU() bool {
	return s.VNPU.On() || slices.ContainsFunc(s.Pools, func(p Pool) bool { return p.VNPU.On() })
}

func isTrue(value *bool) bool { return value != nil && *value }
