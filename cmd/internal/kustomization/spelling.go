package kustomization

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/fields"
)

// kustomize takes an object through JSON to apply a JSON patch, and to hand it to
// a plugin. Bare values come back respelt: 24.10 as 24.1, 0755 as 493, True as
// true, and 2026-01-31 as "2026-01-31T00:00:00Z". In a text field, such as a
// driver version, that is another value. This file keeps it from going unnoticed.

// spelling is a bare value as a file has it.
type spelling struct{ file, text string }

// noteSpellings records the values of a file that JSON would respell.
func (s *sources) noteSpellings(file string, data []byte) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return // The end, or a file that is not YAML.
		}
		s.noteNode(file, &document)
	}
}

func (s *sources) noteNode(file string, n *yaml.Node) {
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 1 {
			switch n.Content[i-1].Value {
			case "patch":
				s.noteSpellings(file, []byte(child.Value))
			case "op":
				s.hasJSONPatch = true
			case "openapi":
				s.hasOwnSchema = true
			}
		}
		s.noteNode(file, child)
	}
	if n.Kind == yaml.ScalarNode && n.Tag != "!!str" && n.Tag != "!!null" && afterJSON(n) != n.Value {
		s.respelt[afterJSON(n)] = spelling{file, n.Value}
	}
}

// afterJSON returns how a scalar is spelt after a trip through JSON, or "" for
// one that cannot make the trip.
func afterJSON(n *yaml.Node) string {
	var value any
	if n.Decode(&value) != nil {
		return ""
	}
	encoded, err := json.Marshal(value)
	if err != nil || yaml.Unmarshal(encoded, &value) != nil {
		return ""
	}
	encoded, _ = yaml.Marshal(value) // Any scalar can be written.
	return strings.Trim(string(encoded), "\"\n")
}

// refuseRespelt fails if a built policy has a text field that holds what JSON
// makes of a value in the sources.
func (s *sources) refuseRespelt(root *yaml.Node) error {
	for _, field := range doubtfulFields(root) {
		if source, ok := s.respelt[field.node.Value]; ok && s.hasJSONPatch {
			return fmt.Errorf("%s has a bare %s, which a JSON patch turns into %s; write the value of %s in quotes",
				source.file, source.text, field.node.Value, field.path)
		}
	}
	return nil
}

// refuseDoubtful fails if a policy that went through JSON may have been changed by it.
func refuseDoubtful(root *yaml.Node) error {
	var list string
	for _, field := range doubtfulFields(root) {
		list += fmt.Sprintf("\n  %s: %s", field.path, field.node.Value)
	}
	if list == "" {
		return nil
	}
	return fmt.Errorf("kustomize respells bare values (24.10 as 24.1, 0755 as 493), and the policy's own file is out of reach, "+
		"so these text fields may not be what you wrote; put their values in quotes:%s", list)
}

type textField struct {
	path string
	node *yaml.Node
}

// doubtfulFields lists the text fields of a policy's spec that hold a bare number,
// a bare truth value, or what a bare date turns into.
func doubtfulFields(root *yaml.Node) []textField {
	var found []textField
	eachScalar(root, func(n *yaml.Node, kind reflect.Kind, path string) {
		bare := n.Tag == "!!int" || n.Tag == "!!float" || n.Tag == "!!bool"
		wasDate := len(n.Value) == len("2026-01-31T00:00:00Z") && strings.HasSuffix(n.Value, "T00:00:00Z")
		doubtful := bare || wasDate
		if kind == reflect.String && doubtful {
			found = append(found, textField{path, n})
		}
	})
	return found
}

// unquoteTruthValues takes off the quotes that kustomize puts around a bare yes,
// no, on or off, where the field is a switch.
func unquoteTruthValues(root *yaml.Node) {
	eachScalar(root, func(n *yaml.Node, kind reflect.Kind, _ string) {
		var value bool
		if kind == reflect.Bool && n.Tag == "!!str" && n.Decode(&value) == nil {
			n.Tag, n.Style, n.Value = "!!bool", 0, strconv.FormatBool(value)
		}
	})
}

// eachScalar visits the scalars of a policy's spec, each with the kind of its field.
func eachScalar(root *yaml.Node, visit func(n *yaml.Node, kind reflect.Kind, path string)) {
	var walk func(n *yaml.Node, t reflect.Type, path string)
	walk = func(n *yaml.Node, t reflect.Type, path string) {
		switch kind := t.Kind(); {
		case kind == reflect.Pointer:
			walk(n, t.Elem(), path)
		case n.Kind == yaml.ScalarNode:
			visit(n, kind, path)
		case kind == reflect.Slice && n.Kind == yaml.SequenceNode:
			for i, item := range n.Content {
				walk(item, t.Elem(), fmt.Sprintf("%s[%d]", path, i))
			}
		case kind != reflect.Map && kind != reflect.Struct:
		case n.Kind == yaml.MappingNode:
			for i := 0; i+1 < len(n.Content); i += 2 {
				key, value := n.Content[i].Value, n.Content[i+1]
				if kind == reflect.Map {
					walk(value, t.Elem(), path+"["+key+"]")
				} else if field, known := fields.Find(t, key); known {
					walk(value, field.Type, strings.TrimPrefix(path+"."+key, "."))
				}
			}
		}
	}
	walk(root, reflect.TypeFor[struct {
		Spec policy.Spec `json:"spec"`
	}](), "")
}
