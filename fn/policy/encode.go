package policy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/internal/fields"
)

// Encode writes a policy as YAML that Decode reads back, with the fields in the order of the reference.
func Encode(policy *NPUClusterPolicy) ([]byte, error) {
	data, err := json.Marshal(policy)
	if err != nil {
		return nil, err
	}
	root, err := object.NodeFromJSON(data)
	if err != nil {
		return nil, err
	}
	orderAsDeclared(root, reflect.TypeOf(policy))
	text, err := object.Encode(root)
	return formatCharacters.ReplaceAllFunc(text, func(character []byte) []byte {
		return bytes.Trim(strconv.AppendQuoteToASCII(nil, string(character)), `"`)
	}), err
}

// formatCharacters are invisible, and can reorder a line on a terminal. The encoder writes them as they are,
// and always between double quotes, where an escape means the same.
var formatCharacters = regexp.MustCompile(`\p{Cf}`)

func orderAsDeclared(n *yaml.Node, t reflect.Type) {
	switch {
	case t.Kind() == reflect.Pointer:
		orderAsDeclared(n, t.Elem())
	case t.Kind() == reflect.Slice:
		for _, item := range n.Content {
			orderAsDeclared(item, t.Elem())
		}
	case t.Kind() == reflect.Struct && n.Kind == yaml.MappingNode:
		declared := fields.Of(t)
		place := func(pair []*yaml.Node) int {
			return slices.IndexFunc(declared, func(f fields.Field) bool { return f.Key == pair[0].Value })
		}
		pairs := slices.Collect(slices.Chunk(n.Content, 2))
		slices.SortStableFunc(pairs, func(a, b []*yaml.Node) int { return cmp.Compare(place(a), place(b)) })
		for _, pair := range pairs {
			if i := place(pair); i >= 0 {
				orderAsDeclared(pair[1], declared[i].Type)
			}
		}
		n.Content = slices.Concat(pairs...)
	}
}
