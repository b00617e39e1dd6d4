package main

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/glossary"
	"github.com/npu-render/npu-render/cmd/internal/literal"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/initpolicy"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/fields"
)

var prose = strings.NewReplacer("*", `\*`, "_", `\_`, "<", `\<`, "$", `\$`)

func codeTable() string {
	table := literal.Header("Code", "Severity", "Meaning", "What to do")
	for _, code := range policy.Codes() {
		table += literal.Row(literal.Code(string(code.Code)), string(code.Severity), prose.Replace(code.Summary), prose.Replace(code.Fix))
	}
	return table
}

func glossaryTables() (text string) {
	for _, group := range glossary.Groups() {
		text += "\n## " + group.Title + "\n\n" + literal.Header("Name", "Meaning", "What to do")
		for _, entry := range group.Entries {
			text += literal.Row(literal.Code(entry.Name), prose.Replace(entry.Meaning), prose.Replace(entry.Next))
		}
	}
	return strings.TrimSuffix(text, "\n")
}

type referencePage struct{ Example, Types string }

// reference has a section for each type with help, in the order in which a
// reader meets them.
func (c comments) reference() (referencePage, error) {
	example, err := initpolicy.Policy(initpolicy.Defaults())
	if err != nil {
		return referencePage{}, err
	}
	var b strings.Builder
	queue := []reflect.Type{reflect.TypeFor[policy.NPUClusterPolicy]()}
	link := func(t reflect.Type) string {
		if !slices.Contains(queue, t) {
			queue = append(queue, t)
		}
		return fmt.Sprintf("[%s](#%s)", t.Name(), strings.ToLower(t.Name()))
	}
	for i := 0; i < len(queue); i++ {
		section, err := c.section(queue[i], link)
		if err != nil {
			return referencePage{}, err
		}
		b.WriteString(section)
	}
	return referencePage{literal.Block("yaml", example), b.String()}, nil
}

func (c comments) section(t reflect.Type, link func(reflect.Type) string) (string, error) {
	var shared []string
	table := literal.Header("Field", "Meaning", "Type", "Default")
	for _, field := range fields.Declared(t) {
		if field.Inline {
			shared = append(shared, link(field.Type))
			continue
		}
		s := c.builder().field(field)
		meaning, named := strings.CutPrefix(s.Description, field.Key+" ")
		if !named {
			return "", fmt.Errorf("%s.%s needs a comment that starts with its name", t.Name(), field.Name)
		}
		kind, fallback := typeName(field.Type, s.Kind(), link), ""
		if allowed := s.Allowed(); allowed != "" {
			kind += ": " + allowed
		}
		if field.Required {
			fallback = "required"
		} else if s.Default != nil {
			fallback = literal.Code(s.DefaultText())
		}
		table += literal.Row(literal.Code(field.Key), prose.Replace(meaning), kind, fallback)
	}
	text := "\n## " + t.Name() + "\n\n"
	if len(shared) > 0 {
		text += "Has every field of " + strings.Join(shared, " and of ") + ", and these:\n\n"
	}
	return text + table, nil
}

// typeName puts a struct's name in the place of "object".
func typeName(t reflect.Type, kind string, link func(reflect.Type) string) string {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	switch {
	case !strings.HasSuffix(kind, "object"):
		return kind
	case !ours(t):
		return strings.Replace(kind, "object", "Kubernetes' "+t.Name(), 1)
	}
	return strings.Replace(kind, "object", link(t), 1)
}
