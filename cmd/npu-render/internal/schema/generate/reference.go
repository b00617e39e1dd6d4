package main

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/literal"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/initpolicy"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/fields"
	"github.com/npu-render/npu-render/internal/markdown"
)

// referencePage fills policy-reference.md.tmpl.
type referencePage struct{ Example, Sections, Common, SharedTypes, Flags string }

// commonFields is what every component's section has. The page describes them once.
var commonFields = reflect.TypeFor[policy.Workload]()

// sharedTypes are used under several keys. Each has one table, under its type's name.
var sharedTypes = []reflect.Type{
	reflect.TypeFor[policy.Image](), reflect.TypeFor[policy.Command](), reflect.TypeFor[policy.Resources](),
	reflect.TypeFor[policy.Volumes](), reflect.TypeFor[policy.LogRotate](), reflect.TypeFor[policy.Switch](),
}

// referenceWriter gives every other struct a table under its path, as users write it.
type referenceWriter struct {
	help comments
	// withFlags lists the paths of the sections that have the field flags.
	withFlags []string
	// unexplained lists the fields whose comment does not start with their name.
	unexplained []string
}

func (c comments) reference() (referencePage, error) {
	example, err := initpolicy.Policy(initpolicy.Defaults())
	if err != nil {
		return referencePage{}, err
	}
	w := referenceWriter{help: c}
	page := referencePage{
		Example:  literal.Block("yaml", example),
		Sections: w.section("", reflect.TypeFor[policy.NPUClusterPolicy]()),
		Common:   w.table("", fields.Of(commonFields)),
	}
	for _, t := range sharedTypes {
		page.SharedTypes += "\n### " + t.Name() + "\n\n" + w.table("", fields.Of(t))
	}
	if len(w.unexplained) > 0 {
		return referencePage{}, fmt.Errorf("these need a comment that starts with their name: %s", strings.Join(w.unexplained, ", "))
	}
	page.Flags, err = flagTables(w.withFlags)
	return page, err
}

// section describes a struct, and then the structs below it. The policy itself has the empty path.
func (w *referenceWriter) section(path string, t reflect.Type) string {
	own, common := splitCommon(t)
	var text string
	if path != "" {
		text = "\n### " + literal.Code(path) + "\n\n"
	}
	if len(own) > 0 {
		text += w.table(path, own)
	}
	if len(common) > 0 {
		text += commonSentence(common, len(own) > 0)
	}
	for _, field := range own {
		if hasOwnSection(path, field) {
			text += w.section(pathOf(path, field), elementOf(field.Type))
		}
	}
	return text
}

// splitCommon parts a component's own fields from the common ones. A struct with only some of those keeps them as its own.
func splitCommon(t reflect.Type) (own, common []fields.Field) {
	for _, field := range fields.Of(t) {
		if shared, found := fields.Find(commonFields, field.Key); found && shared.Owner == field.Owner {
			common = append(common, field)
		} else {
			own = append(own, field)
		}
	}
	if len(common) < len(fields.Of(commonFields)) {
		return fields.Of(t), nil
	}
	return own, common
}

func commonSentence(common []fields.Field, afterTable bool) string {
	var keys []string
	for _, field := range common {
		keys = append(keys, literal.Code(field.Key))
	}
	start := "It takes"
	if afterTable {
		start = "\nIt also takes"
	}
	return start + " the [common fields](#common-fields): " + strings.Join(keys, ", ") + ".\n"
}

func (w *referenceWriter) table(path string, listed []fields.Field) string {
	table := literal.Header("Field", "Type", "Default", "Meaning")
	for _, field := range listed {
		s := w.help.builder().field(field)
		predicate, named := strings.CutPrefix(s.Description, field.Key+" ")
		if !named {
			w.unexplained = append(w.unexplained, field.Owner.Name()+"."+field.Name)
		}
		meaning := literal.Code(field.Key) + " " + prose.Replace(predicate)
		if field.Key == "flags" {
			w.withFlags = append(w.withFlags, path)
			meaning += " See [its flags](#" + markdown.Anchor(flagsTitle(path)) + ")."
		}
		kind, fallback := typeName(path, field, s.Kind()), ""
		if allowed := s.Allowed(); allowed != "" {
			kind += ": " + allowed
		}
		if field.Required {
			fallback = "required"
		} else if s.Default != nil {
			fallback = literal.Code(s.DefaultText())
		}
		table += literal.Row(literal.Code(field.Key), kind, fallback, meaning)
	}
	return table
}

// typeName says where a struct's fields are described, in the place of the word "object".
func typeName(path string, field fields.Field, kind string) string {
	t := elementOf(field.Type)
	switch {
	case !strings.HasSuffix(kind, "object"):
		return kind
	case !ours(t):
		return strings.Replace(kind, "object", "Kubernetes' "+t.Name(), 1)
	case slices.Contains(sharedTypes, t):
		return strings.Replace(kind, "object", "["+t.Name()+"](#"+markdown.Anchor(t.Name())+")", 1)
	}
	return strings.Replace(kind, "object", "[object](#"+markdown.Anchor(pathOf(path, field))+")", 1)
}

func hasOwnSection(path string, field fields.Field) bool {
	t := elementOf(field.Type)
	isOurStruct := t.Kind() == reflect.Struct && ours(t)
	return isOurStruct && !slices.Contains(sharedTypes, t) && !overridesSpec(path, field)
}

// overridesSpec holds for a pool's copy of a cluster-wide section.
func overridesSpec(path string, field fields.Field) bool {
	_, isClusterWide := fields.Find(reflect.TypeFor[policy.Spec](), field.Key)
	return path == "pools[]" && isClusterWide
}

// pathOf leaves out "spec.", as the manual does everywhere.
func pathOf(parent string, field fields.Field) string {
	path := field.Key
	if field.Type.Kind() == reflect.Slice {
		path += "[]"
	}
	if parent == "" || parent == "spec" || overridesSpec(parent, field) {
		return path
	}
	return parent + "." + path
}

func elementOf(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	return t
}
