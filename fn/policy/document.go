package policy

import (
	"cmp"
	"slices"

	"github.com/npu-render/npu-render/fn/internal/decode"
	"github.com/npu-render/npu-render/fn/internal/finding"
)

type (
	// Finding is one remark on a policy: its severity, code, place, and what to do.
	Finding = finding.Finding
	// Findings is a list of findings.
	Findings = finding.List
	// Severity says how much a finding matters.
	Severity = finding.Severity
	// Code names a kind of finding.
	Code = finding.Code
	// CodeInfo describes a code.
	CodeInfo = finding.CodeInfo
)

// The severities. An error stops the render, a warning stops it only in strict
// mode, and a note never does.
const (
	Error   = finding.Error
	Warning = finding.Warning
	Info    = finding.Info
)

// Codes lists every code that a finding can have.
func Codes() []CodeInfo { return finding.Codes() }

// Document is a policy together with where it was read from.
type Document struct {
	// File is the name that findings give.
	File string
	// Text is the input as UTF-8, which the findings' lines refer to. Set it to nil
	// if it is not what the user wrote; findings then have no line.
	Text []byte
	// Policy has its defaults filled in. It is nil if no policy could be read, and
	// lacks the fields that could not be.
	Policy *NPUClusterPolicy

	found  Findings
	places decode.Places
}

// Has reports whether the input sets the field at path, such as spec.nodeD.flags[port].
func (d *Document) Has(path string) bool {
	_, ok := d.places[path]
	return ok
}

// Report makes findings ready to show: it gives each its file and line, drops
// those that the policy silences or that only follow from a value that could not
// be read, and sorts the rest by line.
func (d *Document) Report(findings Findings) Findings {
	unread := map[string]bool{}
	for _, f := range d.found {
		if f.Severity == Error {
			unread[f.Field] = true
		}
	}
	report := slices.Clone(d.found)
	for _, f := range findings {
		if !isWithin(f.Field, unread) {
			report = append(report, f)
		}
	}
	report = slices.DeleteFunc(report, d.Silences)
	for i := range report {
		f := &report[i]
		f.File = d.File
		if f.Line == 0 {
			at := d.places.Nearest(f.Field)
			f.Line, f.Column = at.Line, at.Column
		}
	}
	slices.SortStableFunc(report, func(a, b Finding) int { return cmp.Compare(a.Line, b.Line) })
	if d.Text == nil {
		for i := range report {
			report[i].Line, report[i].Column = 0, 0
		}
	}
	return report
}

// isWithin reports whether a field is one of some others, or below one.
func isWithin(path string, fields map[string]bool) bool {
	for ; path != ""; path = decode.Parent(path) {
		if fields[path] {
			return true
		}
	}
	return false
}

// Silences reports whether the policy's ignoreWarnings drops a finding.
func (d *Document) Silences(f Finding) bool {
	return f.Severity != Error && d.Policy != nil && slices.Contains(d.Policy.Spec.IgnoreWarnings, string(f.Code))
}
