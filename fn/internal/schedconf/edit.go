package schedconf

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/npu-render/npu-render/fn/internal/release"
)

func isNPU(name string) bool { return strings.HasPrefix(name, release.PluginPrefix) }

func nameOf(entry *yaml.Node) string { return get(entry, "name").Value }

// pluginLists returns each tier's list of plugins.
func (c *Config) pluginLists() []*yaml.Node {
	var lists []*yaml.Node
	for _, tier := range get(c.root, "tiers").Content {
		lists = append(lists, get(tier, "plugins"))
	}
	return lists
}

// Lists reports whether a tier has a plugin of that name.
func (c *Config) Lists(plugin string) bool {
	return slices.ContainsFunc(c.pluginLists(), func(list *yaml.Node) bool {
		return slices.ContainsFunc(list.Content, func(entry *yaml.Node) bool { return nameOf(entry) == plugin })
	})
}

// PluginNames lists the names under which the NPU plugin is configured, each once.
func (c *Config) PluginNames() []string {
	var names []string
	for _, list := range c.pluginLists() {
		for _, entry := range list.Content {
			if name := nameOf(entry); isNPU(name) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// NamePlugin lists the NPU plugin under each of the names, where it first stands
// and with the switches that it has there. Its other entries go.
func (c *Config) NamePlugin(names []string) {
	for _, list := range c.pluginLists() {
		var entries []*yaml.Node
		for _, entry := range list.Content {
			if !isNPU(nameOf(entry)) {
				entries = append(entries, entry)
				continue
			}
			for _, name := range names {
				budget := maxValues
				named := clone(entry, &budget, 0)
				get(named, "name").SetString(name)
				entries = append(entries, named)
			}
			names = nil
		}
		list.Content = entries
	}
}

// LeadWithGang arranges the first tier as the vendor does for Volcano 1.12: gang,
// then the NPU plugin, which also decides on preemption and reclaiming.
func (c *Config) LeadWithGang() {
	entries := c.pluginLists()[0].Content
	place := func(entry *yaml.Node) int {
		switch name := nameOf(entry); {
		case name == "gang":
			return 0
		case isNPU(name):
			return 1
		}
		return 2
	}
	slices.SortStableFunc(entries, func(a, b *yaml.Node) int { return cmp.Compare(place(a), place(b)) })
	for _, entry := range entries {
		if isNPU(nameOf(entry)) {
			ensure(entry, "enablePreemptable", yaml.ScalarNode).Value = "true"
			ensure(entry, "enableReclaimable", yaml.ScalarNode).Value = "true"
		}
	}
}

// params returns the NPU plugin's entry among the configurations, or an empty node.
func (c *Config) params() *yaml.Node {
	for _, entry := range get(c.root, "configurations").Content {
		if nameOf(entry) == paramsName {
			return entry
		}
	}
	return &yaml.Node{}
}

// Param returns one of the NPU plugin's parameters, or "".
func (c *Config) Param(key string) string { return get(get(c.params(), "arguments"), key).Value }

// SetParam sets one of the NPU plugin's parameters.
func (c *Config) SetParam(key, value string) {
	entry := c.params()
	if entry.Kind == 0 {
		entry.Kind = yaml.MappingNode
		ensure(entry, "name", yaml.ScalarNode).Value = paramsName
		list := ensure(c.root, "configurations", yaml.SequenceNode)
		list.Content = append(list.Content, entry)
	}
	n := ensure(ensure(entry, "arguments", yaml.MappingNode), key, yaml.ScalarNode)
	n.Value, n.Tag, n.Style = value, "!!str", yaml.DoubleQuotedStyle
}

// DropParam removes one of the NPU plugin's parameters.
func (c *Config) DropParam(key string) {
	arguments := get(c.params(), "arguments")
	for i := 0; i < len(arguments.Content); i += 2 {
		if arguments.Content[i].Value == key {
			arguments.Content = slices.Delete(arguments.Content, i, i+2)
		}
	}
}

// QuoteParams turns bare numbers and booleans among the NPU plugin's parameters
// into text, which is all that the plugin reads.
func (c *Config) QuoteParams() {
	for pair := range slices.Chunk(get(c.params(), "arguments").Content, 2) {
		if value := pair[1]; value.Tag == "!!bool" || value.Tag == "!!int" || value.Tag == "!!float" {
			value.Tag, value.Style = "!!str", yaml.DoubleQuotedStyle
		}
	}
}
