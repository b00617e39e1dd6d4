package pin

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/npu-render/npu-render/fn/policy"
)

// A YAML library that writes the file anew would change its quotes, indentation and
// empty lines. So the parser only finds the places, and the text itself is edited.

// editor collects the edits of one file.
type editor struct {
	*file
	// step is the file's indentation of one level.
	step string
}

// edit sets digests in text. plain is the same text as the decoder has cleaned it.
// A file that it cannot edit comes back unchanged or wrong, so the result must be checked.
func edit(text string, plain []byte, digests Digests) string {
	e := editor{file: newFile(text), step: "  "}
	parent, path := findPolicy(plain), []string{"spec", "images", "digests"}
	var parentKey *yaml.Node
	for parent != nil && len(path) > 0 {
		key, value := member(parent, func(key string) bool { return strings.EqualFold(key, path[0]) })
		if key == nil {
			break
		}
		if isFilledBlock(value) && value.Content[0].Column > key.Column {
			e.step = strings.Repeat(" ", value.Content[0].Column-key.Column)
		}
		if path = path[1:]; value.Kind != yaml.MappingNode {
			e.replaceNull(parent, key, value, path, digests)
			return e.String()
		}
		parent, parentKey = value, key
	}
	if parentKey == nil {
		return text
	}
	added := maps.Clone(digests)
	for image, digest := range digests {
		if _, value := member(parent, func(key string) bool { return key == image }); value != nil && len(path) == 0 {
			e.replaceScalar(value, digest)
			delete(added, image)
		}
	}
	switch {
	case len(added) == 0:
	case parent.Style&yaml.FlowStyle != 0:
		e.addToFlow(parent, path, added)
	default:
		e.addToBlock(parentKey, parent, path, added)
	}
	return e.String()
}

// jsonOnly matches the characters that JSON allows and the YAML parser does not.
var jsonOnly = regexp.MustCompile(`\\.|\t`)

// findPolicy returns the policy's node, among other documents or in a list.
func findPolicy(plain []byte) *yaml.Node {
	if json.Valid(plain) {
		// Only the places matter, so each is hidden behind as many spaces.
		plain = jsonOnly.ReplaceAllFunc(plain, func(match []byte) []byte { return bytes.Repeat([]byte(" "), len(match)) })
	}
	decoder := yaml.NewDecoder(bytes.NewReader(plain))
	for {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return nil
		}
		if found := policyAmong(document.Content); found != nil {
			return found
		}
	}
}

func policyAmong(nodes []*yaml.Node) *yaml.Node {
	for _, n := range nodes {
		_, kind := member(n, func(key string) bool { return strings.EqualFold(key, "kind") })
		if kind != nil && strings.EqualFold(kind.Value, policy.Kind) {
			return n
		}
		if _, items := member(n, func(key string) bool { return strings.EqualFold(key, "items") }); items != nil {
			n = items
		}
		if n.Kind != yaml.SequenceNode {
			continue
		}
		if found := policyAmong(n.Content); found != nil {
			return found
		}
	}
	return nil
}

// member finds an entry of a mapping. For an alias, the value is the node that it stands for.
func member(mapping *yaml.Node, wanted func(key string) bool) (key, value *yaml.Node) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if mapping.Kind == yaml.MappingNode && wanted(pair[0].Value) {
			return pair[0], cmp.Or(pair[1].Alias, pair[1])
		}
	}
	return nil, nil
}

func isFilledBlock(n *yaml.Node) bool {
	return n.Kind == yaml.MappingNode && n.Style&yaml.FlowStyle == 0 && len(n.Content) > 0
}

// replaceScalar keeps the value's quotes, anchor and comment.
func (e editor) replaceScalar(value *yaml.Node, digest string) {
	at := e.offset(value)
	switch {
	case value.Value == "" && value.Style == 0:
		e.replace(at, 0, " "+digest)
	case value.Value == "":
		e.replace(at+len(`"`), 0, digest)
	case value.Tag == "!!null":
		e.replace(at, len(value.Value), strconv.Quote(digest))
	default:
		e.replace(at+max(strings.Index(e.text[at:], value.Value), 0), len(value.Value), digest)
	}
}

// replaceNull fills in a key that has no value, or null.
func (e editor) replaceNull(parent, key, null *yaml.Node, path []string, digests Digests) {
	at := e.offset(null)
	if parent.Style&yaml.FlowStyle != 0 {
		e.replace(at, len(null.Value), "{"+strings.Join(flowEntries(path, digests), ", ")+"}")
		return
	}
	if null.Value != "" {
		start := len(strings.TrimRight(e.text[:at], " "))
		e.replace(start, at+len(null.Value)-start, "")
	}
	e.addLines(key.Line, e.blockLines(indentOf(key)+e.step, path, digests))
}

// addToBlock adds at the mapping's end if the last entry is one line, and otherwise at
// its start. Either way, each comment stays with the entry that it is about.
func (e editor) addToBlock(key, mapping *yaml.Node, path []string, digests Digests) {
	first, last := mapping.Content[0], mapping.Content[len(mapping.Content)-1]
	line := key.Line
	if mapping.Anchor != "" {
		line = mapping.Line
	}
	isBlockText := last.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
	if last.Kind == yaml.ScalarNode && !isBlockText && strings.Contains(e.line(last.Line), last.Value) {
		line = last.Line
	}
	e.addLines(line, e.blockLines(indentOf(first), path, digests))
}

// addToFlow adds after the opening brace, in a form that is both JSON and YAML.
func (e editor) addToFlow(mapping *yaml.Node, path []string, digests Digests) {
	at, entries := e.offset(mapping), flowEntries(path, digests)
	at += strings.Index(e.text[at:], "{") + len("{")
	if len(mapping.Content) == 0 {
		e.replace(at, 0, strings.Join(entries, ", "))
		return
	}
	first := mapping.Content[0]
	before := e.text[e.starts[first.Line-1]:e.offset(first)]
	if strings.TrimSpace(before) != "" {
		e.replace(at, 0, strings.Join(entries, ", ")+", ")
		return
	}
	for i := range entries {
		entries[i] = before + entries[i] + ","
	}
	e.addLines(mapping.Line, entries)
}

func indentOf(key *yaml.Node) string { return strings.Repeat(" ", key.Column-1) }

// blockLines writes the digests below the keys of path.
func (e editor) blockLines(indent string, path []string, digests Digests) []string {
	var lines []string
	for _, key := range path {
		lines = append(lines, indent+key+":")
		indent += e.step
	}
	for _, image := range slices.Sorted(maps.Keys(digests)) {
		key := image
		if !strings.Contains(image, "/") || strings.HasPrefix(image, "[") {
			key = strconv.Quote(image) // YAML could take it for a number, a truth value or a list.
		}
		lines = append(lines, indent+key+": "+digests[image])
	}
	return lines
}

func flowEntries(path []string, digests Digests) []string {
	if len(path) > 0 {
		return []string{strconv.Quote(path[0]) + ": {" + strings.Join(flowEntries(path[1:], digests), ", ") + "}"}
	}
	var entries []string
	for _, image := range slices.Sorted(maps.Keys(digests)) {
		entries = append(entries, strconv.Quote(image)+": "+strconv.Quote(digests[image]))
	}
	return entries
}
