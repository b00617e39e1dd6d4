// Package fields describes the fields of a struct as YAML and JSON have them, and
// walks over values by that description. It is the one reader of the struct tags
// that package policy documents.
package fields

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Field is a field of a struct, with what its tags say. The zero Field has no rules.
type Field struct {
	reflect.StructField
	// Owner is the struct that declares the field.
	Owner reflect.Type
	// Key is the field's name in YAML and JSON. It is empty for an inline field.
	Key string
	// Inline is true for an embedded struct, whose fields count as its owner's.
	Inline bool

	Required bool
	// Lenient is true if unknown keys below the field are dropped.
	Lenient bool
	// Default is the text of an absent field's value, or empty.
	Default string
	// Enum lists the allowed values, if only some are.
	Enum []string
	// Min and Max are nil where a number has no such bound.
	Min, Max *int64
	// Merge says how a pool's list joins the cluster-wide one: MergeAppend, the Go field
	// that identifies an entry, or empty if it replaces that list.
	Merge string
}

// MergeAppend is the Merge of a list whose entries are all kept.
const MergeAppend = "append"

// Declared lists a struct's own fields, in which an inline struct is one field.
// The caller must not change the list.
func Declared(t reflect.Type) []Field { return describe(t).declared }

// Of lists a struct's fields as a document has them, with those of an inline struct
// in its place. Their Index is for FieldByIndex. The caller must not change the list.
func Of(t reflect.Type) []Field { return describe(t).flat }

// Find returns the field of a struct that a key names, in any letter case.
func Find(t reflect.Type, key string) (Field, bool) {
	for _, f := range Of(t) {
		if strings.EqualFold(f.Key, key) {
			return f, true
		}
	}
	return Field{}, false
}

type description struct{ declared, flat []Field }

var descriptions sync.Map // reflect.Type to *description

func describe(t reflect.Type) *description {
	if cached, ok := descriptions.Load(t); ok {
		return cached.(*description)
	}
	var d description
	for i := range t.NumField() {
		f := newField(t, t.Field(i))
		switch {
		case f.Inline:
			d.declared = append(d.declared, f)
			for _, inner := range Of(f.Type) {
				inner.Index = slices.Concat(f.Index, inner.Index)
				d.flat = append(d.flat, inner)
			}
		case f.Key != "" && f.Key != "-":
			d.declared, d.flat = append(d.declared, f), append(d.flat, f)
		}
	}
	descriptions.Store(t, &d)
	return &d
}

func newField(owner reflect.Type, declared reflect.StructField) Field {
	tag := declared.Tag
	f := Field{StructField: declared, Owner: owner, Default: tag.Get("default"), Merge: tag.Get("merge")}
	f.Key, _, _ = strings.Cut(tag.Get("json"), ",")
	f.Inline = f.Anonymous && f.Key == "" && f.Type.Kind() == reflect.Struct
	_, f.Required = tag.Lookup("required")
	_, f.Lenient = tag.Lookup("lenient")
	if values, ok := tag.Lookup("enum"); ok {
		f.Enum = strings.Split(values, ",")
	}
	f.Min, f.Max = bound(tag.Get("min")), bound(tag.Get("max"))
	return f
}

func bound(text string) *int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return nil
	}
	return &n
}
