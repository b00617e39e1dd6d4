package object

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// encodeBlock returns the bytes that Encode would, for a mapping that fromTree made. The library's encoder keeps every event of a
// document in memory, which would be a third of a render's time. So the layout is written here, and only text that needs care goes to it.
func encodeBlock(mapping *yaml.Node) ([]byte, error) {
	var w blockWriter
	w.collection(mapping, "")
	return w.out.Bytes(), w.err
}

type blockWriter struct {
	out bytes.Buffer
	err error
}

// longestSimpleKey is where the library changes to "? key".
const longestSimpleKey = 128

// collection writes a mapping or a list. The first line's indent has been written.
func (w *blockWriter) collection(n *yaml.Node, indent string) {
	entrySize := 1
	if n.Kind == yaml.MappingNode {
		entrySize = 2
	}
	lineStart := ""
	for entry := range slices.Chunk(n.Content, entrySize) {
		w.out.WriteString(lineStart)
		lineStart = indent
		hasLongKey := n.Kind == yaml.MappingNode && len(entry[0].Value) > longestSimpleKey
		switch {
		case hasLongKey || slices.ContainsFunc(entry, needsCare):
			w.throughLibrary(&yaml.Node{Kind: n.Kind, Content: entry}, indent)
		case n.Kind == yaml.MappingNode:
			w.pair(entry[0], entry[1], indent)
		default:
			w.item(entry[0], indent)
		}
	}
}

func (w *blockWriter) pair(key, value *yaml.Node, indent string) {
	w.out.WriteString(inline(key))
	if len(value.Content) == 0 {
		w.out.WriteString(": " + inline(value) + "\n")
		return
	}
	// A list stands at its key's indent.
	if value.Kind == yaml.MappingNode {
		indent += "  "
	}
	w.out.WriteString(":\n" + indent)
	w.collection(value, indent)
}

func (w *blockWriter) item(value *yaml.Node, indent string) {
	w.out.WriteString("- ")
	if len(value.Content) == 0 {
		w.out.WriteString(inline(value) + "\n")
		return
	}
	w.collection(value, indent+"  ")
}

func (w *blockWriter) throughLibrary(entry *yaml.Node, indent string) {
	text, err := Encode(entry)
	if err != nil {
		w.err = err
	}
	lineStart := ""
	for line := range bytes.Lines(text) {
		if line[0] != '\n' {
			w.out.WriteString(lineStart)
		}
		w.out.Write(line)
		lineStart = indent
	}
}

// inline returns the text of an empty collection, or of a scalar that needs no care.
func inline(n *yaml.Node) string {
	switch {
	case n.Kind == yaml.MappingNode:
		return "{}"
	case n.Kind == yaml.SequenceNode:
		return "[]"
	case n.Style == yaml.DoubleQuotedStyle:
		return `"` + n.Value + `"`
	}
	return n.Value
}

// needsCare reports whether a scalar may need an escape, a block, or quotes that its style does not ask for.
func needsCare(n *yaml.Node) bool {
	likeSyntax := strings.HasPrefix(n.Value, "---") || strings.HasSuffix(n.Value, ":")
	return likeSyntax || strings.Trim(n.Value, harmless) != ""
}

const harmless = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:=*"
