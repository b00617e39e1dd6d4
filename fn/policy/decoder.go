package policy

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
)

// decoder fills Go values from YAML nodes. Going through JSON would lose the
// lines, stop at the first mistake, and turn 24.10 in a string field into 24.1.
type decoder struct {
	places map[string]place
	found  Findings
	// gaveUp is set once a limit is passed; nothing more is reported after that.
	gaveUp bool
}

func (d *decoder) report(n *yaml.Node, f Finding) {
	if d.gaveUp {
		return
	}
	if len(d.found) == maxFindings {
		f, d.gaveUp = finding.New(finding.LimitExceeded, nil, "stopped reading after %d findings", maxFindings).WithFix("Correct those first."), true
	}
	d.found = append(d.found, *at(n, f))
}

func (d *decoder) count(n, limit int, name string) {
	if n > limit {
		d.found = append(d.found, finding.New(finding.LimitExceeded, field.NewPath("spec", name), "there are %d %s; the limit is %d", n, name, limit))
		d.gaveUp = true
	}
}

// value decodes n into v. A null leaves v as it is, so an empty section is an absent one.
func (d *decoder) value(n *yaml.Node, v reflect.Value, path *field.Path, tag reflect.StructTag) {
	n = resolve(n)
	if isNull(n) || d.gaveUp {
		return
	}
	if v.Kind() == reflect.Pointer {
		before := len(d.found)
		fresh := reflect.New(v.Type().Elem())
		d.value(n, fresh.Elem(), path, tag)
		if n.Kind == yaml.MappingNode || !d.found[before:].HasErrors() {
			v.Set(fresh)
		}
		return
	}
	switch {
	case isLeaf(v):
		if f := decodeLeaf(n, v, path, tag); f != nil {
			v.SetZero()
			d.report(n, *f)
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
		d.object(n, v, path, tag)
	}
}

func (d *decoder) list(n *yaml.Node, v reflect.Value, path *field.Path) {
	v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
	for i, item := range n.Content {
		d.places[path.Index(i).String()] = place{item.Line, item.Column}
		if isNull(resolve(item)) {
			d.report(item, finding.New(finding.WrongType, path.Index(i), "the list has an empty entry").
				WithFix(`Remove the entry, or write "" for empty text.`))
		}
		d.value(item, v.Index(i), path.Index(i), "")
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
		d.places[child.String()] = place{e.key.Line, e.key.Column}
		key, item := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		if isNull(e.value) && item.Kind() != reflect.String {
			continue
		}
		before := len(d.found)
		d.value(e.key, key, child, "")
		if d.value(e.value, item, child, ""); len(d.found) == before {
			v.SetMapIndex(key, item)
		}
	}
}

func (d *decoder) object(n *yaml.Node, v reflect.Value, path *field.Path, tag reflect.StructTag) {
	fields := fieldsOf(v.Type())
	seen := map[string]*yaml.Node{}
	for _, e := range entries(n) {
		i := slices.IndexFunc(fields, func(f structField) bool { return strings.EqualFold(f.name, e.key.Value) })
		if i < 0 {
			if _, lenient := tag.Lookup("lenient"); !lenient && !holdsAnchor(e) {
				d.report(e.key, unknownField(e.key, path, fields))
			}
			continue
		}
		f, child := fields[i], path.Child(fields[i].name)
		if !d.first(e, f.name, child, seen) {
			continue
		}
		if f.name != e.key.Value {
			d.report(e.key, finding.New(finding.FieldCase, child, "%q is read as %q", e.key.Value, f.name).WithFix("Write %q.", f.name))
		}
		if !isNull(e.value) {
			d.places[child.String()] = place{e.key.Line, e.key.Column}
		}
		d.value(e.value, v.FieldByIndex(f.index), child, f.tag)
	}
	for _, f := range fields {
		if _, required := f.tag.Lookup("required"); required {
			if _, set := d.places[path.Child(f.name).String()]; !set {
				d.report(n, finding.New(finding.MissingField, path.Child(f.name), "%s is not set", f.name))
			}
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
	return e.value.Anchor != "" && (strings.HasPrefix(e.key.Value, "x-") || strings.HasPrefix(e.key.Value, "."))
}

// chartNames are keys of the operator's Helm chart and prose, with the policy's name for each.
var chartNames = map[string]string{
	"enabled":    "managed",
	"pullPolicy": "imagePullPolicy",
	"image":      "imageSpec",
	"placement":  "nodeSelector",
}

func unknownField(key *yaml.Node, parent *field.Path, fields []structField) Finding {
	path := parent.Child(key.Value)
	if inCurlyQuotes(key) {
		return finding.New(finding.CurlyQuotes, path, "the key stands in typographic quotes")
	}
	if strings.ContainsAny(key.Value, wideSpaces) {
		return finding.New(finding.Syntax, path, "the key holds no-break or wide spaces, as text copied from a web page does").
			WithFix("Use ordinary spaces.")
	}
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.name
	}
	nearest := chartNames[key.Value]
	if !slices.Contains(names, nearest) {
		nearest = finding.Nearest(key.Value, names)
	}
	return finding.New(finding.UnknownField, path, "unknown field %q", key.Value).
		WithFix("The nearest known name here is %q; if the key is meant for another level, check its indentation.", nearest)
}
