// Package setting tells a part of the policy that says something from one that
// only repeats the defaults, as an exported policy does throughout.
package setting

import (
	"fmt"
	"reflect"

	"github.com/npu-render/npu-render/internal/fields"
)

// Customised reports whether a struct of the policy has a field, other than a
// managed, that is set to something other than its default.
func Customised(section reflect.Value) bool {
	customised := false
	fields.Walk(section, nil, func(n fields.Node) bool {
		if n.Value.IsZero() || n.Key == "managed" {
			return false
		}
		if n.Value.Kind() == reflect.Struct {
			return true
		}
		customised = customised || differsFromDefault(n)
		return false
	})
	return customised
}

// differsFromDefault takes a value that is not zero.
func differsFromDefault(n fields.Node) bool {
	switch kind := n.Value.Kind(); {
	case kind == reflect.Slice || kind == reflect.Map:
		return n.Value.Len() > 0
	case n.Default != "":
		return fmt.Sprint(reflect.Indirect(n.Value)) != n.Default
	case n.Key == "enabled":
		return n.Value.Elem().Bool()
	}
	return true
}
