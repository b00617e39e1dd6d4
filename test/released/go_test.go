package released

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

// exportData opens what the compiler recorded of a package.
func exportData(path string) (io.ReadCloser, error) {
	file, err := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path).Output()
	if err != nil {
		return nil, fmt.Errorf("go list %s: %w", path, err)
	}
	return os.Open(strings.TrimSpace(string(file)))
}

func TestExportedGoNamesStay(t *testing.T) {
	var now []string
	short := func(p *types.Package) string { return p.Name() }
	for _, path := range []string{"fn", "fn/node", "fn/policy", "fn/processor", "fn/version"} {
		pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", exportData).Import(testtool.Module + "/" + path)
		testtool.Must(t, err)
		for _, name := range pkg.Scope().Names() {
			if !token.IsExported(name) {
				continue
			}
			qualified := pkg.Name() + "." + name
			switch object := pkg.Scope().Lookup(name).(type) {
			case *types.Const:
				now = append(now, fmt.Sprintf("const %s = %s", qualified, object.Val().ExactString()))
			case *types.TypeName:
				now = append(append(now, "type "+qualified), members(qualified, object.Type(), short)...)
			default:
				now = append(now, types.ObjectString(object, short))
			}
		}
	}
	keeps(t, "go.txt", now)
}

// members lists a type's own exported fields and methods.
func members(name string, t types.Type, short types.Qualifier) []string {
	var lines []string
	if fields, ok := t.Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			if field.Exported() {
				lines = append(lines, fmt.Sprintf("type %s: %s %s", name, field.Name(), types.TypeString(field.Type(), short)))
			}
		}
	}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		for method := range named.Methods() {
			if method.Exported() {
				lines = append(lines, fmt.Sprintf("type %s: %s %s", name, method.Name(), types.TypeString(method.Type(), short)))
			}
		}
	}
	return lines
}
