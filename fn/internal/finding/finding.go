// Package finding describes what is wrong with a policy. Package policy
// re-exports the types; the codes are public as text, not as Go names.
package finding

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Severity says how much a finding matters.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// Finding is one remark on a policy, or on a workload that is to run on its stack.
type Finding struct {
	Severity Severity `json:"severity"`
	Code     Code     `json:"code"`
	File     string   `json:"file,omitempty"`
	// Line and Column count from 1, and are 0 where the place is not known.
	Line   int `json:"line,omitempty"`
	Column int `json:"column,omitempty"`
	// Object names the workload that the finding is about, as in "Deployment web". It is empty for a policy.
	Object string `json:"object,omitempty"`
	// Field is a path such as spec.devicePlugin.env[0].name.
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
	// Fix says what to do.
	Fix string `json:"fix"`
}

// String gives the finding on one line.
func (f Finding) String() string {
	var b strings.Builder
	switch {
	case f.File != "" && f.Line > 0:
		fmt.Fprintf(&b, "%s:%d: ", f.File, f.Line)
	case f.File != "":
		b.WriteString(f.File + ": ")
	}
	fmt.Fprintf(&b, "%s %s: ", f.Severity, f.Code)
	return b.String() + f.Statement() + ". " + f.Fix
}

// Statement gives the message after the object and the field that it is about.
func (f Finding) Statement() string {
	parts := slices.DeleteFunc([]string{f.Object, f.Field}, func(part string) bool { return part == "" })
	return strings.Join(append(parts, f.Message), ": ")
}

// List is a list of findings.
type List []Finding

// HasErrors reports whether any finding is an error.
func (l List) HasErrors() bool {
	return slices.ContainsFunc(l, func(f Finding) bool { return f.Severity == Error })
}

// AtMost keeps that many findings, the gravest first, in their order. One more counts the
// rest, and is as grave as the gravest of them.
func (l List) AtMost(limit int) List {
	if len(l) <= limit+1 { // Counting one finding would save nothing.
		return l
	}
	kept := make([]bool, len(l))
	rest := New(LimitExceeded, nil, "%d more findings are left out", len(l)-limit).WithFix("Correct the others first.")
	rest.File, rest.Severity = l[0].File, ""
	for _, severity := range []Severity{Error, Warning, Info} {
		for i, f := range l {
			switch {
			case f.Severity != severity:
			case limit > 0:
				kept[i] = true
				limit--
			case rest.Severity == "":
				rest.Severity = severity
			}
		}
	}
	var shown List
	for i, f := range l {
		if kept[i] {
			shown = append(shown, f)
		}
	}
	return append(shown, rest)
}

// Collector gathers findings. Its zero value is ready to use.
type Collector struct {
	List List
	seen map[Finding]bool
}

// Add records a finding with its code's severity and advice. One that has been
// recorded before is dropped, so a cluster-wide mistake is not repeated for
// each pool.
func (c *Collector) Add(code Code, at *field.Path, format string, args ...any) {
	c.Put(New(code, at, format, args...))
}

// Put records a prepared finding, as Add does.
func (c *Collector) Put(f Finding) {
	if c.seen[f] {
		return
	}
	if c.seen == nil {
		c.seen = map[Finding]bool{}
	}
	c.seen[f] = true
	c.List = append(c.List, f)
}

// AddErrors records what Kubernetes' own rules object to.
func (c *Collector) AddErrors(errs field.ErrorList) {
	for _, err := range errs {
		f := New(InvalidValue, nil, "%s", err.ErrorBody())
		f.Field = err.Field
		c.Put(f)
	}
}

// New makes a finding with its code's severity and advice.
func New(code Code, at *field.Path, format string, args ...any) Finding {
	info, _ := Lookup(code)
	f := Finding{Severity: info.Severity, Code: code, Message: fmt.Sprintf(format, args...), Fix: info.Fix}
	if at != nil {
		f.Field = at.String()
	}
	return f
}

// WithFix replaces the code's general advice.
func (f Finding) WithFix(format string, args ...any) Finding {
	f.Fix = fmt.Sprintf(format, args...)
	return f
}
