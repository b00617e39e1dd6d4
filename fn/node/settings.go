package node

import "github.com/npu-render/npu-render/internal/ascend"

// SettingsKey is the second key of the agent's ConfigMap, and holds Settings. It is absent
// if they are all unset.
const SettingsKey = "settings.yaml"

// Settings holds what Config cannot: the first agents refuse a ConfigKey with a field that they
// do not know. Whoever reads Settings passes over unknown fields, so every new setting goes here.
type Settings struct {
	// Pools is keyed by name.
	Pools map[string]PoolSettings `json:"pools,omitempty"`
}

// PoolSettings are a pool's Settings. With the zero value an agent behaves as if it did not know them.
type PoolSettings struct {
	// Disabled is true for a DefaultPool that takes no nodes.
	Disabled bool `json:"disabled,omitempty"`
	// NetworkRequired keeps a node from being ready while a card has no link or no address.
	NetworkRequired bool `json:"networkRequired,omitempty"`
	// LinkRule says which jobs the scheduler keeps off a card whose link is down:
	// "allJobs", "multiPodJobs", or none.
	LinkRule LinkRule `json:"linkRule,omitempty"`
	// Plugin hands the pool's cards to pods.
	Plugin Plugin `json:"plugin,omitempty"`
	// SplitCount is how often PluginVNPU is told to offer each card, and DRADriver the name of PluginDRA.
	SplitCount int    `json:"splitCount,omitempty"`
	DRADriver  string `json:"draDriver,omitempty"`
	// VNPULabel gives the nodes huawei.com/vnpu=ready, as the operator does.
	VNPULabel bool `json:"vnpuLabel,omitempty"`
	// Layout is how the pool's cards are cut and offered, as in AnnotationLayout. It is empty in a pool without sharing.
	Layout string `json:"layout,omitempty"`
}

// LinkRule is the type of PoolSettings.LinkRule.
type LinkRule = ascend.LinkRule

// Settings collects the settings of the pools.
func (c Config) Settings() Settings {
	settings := Settings{Pools: map[string]PoolSettings{}}
	for _, pool := range c.Pools {
		if pool.Settings != (PoolSettings{}) {
			settings.Pools[pool.Name] = pool.Settings
		}
	}
	return settings
}

// SetSettings gives each pool its settings.
func (c *Config) SetSettings(settings Settings) {
	for i := range c.Pools {
		c.Pools[i].Settings = settings.Pools[c.Pools[i].Name]
	}
}
