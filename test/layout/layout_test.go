// Package layout checks that imports point one way.
package layout

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

// layers are the top directories. Each may import itself and those after it.
var layers = []string{"test", "cmd", "fn", "internal", "bases", "overlays"}

func layerOf(path string) int {
	top, _, _ := strings.Cut(path, "/")
	return slices.Index(layers, top)
}

// mayImport takes paths from the top of the checkout. Any test may use the rig.
func mayImport(file, imported string) bool {
	if strings.HasSuffix(file, "_test.go") && strings.HasPrefix(imported, "test/rig/") {
		return true
	}
	return layerOf(imported) >= layerOf(file)
}

func TestTheRuleRefusesEachWrongDirection(t *testing.T) {
	for file, imported := range map[string]string{
		"cmd/a/a.go": "test/rig/testtool", "cmd/a/a_test.go": "test/gitops", "fn/a.go": "cmd/a",
		"internal/a/a.go": "fn/node", "internal/a/a_test.go": "fn", "bases/a.go": "internal/catalog",
	} {
		if mayImport(file, imported) {
			t.Errorf("%s may import %s", file, imported)
		}
	}
}

// The files are parsed, not built, so that every platform and nested module is covered.
func TestImportsPointOneWay(t *testing.T) {
	checkout, checked := os.DirFS(testtool.Root(t)), 0
	check := func(file string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(file, ".go") {
			return err
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), testtool.Root(t, file), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range parsed.Imports {
			if imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), testtool.Module+"/"); ours {
				checked++
				if !mayImport(file, imported) {
					t.Errorf("%s imports %s, but imports point one way: %s", file, imported, strings.Join(layers, ", "))
				}
			}
		}
		return nil
	}
	for _, layer := range layers {
		testtool.Must(t, fs.WalkDir(checkout, layer, check))
	}
	if checked == 0 {
		t.Error("found no import of our own packages")
	}
}
