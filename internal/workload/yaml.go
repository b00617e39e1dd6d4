package workload

import (
	"bytes"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// value is a piece of a YAML document that keeps its order and its comments.
type value struct{ node *yaml.Node }

// entry is a key of a mapping. why becomes the comment above it.
type entry struct {
	key   string
	value value
	why   string
}

// text is quoted wherever a reader could take it for anything else.
func text(s string) value {
	var node yaml.Node
	_ = node.Encode(s) // Any string can be encoded.
	return value{&node}
}

func number(n int) value {
	return value{&yaml.Node{Kind: yaml.ScalarNode, Tag: "!!int", Value: strconv.Itoa(n)}}
}

func truth() value { return value{&yaml.Node{Kind: yaml.ScalarNode, Tag: "!!bool", Value: "true"}} }

// mapping leaves out the entries that hold an empty mapping or list.
func mapping(entries ...entry) value {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, e := range entries {
		if e.value.node.Kind != yaml.ScalarNode && len(e.value.node.Content) == 0 {
			continue
		}
		key := text(e.key).node
		key.HeadComment = e.why
		node.Content = append(node.Content, key, e.value.node)
	}
	return value{node}
}

func list(items ...value) value {
	node := &yaml.Node{Kind: yaml.SequenceNode}
	for _, item := range items {
		node.Content = append(node.Content, item.node)
	}
	return value{node}
}

func (v value) text() ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err := encoder.Encode(v.node)
	return out.Bytes(), err
}
