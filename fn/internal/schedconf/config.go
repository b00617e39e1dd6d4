// Package schedconf reads and edits volcano-scheduler.conf. It works on the parsed
// document, so that comments, and settings that it does not know, are kept.
package schedconf

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/internal/ascend"
)

// Key is the file's name in the scheduler's ConfigMap.
const Key = ascend.SchedulerConfigKey

// Limits. The vendor's file is about 1 KiB, with some 100 keys and values.
const (
	maxSize   = 256 << 10
	maxValues = 20_000
	maxDepth  = 32
)

const paramsName = ascend.SchedulerParams

// Config is a configuration that has the shape the scheduler needs.
type Config struct {
	document, root *yaml.Node
}

// Parse reads a configuration. Its error says what the scheduler would trip on.
func Parse(text string) (*Config, error) {
	if len(text) > maxSize {
		return nil, fmt.Errorf("it is larger than %d KiB", maxSize>>10)
	}
	var parsed yaml.Node
	if err := yaml.Unmarshal([]byte(text), &parsed); err != nil {
		return nil, fmt.Errorf("it is not YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
	}
	budget := maxValues
	document := clone(&parsed, &budget, 0)
	if budget < 0 {
		return nil, fmt.Errorf("it has more than %d values or %d levels, with its aliases expanded", maxValues, maxDepth)
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("it is not a mapping with actions and tiers; the field holds the file's text, not a ConfigMap's name")
	}
	c := &Config{document, document.Content[0]}
	return c, c.check()
}

// clone copies a node with its aliases expanded, so that an edit has one effect.
// It leaves the budget negative if the copy is cut short.
func clone(n *yaml.Node, budget *int, depth int) *yaml.Node {
	if *budget -= 1 + len(n.Value)/64; depth > maxDepth {
		*budget = -1
	}
	if *budget < 0 {
		return &yaml.Node{}
	}
	if n.Kind == yaml.AliasNode {
		return clone(n.Alias, budget, depth+1)
	}
	copied := *n
	copied.Anchor, copied.Content = "", nil
	for _, child := range n.Content {
		copied.Content = append(copied.Content, clone(child, budget, depth+1))
	}
	if copied.Kind == yaml.MappingNode && *budget >= 0 {
		inlineMerges(&copied)
	}
	return &copied
}

// inlineMerges replaces a mapping's merge keys with the entries that they bring.
func inlineMerges(mapping *yaml.Node) {
	var own, sources []*yaml.Node
	for pair := range slices.Chunk(mapping.Content, 2) {
		switch {
		case pair[0].Tag != "!!merge":
			own = append(own, pair...)
		case pair[1].Kind == yaml.SequenceNode:
			sources = append(sources, pair[1].Content...)
		default:
			sources = append(sources, pair[1])
		}
	}
	if slices.ContainsFunc(sources, func(n *yaml.Node) bool { return n.Kind != yaml.MappingNode }) {
		return // Decoding refuses it.
	}
	mapping.Content = own
	for _, source := range sources {
		for pair := range slices.Chunk(source.Content, 2) {
			if object.Child(mapping, pair[0].Value) == nil {
				mapping.Content = append(mapping.Content, pair...)
			}
		}
	}
}

func (c *Config) check() error {
	// Decoding finds repeated keys and wrong types, with their lines.
	type entry struct {
		Name      string               `yaml:"name"`
		Arguments map[string]yaml.Node `yaml:"arguments"`
		Switches  map[string]yaml.Node `yaml:",inline"`
	}
	var file struct {
		Actions string `yaml:"actions"`
		Tiers   []struct {
			Plugins []*entry `yaml:"plugins"`
		} `yaml:"tiers"`
		Configurations []entry           `yaml:"configurations"`
		Metrics        map[string]string `yaml:"metrics"`
	}
	var wrong *yaml.TypeError
	if err := c.root.Decode(&file); errors.As(err, &wrong) {
		cause, _, _ := strings.Cut(wrong.Errors[0], " into ")
		return errors.New(strings.Replace(cause, "cannot unmarshal !!", "unexpected ", 1))
	} else if err != nil {
		return err
	}
	if strings.TrimSpace(file.Actions) == "" {
		return errors.New("it has no actions, so nothing would be scheduled")
	}
	if len(file.Tiers) == 0 {
		return errors.New("it has no tiers")
	}
	seen := map[string]bool{}
	for i, tier := range file.Tiers {
		hierarchical, proportion := false, false
		for _, plugin := range tier.Plugins {
			switch {
			case plugin == nil || plugin.Name == "":
				return fmt.Errorf("a plugin of tier %d has no name", i+1)
			case seen[plugin.Name] && !isNPU(plugin.Name):
				return fmt.Errorf("plugin %q is listed twice, and would be opened twice", plugin.Name)
			}
			seen[plugin.Name] = true
			on, err := switchesOn(plugin.Switches)
			if err != nil {
				return fmt.Errorf("plugin %q: %w", plugin.Name, err)
			}
			if plugin.Name == "drf" && on["enableHierarchy"] {
				hierarchical = true
			}
			proportion = proportion || plugin.Name == "proportion"
		}
		if hierarchical && proportion {
			return fmt.Errorf("tier %d has both proportion and drf with enableHierarchy, for which the scheduler drops the whole file", i+1)
		}
	}
	return nil
}

// switchesOn reads a plugin's switches, such as enablePreemptable.
func switchesOn(entries map[string]yaml.Node) (map[string]bool, error) {
	on := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		var value bool
		if n := entries[key]; strings.HasPrefix(key, "enable") && n.Decode(&value) != nil {
			return nil, fmt.Errorf("%s is not a bare true or false, for which the scheduler drops the whole file", key)
		}
		on[key] = value
	}
	return on, nil
}

// Actions lists the actions, as the scheduler splits them. A trailing comma makes an empty one.
func (c *Config) Actions() []string {
	actions := strings.Split(get(c.root, "actions").Value, ",")
	for i, action := range actions {
		actions[i] = strings.TrimSpace(action)
	}
	return actions
}

// UnknownKeys lists the top-level keys that the scheduler would ignore.
func (c *Config) UnknownKeys() []string {
	var unknown []string
	for pair := range slices.Chunk(c.root.Content, 2) {
		if !slices.Contains([]string{"actions", "tiers", "configurations", "metrics"}, pair[0].Value) {
			unknown = append(unknown, pair[0].Value)
		}
	}
	return unknown
}

// Text returns the configuration, having made sure that it reads back.
func (c *Config) Text() (string, error) {
	text, err := object.Encode(c.document)
	if err == nil {
		_, err = Parse(string(text))
	}
	return string(text), err
}

// get returns the value of a key; for a node without it, an empty node.
func get(n *yaml.Node, key string) *yaml.Node {
	if n.Kind == yaml.MappingNode {
		if value := object.Child(n, key); value != nil {
			return value
		}
	}
	return &yaml.Node{}
}

// ensure returns the value of a key, which it adds if it is missing or null.
func ensure(mapping *yaml.Node, key string, kind yaml.Kind) *yaml.Node {
	value := object.Child(mapping, key)
	if value == nil {
		value = &yaml.Node{}
		mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, value)
	}
	if value.Kind != kind {
		*value = yaml.Node{Kind: kind}
	}
	return value
}
