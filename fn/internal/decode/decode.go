// Package decode reads a policy, or workloads, from the bytes of a file into Go values. It keeps
// each field's line and each scalar's spelling, and reports every mistake, not only the
// first. It knows the policy's types only by their struct tags.
package decode

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/internal/fields"
)

// Result is what reading found, apart from the values.
type Result struct {
	// Text is the input as UTF-8.
	Text     []byte
	Findings finding.List
	Places   Places
	// Stopped is true if the object was not read to its end.
	Stopped bool
}

// Object reads the one object of a kind in data into target.
func Object[T any](data []byte, kind string, target *T) Result {
	var d decoder
	root, failure := d.find(data, kind)
	if failure != nil {
		return Result{Text: d.Text, Findings: finding.List{*failure}, Stopped: true}
	}
	d.Places = Places{"": placeOf(root)}
	d.value(root, reflect.ValueOf(target).Elem(), nil, fields.Field{})
	return d.Result
}

// documents returns data as UTF-8, and the root of each of its documents.
func documents(data []byte) (text []byte, roots []*yaml.Node, failure *finding.Finding) {
	if len(data) > MaxSize {
		return nil, nil, onLine(0, finding.New(finding.LimitExceeded, nil, "the input is larger than %d MiB", MaxSize>>20).
			WithFix("Pass the policy alone, without other manifests."))
	}
	if text, failure = plainText(data); failure == nil {
		roots, failure = parse(text)
	}
	return text, roots, failure
}

// find returns the object's node, and keeps the text that it was parsed from.
func (d *decoder) find(data []byte, kind string) (*yaml.Node, *finding.Finding) {
	text, roots, failure := documents(data)
	d.Text = text
	if failure != nil {
		return nil, failure
	}
	isOther := func(n *yaml.Node) bool {
		written := lookup(n, "kind")
		return written == nil || !strings.EqualFold(strings.Trim(written.Value, curlyQuotes), kind)
	}
	switch found := slices.DeleteFunc(objectsIn(roots), isOther); len(found) {
	case 0:
		return nil, noPolicy(text, roots, kind)
	case 1:
		d.reportStray(roots)
		return found[0], nil
	default:
		return nil, at(found[1], finding.New(finding.MultiplePolicies, nil,
			"this is a second policy; the first starts on line %d", found[0].Line))
	}
}

// reportStray reports each document that is no object: most likely a part of the policy that a --- has cut off.
func (d *decoder) reportStray(roots []*yaml.Node) {
	for _, root := range roots {
		if root.Kind != yaml.MappingNode || lookup(root, "kind") != nil {
			continue
		}
		if slices.ContainsFunc(entries(root), func(e entry) bool { return !holdsAnchor(e) }) {
			d.report(root, finding.New(finding.StrayDocument, nil, "this document has no kind, and is not read as a part of the policy"))
		}
	}
}

// objectsIn returns nodes, with each list among them replaced by its items.
func objectsIn(nodes []*yaml.Node) []*yaml.Node {
	var found []*yaml.Node
	for _, n := range nodes {
		n = resolve(n)
		kind, items := lookup(n, "kind"), lookup(n, "items")
		switch {
		case n.Kind == yaml.SequenceNode:
			found = append(found, objectsIn(n.Content)...)
		case kind != nil && items != nil && strings.HasSuffix(kind.Value, "List"):
			found = append(found, objectsIn(items.Content)...)
		default:
			found = append(found, n)
		}
	}
	return found
}

// noPolicy says what the input is instead.
func noPolicy(text []byte, roots []*yaml.Node, kind string) *finding.Finding {
	if len(roots) == 0 {
		return onLine(0, finding.New(finding.NoPolicy, nil, "the input is empty"))
	}
	namesKind := func(line string) bool { return strings.Contains(line, "kind") && strings.Contains(line, kind) }
	if line := firstLine(text, namesKind); line > 0 {
		const message = `this line names the policy's kind, but is not the key "kind" at the top of a document`
		return onLine(line, finding.New(finding.NoPolicy, nil, message).
			WithFix("Write `kind: %s` with ordinary characters and no indentation.", kind))
	}
	first := roots[0]
	if other := lookup(first, "kind"); other != nil {
		return at(other, finding.New(finding.NoPolicy, nil, "the input holds no %s; its first object has kind %q", kind, other.Value))
	}
	chartSections := []string{"images", "daemonSets", "driver", "devicePlugin", "ociRuntime", "nfd", "operator"}
	if slices.ContainsFunc(chartSections, func(key string) bool { return lookup(first, key) != nil }) {
		return at(first, finding.New(finding.HelmValues, nil, "the input has no kind and has sections at its top, as Helm values do"))
	}
	return at(first, finding.New(finding.NoPolicy, nil, "the input has no kind"))
}
