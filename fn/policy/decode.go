package policy

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/npu-render/npu-render/fn/internal/finding"
)

// Decode reads the one policy in data: YAML or JSON, in UTF-8 or UTF-16, alone,
// among other documents or in a List. It always returns a document; what was
// wrong comes with the findings of rendering it. file is only a name for them.
func Decode(file string, data []byte) *Document {
	doc := &Document{File: file, places: map[string]place{}}
	root, failure := doc.find(data)
	if failure != nil {
		doc.found = Findings{*failure}
		return doc
	}
	doc.places[""] = place{root.Line, root.Column}

	var policy NPUClusterPolicy
	d := decoder{places: doc.places}
	d.value(root, reflect.ValueOf(&policy).Elem(), nil, "")
	d.count(len(policy.Spec.Pools), maxPools, "pools")
	d.count(len(policy.Spec.Patches), maxPatches, "patches")
	doc.found = d.found
	if doc.Has("spec") && !d.gaveUp {
		applyDefaults(reflect.ValueOf(&policy.Spec).Elem())
		doc.Policy = &policy
	}
	return doc
}

// find returns the policy's node, and keeps the text that it was parsed from.
func (d *Document) find(data []byte) (*yaml.Node, *Finding) {
	if len(data) > MaxSize {
		f := finding.New(finding.LimitExceeded, nil, "the input is larger than %d MiB", MaxSize>>20).
			WithFix("Pass the policy alone, without other manifests.")
		return nil, &f
	}
	text, failure := plainText(data)
	if d.Text = text; failure != nil {
		return nil, failure
	}
	roots, failure := parse(text)
	if failure != nil {
		return nil, failure
	}
	switch found := policiesIn(roots); len(found) {
	case 0:
		return nil, noPolicy(text, roots)
	case 1:
		return found[0], nil
	default:
		return nil, at(found[1], finding.New(finding.MultiplePolicies, nil,
			"this is a second policy; the first starts on line %d", found[0].Line))
	}
}

func policiesIn(nodes []*yaml.Node) []*yaml.Node {
	var found []*yaml.Node
	for _, n := range nodes {
		n = resolve(n)
		kind := lookup(n, "kind")
		switch {
		case n.Kind == yaml.SequenceNode:
			found = append(found, policiesIn(n.Content)...)
		case kind == nil:
		case strings.EqualFold(strings.Trim(kind.Value, curlyQuotes), Kind):
			found = append(found, n)
		case strings.HasSuffix(kind.Value, "List") && lookup(n, "items") != nil:
			found = append(found, policiesIn(lookup(n, "items").Content)...)
		}
	}
	return found
}

// noPolicy says what the input is instead.
func noPolicy(text []byte, roots []*yaml.Node) *Finding {
	if len(roots) == 0 {
		f := finding.New(finding.NoPolicy, nil, "the input is empty")
		return &f
	}
	if line := firstLine(text, func(line string) bool { return strings.Contains(line, "kind") && strings.Contains(line, Kind) }); line > 0 {
		f := finding.New(finding.NoPolicy, nil, "this line names the policy's kind, but is not the key \"kind\" at the top of a document").
			WithFix("Write `kind: %s` with ordinary characters and no indentation.", Kind)
		f.Line = line
		return &f
	}
	first := roots[0]
	if kind := lookup(first, "kind"); kind != nil {
		return at(kind, finding.New(finding.NoPolicy, nil, "the input holds no %s; its first object has kind %q", Kind, kind.Value))
	}
	if slices.ContainsFunc([]string{"images", "daemonSets", "driver", "devicePlugin", "ociRuntime", "nfd", "operator"},
		func(key string) bool { return lookup(first, key) != nil }) {
		return at(first, finding.New(finding.HelmValues, nil, "the input has no kind and has sections at its top, as Helm values do"))
	}
	return at(first, finding.New(finding.NoPolicy, nil, "the input has no kind"))
}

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
	// merged is true for an entry that came through a merge key, and so gives way
	// to an earlier entry of the same name.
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
		if key.Tag != "!!merge" || slices.ContainsFunc(sources, func(s *yaml.Node) bool { return resolve(s).Kind != yaml.MappingNode }) {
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
