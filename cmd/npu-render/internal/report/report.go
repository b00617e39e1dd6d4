// Package report writes findings for people, for scripts and for code hosts.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/terminal"
	"github.com/npu-render/npu-render/fn/policy"
)

// Formats lists what Write takes as a format, the default first.
func Formats() []string { return []string{"text", "json", "sarif"} }

// Write writes findings. texts holds the files to quote from, by name. With no findings,
// text is empty, and JSON and SARIF are whole documents with an empty list. Text is
// coloured if w is a terminal and NO_COLOR is not set.
func Write(w io.Writer, format string, texts map[string][]byte, findings policy.Findings) error {
	switch format {
	case "text":
		_, err := io.WriteString(w, text(texts, findings, palette(terminal.Coloured(w))))
		return err
	case "json":
		return WriteJSON(w, jsonReport{
			Errors:   count(findings, policy.Error),
			Warnings: count(findings, policy.Warning),
			Findings: append(policy.Findings{}, findings...),
		})
	case "sarif":
		return WriteJSON(w, sarif(findings))
	}
	return fmt.Errorf("format %q is not one of %s", format, strings.Join(Formats(), ", "))
}

type jsonReport struct {
	Errors   int             `json:"errors"`
	Warnings int             `json:"warnings"`
	Findings policy.Findings `json:"findings"`
}

// WriteJSON writes any of the program's reports as indented JSON.
func WriteJSON[T any](w io.Writer, report T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}

func count(findings policy.Findings, severity policy.Severity) int {
	n := 0
	for _, f := range findings {
		if f.Severity == severity {
			n++
		}
	}
	return n
}
