package main

import (
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/glossary"
	"github.com/npu-render/npu-render/cmd/internal/literal"
	"github.com/npu-render/npu-render/fn/policy"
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
