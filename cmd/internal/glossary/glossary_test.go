package glossary

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

// constantsOf returns the values of the constants that a package declares with a type.
func constantsOf(t *testing.T, dir, typeName string) (values []string) {
	t.Helper()
	files, err := filepath.Glob(testtool.Root(t, dir, "*.go"))
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for n := range ast.Preorder(parsed) {
			spec, isValue := n.(*ast.ValueSpec)
			if !isValue || len(spec.Values) == 0 {
				continue
			}
			declared, _ := spec.Type.(*ast.Ident)
			if literal, isLiteral := spec.Values[0].(*ast.BasicLit); isLiteral && declared.String() == typeName {
				values = append(values, strings.Trim(literal.Value, `"`))
			}
		}
	}
	return values
}

func TestEveryNameThatAProgramGivesIsExplainedAndNoOther(t *testing.T) {
	const status = "cmd/kubectl-npu/internal/status"
	for _, c := range []struct {
		group         Group
		dir, typeName string
	}{
		{Reasons, "fn/node", "Reason"},
		{Problems, status, "Code"},
		{Causes, "cmd/kubectl-npu/internal/stack", "Cause"},
		{ComponentStates, status, "State"},
		{StepStates, "internal/host/node", "StepState"},
		{CardStates, status, "CardState"},
		{Levels, "internal/ascend/deviceinfo", "Level"},
		{Differences, status, "ObjectState"},
		{JobCauses, "cmd/kubectl-npu/internal/why", "Code"},
	} {
		var explained []string
		for _, entry := range c.group.Entries {
			if entry.Meaning != "" {
				explained = append(explained, entry.Name)
			}
		}
		declared := constantsOf(t, c.dir, c.typeName)
		slices.Sort(declared)
		slices.Sort(explained)
		if diff := cmp.Diff(declared, explained); diff != "" {
			t.Errorf("%s (-declared in %s, +explained):\n%s", c.group.Title, c.dir, diff)
		}
	}
}

func TestEveryProblemHasANextStep(t *testing.T) {
	harmless := []string{"Ready", "Offered", "NoNodes"}
	problems := slices.Concat(Reasons.Entries, Problems.Entries, SetupProblems().Entries, Causes.Entries, Levels.Entries, JobCauses.Entries)
	for _, entry := range problems {
		if entry.Next == "" && !slices.Contains(harmless, entry.Name) {
			t.Errorf("%s has no next step", entry.Name)
		}
	}
}
