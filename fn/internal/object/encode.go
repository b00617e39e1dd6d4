package object

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// Encode returns the text of a node, indented as kustomize does it.
func Encode(n *yaml.Node) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(n); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return out.Bytes(), err
}

// Marshal returns the YAML of a value that has a JSON form, with keys sorted and text
// quoted wherever a reader of YAML 1.1 or 1.2 could take it for something else.
func Marshal[T any](value T) ([]byte, error) {
	n, err := toNode(value)
	if err != nil {
		return nil, err
	}
	return Encode(n)
}

func toNode[T any](value T) (*yaml.Node, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return NodeFromJSON(data)
}

// NodeFromJSON returns JSON as a node, in the form that Marshal describes.
func NodeFromJSON(data []byte) (*yaml.Node, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); err != nil {
		return nil, err
	}
	return fromTree(tree), nil
}

// fromTree converts what encoding/json decodes into. Nulls, which Go's zero
// values leave behind, are dropped.
func fromTree(tree any) *yaml.Node {
	switch tree := tree.(type) {
	case map[string]any:
		n := &yaml.Node{Kind: yaml.MappingNode, Content: make([]*yaml.Node, 0, 2*len(tree))}
		keys := slices.AppendSeq(make([]string, 0, len(tree)), maps.Keys(tree))
		slices.Sort(keys)
		for _, key := range keys {
			if tree[key] != nil {
				n.Content = append(n.Content, textNode(key), fromTree(tree[key]))
			}
		}
		return n
	case []any:
		n := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range tree {
			n.Content = append(n.Content, fromTree(item))
		}
		return n
	case string:
		return textNode(tree)
	default:
		literal, _ := json.Marshal(tree) // A number, a boolean or null cannot fail.
		n := &yaml.Node{Kind: yaml.ScalarNode, Value: string(literal)}
		n.Tag = n.ShortTag() // kyaml takes a node without a tag for text.
		return n
	}
}

// The words that YAML 1.1, which kubectl reads, takes for a boolean or a null.
var keywords = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}

func textNode(text string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Style: yaml.DoubleQuotedStyle}
	printable := !strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) })
	word := strings.TrimLeft(text, "-")
	keyword := slices.Contains(keywords, strings.ToLower(text))
	switch {
	case word == "" || !printable || keyword:
	case strings.Contains(text, "\n"):
		// A block cannot show blanks at its start or end faithfully.
		if text[0] > ' ' && !strings.HasSuffix(text, "\n\n") {
			n.Style = yaml.LiteralStyle
		}
	case unicode.IsLetter(rune(word[0])) || word[0] == '/':
		n.Style = 0 // The encoder still quotes what YAML's own syntax would break on.
	}
	return n
}
