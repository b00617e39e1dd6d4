package schema

import (
	"fmt"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/glossary"
	"github.com/npu-render/npu-render/fn/policy"
)

// explainCode describes every finding, reason, state, level and problem of a name. It is "" if there is none.
func explainCode(name string) string {
	var sections []string
	for _, code := range policy.Codes() {
		if strings.EqualFold(string(code.Code), name) {
			sections = append(sections, fmt.Sprintf("%s  %s\n\n%s\n%s", code.Code, code.Severity, wrap(code.Summary, "  "), wrap(code.Fix, "  ")))
		}
	}
	for _, group := range glossary.Groups() {
		for _, entry := range group.Entries {
			if strings.EqualFold(entry.Name, name) {
				sections = append(sections, explainEntry(entry, group.Kind))
			}
		}
	}
	return strings.Join(sections, "\n")
}

func explainEntry(entry glossary.Entry, kind string) string {
	text := fmt.Sprintf("%s  %s\n\n%s", entry.Name, kind, wrap("Meaning: "+entry.Meaning, "  "))
	if entry.Next != "" {
		// Not wrapped, as it may hold a command.
		text += "\n  Next: " + entry.Next + "\n"
	}
	return text
}

// codeNames lists every name that explainCode knows.
func codeNames() (names []string) {
	for _, code := range policy.Codes() {
		names = append(names, string(code.Code))
	}
	for _, group := range glossary.Groups() {
		for _, entry := range group.Entries {
			names = append(names, entry.Name)
		}
	}
	return names
}
