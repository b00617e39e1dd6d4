package node

import (
	"slices"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
)

// LabelPlugin holds the Plugin that has a node's cards, unless that is PluginDefault. The DaemonSets of
// the other two select on it, and the agent writes it only once no job holds a card through another plugin.
const LabelPlugin = "npu.openfuyao.com/plugin"

// Plugin is a way of handing a node's cards to pods.
type Plugin string

// The plugins.
const (
	// PluginDefault is MindCluster's device plugin, or one of the user's own.
	PluginDefault Plugin = ""
	PluginVNPU    Plugin = "vnpu"
	PluginDRA     Plugin = "dra"
)

// Component returns the component that runs the plugin.
func (p Plugin) Component() Component {
	switch p {
	case PluginVNPU:
		return catalog.VNPUDevicePlugin
	case PluginDRA:
		return catalog.DRAKubeletPlugin
	}
	return DevicePlugin
}

// Title names the plugin in a sentence, after "the".
func (p Plugin) Title() string {
	switch p {
	case PluginVNPU:
		return "vNPU plugin"
	case PluginDRA:
		return "DRA plugin"
	}
	return "device plugin"
}

// PluginLabels lists the labels that the agent writes for vNPU and DRA.
func PluginLabels() []string { return []string{LabelPlugin, ascend.LabelVNPU} }

// UsesPluginLabels reports whether any pool needs one of PluginLabels. Only then may the agent change them.
func (c Config) UsesPluginLabels() bool {
	return slices.ContainsFunc(c.Pools, func(p Pool) bool { return p.Settings.Plugin != PluginDefault || p.Settings.VNPULabel })
}

// UsesDRA reports whether any pool offers its cards in ResourceSlices.
func (c Config) UsesDRA() bool {
	return slices.ContainsFunc(c.Pools, func(p Pool) bool { return p.Settings.Plugin == PluginDRA })
}
