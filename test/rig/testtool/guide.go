package testtool

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// GuideStep is an "sh" block of a page, with the "text" block that directly follows it, if any.
type GuideStep struct{ Script, Shown string }

// Guide returns the steps of a page in docs/guides.
func Guide(tb testing.TB, page string) []GuideStep {
	tb.Helper()
	text, err := os.ReadFile(Root(tb, "docs", "guides", page))
	var steps []GuideStep
	for _, match := range regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?").FindAllStringSubmatch(string(text), -1) {
		steps = append(steps, GuideStep{match[1], match[2]})
	}
	if len(steps) == 0 {
		tb.Fatalf("%s has no command: %v", page, err)
	}
	return steps
}

// Check fails unless output has the lines that the guide shows, in their order and whatever the width of columns.
// In the guide, "..." stands for any text.
func (s GuideStep) Check(tb testing.TB, output string) {
	tb.Helper()
	rest := strings.Join(strings.Fields(output), " ")
	for part := range strings.SplitSeq(s.Shown, "...") {
		var found bool
		if _, rest, found = strings.Cut(rest, strings.Join(strings.Fields(part), " ")); !found {
			tb.Errorf("%s\nThe guide shows\n%s\nbut the output is\n%s", s.Script, part, output)
			return
		}
	}
}
