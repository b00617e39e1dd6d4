package policy

import (
	"reflect"

	"go.yaml.in/yaml/v3"
)

// applyDefaults gives each absent field of a struct the value of its default tag.
// It does not enter lists, so a pool keeps only what it sets itself.
func applyDefaults(v reflect.Value) {
	for _, f := range fieldsOf(v.Type()) {
		target := v.FieldByIndex(f.index)
		text, hasDefault := f.tag.Lookup("default")
		switch {
		case hasDefault && target.IsZero():
			n := yaml.Node{Kind: yaml.ScalarNode, Value: text}
			n.Tag = n.ShortTag()
			new(decoder).value(&n, target, nil, "")
		case target.Kind() == reflect.Struct:
			applyDefaults(target)
		}
	}
}
