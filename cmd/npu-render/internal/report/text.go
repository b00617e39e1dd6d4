package report

import (
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/npu-render/npu-render/cmd/internal/literal"
	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/fn/policy"
)

// palette colours text if it is true.
type palette bool

// Select Graphic Rendition parameters.
const (
	bold   = "1"
	faint  = "2"
	red    = "1;31"
	yellow = "1;33"
	cyan   = "1;36"
)

func (p palette) paint(style, text string) string {
	if !p {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func styleOf(severity policy.Severity) string {
	switch severity {
	case policy.Error:
		return red
	case policy.Warning:
		return yellow
	default:
		return cyan
	}
}

// text starts each finding as compilers do, so that editors can jump to it.
func text(texts map[string][]byte, findings policy.Findings, p palette) string {
	if len(findings) == 0 {
		return ""
	}
	linesOf := map[string][]string{}
	for file, text := range texts {
		if text != nil {
			linesOf[file] = strings.Split(string(text), "\n")
		}
	}
	var b strings.Builder
	for _, f := range findings {
		if at := place(f); at != "" {
			b.WriteString(p.paint(bold, at+":") + " ")
		}
		fmt.Fprintf(&b, "%s %s\n", p.paint(styleOf(f.Severity), fmt.Sprintf("%s %s:", f.Severity, f.Code)), literal.Line(f.Statement()))
		if lines := linesOf[f.File]; f.Line > 0 && f.Line <= len(lines) {
			number := strconv.Itoa(f.Line)
			shown, indent := excerpt(lines[f.Line-1], f.Column)
			fmt.Fprintf(&b, "  %s %s\n", p.paint(faint, number+" |"), shown)
			if f.Column > 0 {
				margin := p.paint(faint, strings.Repeat(" ", len(number))+" |")
				fmt.Fprintf(&b, "  %s %s%s\n", margin, strings.Repeat(" ", indent), p.paint(styleOf(f.Severity), "^"))
			}
		}
		fmt.Fprintf(&b, "  %s\n\n", literal.Line(f.Fix))
	}
	return b.String() + tally(findings) + "\n"
}

func place(f policy.Finding) string {
	at := literal.Line(f.File)
	if at != "" && f.Line > 0 {
		at += ":" + strconv.Itoa(f.Line)
		if f.Column > 0 {
			at += ":" + strconv.Itoa(f.Column)
		}
	}
	return at
}

// excerpt cuts a long line, such as a whole JSON document, to the part around a
// column, and says how many cells of a terminal come before that column.
func excerpt(line string, column int) (shown string, indent int) {
	const lead, longest = 40, 110
	var head, tail string
	// Only the characters near the column are kept, however long the line is.
	first := max(column-1-lead, 0)
	if len(line) <= longest {
		first = 0
	}
	i := 0
	for _, r := range line {
		if i >= first+longest {
			tail += "…"
			break
		}
		if i >= column-1 {
			tail += string(r)
		} else if i >= first {
			head += string(r)
		}
		i++
	}
	if first > 0 {
		head = "…" + head
	}
	head = literal.Line(head)
	for _, r := range head {
		indent++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			indent++
		}
	}
	return head + literal.Line(tail), indent
}

func tally(findings policy.Findings) string {
	var parts []string
	add := func(severity policy.Severity, noun string) {
		if n := count(findings, severity); n > 0 {
			parts = append(parts, words.Count(n, noun))
		}
	}
	add(policy.Error, "error")
	add(policy.Warning, "warning")
	add(policy.Info, "note")
	return strings.Join(parts, ", ")
}
