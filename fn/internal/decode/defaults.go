package decode

import (
	"reflect"

	"go.yaml.in/yaml/v3"

	"github.com/npu-render/npu-render/internal/fields"
)

// Defaults gives each absent field of a struct the value of its default tag.
// It does not enter lists, so a pool keeps only what it sets itself.
func Defaults[T any](target *T) {
	fields.Walk(reflect.ValueOf(target).Elem(), nil, func(n fields.Node) bool {
		if n.Default != "" && n.Value.IsZero() {
			text := yaml.Node{Kind: yaml.ScalarNode, Value: n.Default}
			text.Tag = text.ShortTag()
			new(decoder).value(&text, n.Value, nil, fields.Field{})
		}
		return n.Value.Kind() == reflect.Struct
	})
}
