package policy

import (
	"reflect"
	"strings"
	"sync"
)

// structField is a field as the policy's text names it.
type structField struct {
	name  string
	index []int
	tag   reflect.StructTag
}

var fieldCache sync.Map // reflect.Type to []structField

// fieldsOf lists a struct's fields, with those of inlined structs among them.
func fieldsOf(t reflect.Type) []structField {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.([]structField)
	}
	var fields []structField
	for i := range t.NumField() {
		f := t.Field(i)
		name := jsonName(f)
		switch {
		case f.Anonymous && name == "":
			for _, inner := range fieldsOf(f.Type) {
				inner.index = append([]int{i}, inner.index...)
				fields = append(fields, inner)
			}
		case name != "" && name != "-":
			fields = append(fields, structField{name, []int{i}, f.Tag})
		}
	}
	fieldCache.Store(t, fields)
	return fields
}

func jsonName(f reflect.StructField) string {
	name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
	return name
}
