package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/fields"
)

// comments holds the comment of each field of package policy, by "Type.Field".
type comments map[string]string

func readComments(dir string) (comments, error) {
	files, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return nil, err
	}
	help := comments{}
	for _, file := range files {
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		for n := range ast.Preorder(parsed) {
			if spec, ok := n.(*ast.TypeSpec); ok {
				help.add(spec)
			}
		}
	}
	return help, nil
}

func (c comments) add(spec *ast.TypeSpec) {
	if object, ok := spec.Type.(*ast.StructType); ok {
		for _, field := range object.Fields.List {
			for _, name := range field.Names {
				c[spec.Name.Name+"."+name.Name] = strings.Join(strings.Fields(field.Doc.Text()), " ")
			}
		}
	}
}

func ours(t reflect.Type) bool { return t.PkgPath() == reflect.TypeFor[policy.Spec]().PkgPath() }

// of gives a field's help, starting with the name that users write. For
// Kubernetes' types it is the first sentence of their own.
func (c comments) of(field fields.Field) string {
	if ours(field.Owner) {
		text := c[field.Owner.Name()+"."+field.Name]
		if rest, ok := strings.CutPrefix(text, field.Name+" "); ok {
			return field.Key + " " + rest
		}
		return text
	}
	documented, ok := reflect.Zero(field.Owner).Interface().(interface{ SwaggerDoc() map[string]string })
	if !ok {
		return ""
	}
	text := strings.Join(strings.Fields(documented.SwaggerDoc()[field.Key]), " ") + " "
	text, _, _ = strings.Cut(text, " More info:")
	// A full stop ends the sentence unless it is that of "e.g.", "i.e." or "Optional.".
	for i := len("Optional. "); i < len(text)-1; i++ {
		if text[i:i+2] == ". " && text[i-2] != '.' {
			return text[:i+1]
		}
	}
	return strings.TrimSpace(text)
}
