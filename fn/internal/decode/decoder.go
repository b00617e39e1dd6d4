package decode

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/internal/fields"
)

// decoder fills Go values from YAML nodes. Going through JSON would lose the
// lines, stop at the first mistake, and turn 24.10 in a string field into 24.1.
type decoder struct {
	Result
	// likeKubernetes reads an object that goes to the API server as it is written, and so forgives less than in a policy.
	likeKubernetes bool
}

func (d *decoder) report(n *yaml.Node, f finding.Finding) {
	if d.Stopped {
		return
	}
	if len(d.Findings) == maxFindings {
		f = finding.New(finding.LimitExceeded, nil, "stopped reading after %d findings", maxFindings).WithFix("Correct those first.")
		d.Stopped = true
	}
	d.Findings = append(d.Findings, *at(n, f))
}

// value decodes n into v. A null leaves v as it is, so an empty section is an absent one.
func (d *decoder) value(n *yaml.Node, v reflect.Value, path *field.Path, rules fields.Field) {
	n = resolve(n)
	if isNull(n) || d.Stopped {
		return
	}
	if v.Kind() == reflect.Pointer {
		before := len(d.Findings)
		fresh := reflect.New(v.Type().Elem())
		d.value(n, fresh.Elem(), path, rules)
		if n.Kind == yaml.MappingNode || !d.Findings[before:].HasErrors() {
			v.Set(fresh)
		}
		return
	}
	switch {
	case isLeaf(v):
		if f := decodeLeaf(n, v, path, rules); f != nil {
			v.SetZero()
			d.report(n, *f)
		} else if d.likeKubernetes && v.Kind() == reflect.String && !isText(n) {
			d.report(n, finding.New(finding.WrongType, path, "the API server wants text, and YAML reads %s as something else", n.Value).
				WithFix("Put it in quotes."))
		} else if hasMisplacedWideSpace(n) {
			d.report(n, finding.New(finding.WideCharacter, path, "the value is read as %q, with its wide space and what follows it", n.Value))
		}
	case v.Kind() == reflect.Slice && n.Kind == yaml.SequenceNode:
		d.list(n, v, path)
	case v.Kind() == reflect.Slice:
		d.report(n, wrongType(n, path, "a list"))
	case n.Kind != yaml.MappingNode:
		d.report(n, wrongType(n, path, "a mapping"))
	case v.Kind() == reflect.Map:
		d.mapping(n, v, path)
	default:
		d.object(n, v, path, rules.Lenient)
	}
}

func (d *decoder) list(n *yaml.Node, v reflect.Value, path *field.Path) {
	v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
	for i, item := range n.Content {
		d.Places[path.Index(i).String()] = placeOf(item)
		if isNull(resolve(item)) {
			d.report(item, finding.New(finding.WrongType, path.Index(i), "the list has an empty entry").
				WithFix(`Remove the entry, or write "" for empty text.`))
		}
		d.value(item, v.Index(i), path.Index(i), fields.Field{})
	}
}

func (d *decoder) mapping(n *yaml.Node, v reflect.Value, path *field.Path) {
	v.Set(reflect.MakeMap(v.Type()))
	seen := map[string]*yaml.Node{}
	for _, e := range entries(n) {
		child := path.Key(e.key.Value)
		if !d.first(e, e.key.Value, child, seen) {
			continue
		}
		d.Places[child.String()] = placeOf(e.key)
		key, item := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		if isNull(e.value) && item.Kind() != reflect.String {
			continue
		}
		before := len(d.Findings)
		d.value(e.key, key, child, fields.Field{})
		d.value(e.value, item, child, fields.Field{})
		if !d.Findings[before:].HasErrors() {
			v.SetMapIndex(key, item)
		}
	}
}

func (d *decoder) object(n *yaml.Node, v reflect.Value, path *field.Path, lenient bool) {
	seen := map[string]*yaml.Node{}
	for _, e := range entries(n) {
		f, known := fields.Find(v.Type(), e.key.Value)
		if d.likeKubernetes && f.Key != e.key.Value {
			d.reportUnread(e, path, v.Type())
			continue
		}
		if !known {
			if !lenient && !holdsAnchor(e) {
				d.report(e.key, unknownField(e.key, path, v.Type()))
			}
			continue
		}
		child := path.Child(f.Key)
		if !d.first(e, f.Key, child, seen) {
			continue
		}
		if f.Key != e.key.Value {
			d.report(e.key, finding.New(finding.FieldCase, child, "%q is read as %q", e.key.Value, f.Key).WithFix("Write %q.", f.Key))
		}
		if !isNull(e.value) {
			d.Places[child.String()] = placeOf(e.key)
		}
		d.value(e.value, v.FieldByIndex(f.Index), child, f)
	}
	for _, f := range fields.Of(v.Type()) {
		if !f.Required {
			continue
		}
		if _, set := d.Places[path.Child(f.Key).String()]; !set {
			d.report(n, finding.New(finding.MissingField, path.Child(f.Key), "%s is not set", f.Key))
		}
	}
}

// first reports whether e is the first entry called name, and objects to a repeat.
func (d *decoder) first(e entry, name string, path *field.Path, seen map[string]*yaml.Node) bool {
	earlier, repeated := seen[name]
	if !repeated {
		seen[name] = e.key
	} else if !e.merged {
		d.report(e.key, finding.New(finding.DuplicateField, path, "%q is already set on line %d", e.key.Value, earlier.Line))
	}
	return !repeated
}

// holdsAnchor recognises the convention of Compose and GitLab files: a key that
// starts with "x-" or "." exists only to define an anchor.
func holdsAnchor(e entry) bool {
	extension := strings.HasPrefix(e.key.Value, "x-") || strings.HasPrefix(e.key.Value, ".")
	return extension && e.value.Anchor != ""
}

// chartNames are keys of the operator's Helm chart and prose, with the policy's name for each.
var chartNames = map[string]string{
	"enabled":    "managed",
	"pullPolicy": "imagePullPolicy",
	"image":      "imageSpec",
	"placement":  "nodeSelector",
}

func unknownField(key *yaml.Node, parent *field.Path, owner reflect.Type) finding.Finding {
	path := parent.Child(key.Value)
	if inCurlyQuotes(key) {
		return finding.New(finding.CurlyQuotes, path, "the key stands in typographic quotes")
	}
	if strings.ContainsAny(key.Value, wideSpaces) {
		return finding.New(finding.Syntax, path, "the key holds no-break or wide spaces, as text copied from a web page does").
			WithFix("Use ordinary spaces.")
	}
	if strings.Contains(key.Value, wideColon) {
		return wideColonAt(path)
	}
	var names []string
	for _, f := range fields.Of(owner) {
		names = append(names, f.Key)
	}
	nearest := chartNames[key.Value]
	if !slices.Contains(names, nearest) {
		nearest = finding.Nearest(key.Value, names)
	}
	return finding.New(finding.UnknownField, path, "unknown field %q", key.Value).
		WithFix("The nearest known name here is %q; if the key is meant for another level, check its indentation.", nearest)
}
