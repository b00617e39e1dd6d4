package diff

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/npu-render/npu-render/cmd/internal/literal"
	"github.com/npu-render/npu-render/cmd/internal/words"
)

// style holds the formats of a section's title, of an item and of its note.
type style struct{ title, item, note string }

func (st style) write(sections []section) string {
	var b strings.Builder
	for _, s := range sections {
		fmt.Fprintf(&b, st.title, s.title)
		for _, item := range s.items {
			fmt.Fprintf(&b, st.item, item.text)
			if item.note != "" {
				fmt.Fprintf(&b, st.note, item.note)
			}
		}
	}
	return b.String()
}

// Text is the report for a terminal: the summary, and with details each field.
func (r *Report) Text(details bool) string {
	st := style{"\n%s\n", "  %s\n", "      %s\n"}
	short, whole := r.summary(literal.Line)
	text := r.Headline() + "\n" + st.write(short)
	if details && len(r.Objects) > 0 {
		text += "\n" + strings.Repeat("-", 72) + "\n" + st.write(whole) + "\n" + r.details()
	}
	return text
}

// Markdown is the report for a pull request, with the details folded away.
func (r *Report) Markdown(details bool) string {
	st := style{"\n### %s\n\n", "- %s\n", "  - %s\n"}
	short, whole := r.summary(literal.Code)
	text := "**" + r.Headline() + "**\n" + st.write(short)
	if details && len(r.Objects) > 0 {
		text += "\n<details><summary>Details</summary>\n" + st.write(whole) + "\n" + literal.Block("diff", r.details()) + "\n</details>\n"
	}
	return text
}

// mostFields keeps a new version of a CRD from burying the other objects.
const mostFields = 60

// details marks old and new lines in the first column, as a unified diff does.
func (r *Report) details() string {
	var b strings.Builder
	for i, o := range r.Objects {
		if i > 0 && len(o.Fields)+len(r.Objects[i-1].Fields) > 0 {
			b.WriteString("\n")
		}
		fmt.Fprintf(&b, "%s %s\n", o.Action, literal.Line(o.String()))
		for _, f := range o.Fields[:min(len(o.Fields), mostFields)] {
			fmt.Fprintf(&b, "  %s\n", literal.Line(f.Path))
			was, is := lines(f.Old), lines(f.New)
			if was == is {
				was, is = string(f.Old)+"\n", string(f.New)+"\n"
			}
			// The edits are computed from these very texts, so they apply.
			unified, _ := udiff.ToUnified("", "", was, udiff.Lines(was, is), 1)
			_, hunks, _ := strings.Cut(unified, "@@\n")
			for line := range strings.Lines(hunks) {
				if strings.HasPrefix(line, "@@") {
					line = " …"
				}
				fmt.Fprintf(&b, "%s   %s\n", line[:1], literal.Line(strings.TrimSuffix(line[1:], "\n")))
			}
		}
		if hidden := len(o.Fields) - mostFields; hidden > 0 {
			fmt.Fprintf(&b, "  and %s; --format json has them all\n", words.Count(hidden, "other field"))
		}
	}
	return b.String()
}

// lines spreads a value over lines: a text as it is, and a list one entry a line.
func lines(value json.RawMessage) string {
	var text string
	var list []json.RawMessage
	switch {
	case value == nil:
		return ""
	case json.Unmarshal(value, &text) == nil && text != "":
		return strings.TrimSuffix(text, "\n") + "\n"
	case json.Unmarshal(value, &list) == nil && len(list) > 0:
		var b strings.Builder
		for _, entry := range list {
			b.WriteString(lines(entry))
		}
		return b.String()
	}
	return string(value) + "\n"
}
