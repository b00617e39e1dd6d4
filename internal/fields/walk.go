package fields

import (
	"reflect"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Node is a value that Walk has reached.
type Node struct {
	// Field is the zero Field for the root and for an entry of a list.
	Field
	Value reflect.Value

	parent *field.Path
}

// Path is the node's place in a document. An inline struct has its owner's.
func (n Node) Path() *field.Path {
	if n.Key == "" {
		return n.parent
	}
	return n.parent.Child(n.Key)
}

// Walk visits root, which is at path. Wherever visit returns true it goes on, through
// a pointer, to a struct's declared fields or to the structs in a list.
func Walk(root reflect.Value, path *field.Path, visit func(Node) bool) {
	walk(Node{Value: root, parent: path}, visit)
}

func walk(n Node, visit func(Node) bool) {
	if !visit(n) {
		return
	}
	switch value := reflect.Indirect(n.Value); {
	case value.Kind() == reflect.Struct:
		path := n.Path()
		for _, f := range Declared(value.Type()) {
			walk(Node{f, value.FieldByIndex(f.Index), path}, visit)
		}
	case value.Kind() == reflect.Slice && value.Type().Elem().Kind() == reflect.Struct:
		path := n.Path()
		for i := range value.Len() {
			Walk(value.Index(i), path.Index(i), visit)
		}
	}
}
