package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/fields"
)

// Explain describes a code, a reason or a state, or a field and those below it. A path may
// leave out "spec", be in any letter case, and hold the indexes and keys that findings give:
// pools[0].driver.version. An empty one means spec. A section's flags are listed for release,
// or for the default one if that is "".
func Explain(topic, release string) (string, error) {
	var root Schema
	if err := json.Unmarshal([]byte(JSON), &root); err != nil {
		return "", fmt.Errorf("read the built-in schema: %w", err)
	}
	text, path, err := root.explainField(topic)
	if err != nil {
		if text = explainCode(topic); text == "" {
			return "", withNearestCode(err, topic)
		}
	}
	flags, err := listFlags(path, release)
	if err != nil {
		return "", err
	}
	if flags == "" && release != "" {
		return "", errReleaseUnused
	}
	return text + flags + listReleases(path), nil
}

// withNearestCode improves the error about a topic that starts with a capital, as codes do and fields do not.
func withNearestCode(err error, topic string) error {
	if strings.Contains(topic, ".") || topic[:1] == strings.ToLower(topic[:1]) {
		return err
	}
	return fmt.Errorf("there is no field or code %q; the nearest code is %q", topic, nearest(topic, codeNames()))
}

// explainField also returns the field's full path.
func (s *Schema) explainField(topic string) (string, []string, error) {
	names := strings.FieldsFunc(regexp.MustCompile(`\[[^]]*]`).ReplaceAllString(topic, ""), func(r rune) bool { return r == '.' })
	if len(names) == 0 || s.member(names[0]) == "" {
		names = slices.Insert(names, 0, "spec")
	}
	owner, field := s, s
	for i, name := range names {
		owner = s.object(field)
		names[i] = owner.member(name)
		if names[i] == "" {
			return "", nil, unknownField(name, strings.Join(names[:i], "."), owner)
		}
		field = owner.Properties[names[i]]
	}

	var b strings.Builder
	fmt.Fprintf(&b, "%s  %s\n\n", strings.Join(names, "."), facts(owner, names))
	b.WriteString(wrap(field.Description, "  "))
	if inherits(names) {
		b.WriteString(wrap("What a pool leaves out, it takes from spec."+strings.Join(names[2:], ".")+".", "  "))
	}
	object := s.object(field)
	if len(object.Properties) > 0 {
		b.WriteString("\nFields\n")
	}
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		help := wrap(object.Properties[name].Description, "      ")
		fmt.Fprintf(&b, "  %s  %s\n%s", name, facts(object, append(slices.Clip(names), name)), help)
	}
	return b.String(), names, nil
}

// inherits reports whether a path is in a pool, in a section that also exists cluster-wide.
func inherits(names []string) bool {
	if len(names) <= 2 || names[1] != "pools" {
		return false
	}
	_, isClusterWide := fields.Find(reflect.TypeFor[policy.Spec](), names[2])
	return isClusterWide
}

func (s *Schema) member(name string) string {
	for known := range s.Properties {
		if strings.EqualFold(known, name) {
			return known
		}
	}
	return ""
}

// object goes through lists and references, to what holds a field's own fields.
func (s *Schema) object(field *Schema) *Schema {
	if field.Items != nil {
		field = field.Items
	}
	if name, ok := strings.CutPrefix(field.Ref, Definitions); ok {
		return s.Definitions[name]
	}
	return field
}

func unknownField(name, parent string, owner *Schema) error {
	known := slices.Sorted(maps.Keys(owner.Properties))
	if len(known) == 0 {
		return fmt.Errorf("%s has no fields of its own", parent)
	}
	return fmt.Errorf("%s has no field %q; the nearest is %q", parent, name, nearest(name, known))
}

func nearest(name string, known []string) string {
	distance := func(other string) int {
		return levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(other))
	}
	return slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
}

// facts gives the type, the allowed values and the default of the last of names.
func facts(owner *Schema, names []string) string {
	name := names[len(names)-1]
	field := owner.Properties[name]
	all := []string{field.Kind()}
	if allowed := field.Allowed(); allowed != "" {
		all = append(all, allowed)
	}
	if slices.Contains(owner.Required, name) {
		all = append(all, "required")
	}
	if field.Default != nil && !inherits(names) {
		all = append(all, "default "+field.DefaultText())
	}
	return strings.Join(all, "; ")
}

// Kind names a field's type for a reader.
func (s *Schema) Kind() string {
	switch {
	case s.Title != "":
		return s.Title
	case s.Ref != "":
		return "object"
	case s.Items != nil:
		return "list of " + s.Items.Kind()
	}
	return s.Type[0]
}

// Allowed gives a field's values or range, or "" if it has neither.
func (s *Schema) Allowed() string {
	var values []string
	for _, raw := range s.Enum {
		var value string
		if json.Unmarshal(raw, &value) == nil && value != "" {
			values = append(values, value)
		}
	}
	switch {
	case s.Maximum != "":
		return fmt.Sprintf("%s to %s", s.Minimum, s.Maximum)
	case s.Minimum != "":
		return fmt.Sprintf("%s or more", s.Minimum)
	}
	return strings.Join(values, ", ")
}

// DefaultText gives a field's default as one would write it, or "" if it has none.
func (s *Schema) DefaultText() string { return strings.Trim(string(s.Default), `"`) }

func wrap(text, indent string) string {
	const width = 80
	var b strings.Builder
	line := indent
	for _, word := range strings.Fields(text) {
		if line != indent && len(line)+len(word) > width {
			b.WriteString(strings.TrimRight(line, " ") + "\n")
			line = indent
		}
		line += word + " "
	}
	if line != indent {
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return b.String()
}
