// Package setting tells a part of the policy that says something from one that
// only repeats the defaults, as an exported policy does throughout.
package setting

import (
	"fmt"
	"reflect"
)

// Customised reports whether a struct of the policy has a field, other than its
// own switch, that is set to something other than its default.
func Customised(section reflect.Value) bool { return customised(section, "Managed") }

func customised(section reflect.Value, ownSwitch string) bool {
	for i := range section.NumField() {
		value, f := section.Field(i), section.Type().Field(i)
		text, hasDefault := f.Tag.Lookup("default")
		switch kind := value.Kind(); {
		case f.Name == ownSwitch || value.IsZero():
		case kind == reflect.Struct:
			if f.Anonymous && customised(value, ownSwitch) || !f.Anonymous && customised(value, "") {
				return true
			}
		case kind == reflect.Slice || kind == reflect.Map:
			if value.Len() > 0 {
				return true
			}
		case hasDefault:
			if fmt.Sprint(reflect.Indirect(value)) != text {
				return true
			}
		case f.Name != "Enabled" || value.Elem().Bool():
			return true
		}
	}
	return false
}
