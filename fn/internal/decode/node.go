package decode

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/npu-render/npu-render/fn/internal/finding"
)

// lookup returns the value of a mapping's key, in any letter case.
func lookup(n *yaml.Node, key string) *yaml.Node {
	if n.Kind != yaml.MappingNode {
		return nil
	}
	for _, e := range entries(n) {
		if strings.EqualFold(e.key.Value, key) {
			return e.value
		}
	}
	return nil
}

type entry struct {
	key, value *yaml.Node
	// merged is true for an entry that came through a merge key. An earlier entry
	// of the same name overrides it.
	merged bool
}

// entries lists a mapping's own entries and then those of its merge keys, with
// aliases resolved. A merge key that holds no mapping stays an entry.
func entries(n *yaml.Node) []entry {
	var own, merged []entry
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := resolve(n.Content[i]), resolve(n.Content[i+1])
		sources := []*yaml.Node{value}
		if value.Kind == yaml.SequenceNode {
			sources = value.Content
		}
		onlyMappings := !slices.ContainsFunc(sources, func(s *yaml.Node) bool { return resolve(s).Kind != yaml.MappingNode })
		if key.Tag != "!!merge" || !onlyMappings {
			own = append(own, entry{key: key, value: value})
			continue
		}
		for _, source := range sources {
			for _, e := range entries(resolve(source)) {
				e.merged = true
				merged = append(merged, e)
			}
		}
	}
	return append(own, merged...)
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

// at puts a finding at a node's place.
func at(n *yaml.Node, f finding.Finding) *finding.Finding {
	f.Line, f.Column = n.Line, n.Column
	return &f
}

// onLine puts a finding on a line, or for 0 on the whole file.
func onLine(line int, f finding.Finding) *finding.Finding {
	f.Line = line
	return &f
}
