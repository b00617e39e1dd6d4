package testtool

import (
	"strings"
	"testing"
)

// GuideStep is an "sh" block of a page, with the "text" block that directly follows it, if any.
type GuideStep struct{ Script, Shown string }

// GuideSteps are steps in the order of their page.
type GuideSteps []GuideStep

// Guide returns the steps of a page in docs/guides. Each pair in oldNew is first replaced in the page's text.
func Guide(tb testing.TB, page string, oldNew ...string) (steps GuideSteps) {
	tb.Helper()
	blocks := codeBlocks(strings.NewReplacer(oldNew...).Replace(ReadFile(tb, Root(tb, "docs", "guides", page))))
	for i, block := range blocks {
		followsCommand := i > 0 && blocks[i-1].language == "sh" && !block.afterProse
		if block.language == "text" && followsCommand {
			steps[len(steps)-1].Shown = block.text
		} else if block.language == "sh" {
			steps = append(steps, GuideStep{Script: block.text})
		}
	}
	if len(steps) == 0 {
		tb.Fatalf("%s has no command", page)
	}
	return steps
}

// Follow gives each step's script to run, logs the output that it returns, and checks that against the guide.
func (steps GuideSteps) Follow(tb testing.TB, run func(script string) string) {
	tb.Helper()
	for _, step := range steps {
		output := run(step.Script)
		tb.Logf("$ %s%s", step.Script, output)
		step.Check(tb, output)
	}
}

// Check fails unless output has the lines that the guide shows, in their order and whatever the width of columns.
// In the guide, "..." stands for any text.
func (s GuideStep) Check(tb testing.TB, output string) {
	tb.Helper()
	rest := Words(output)
	for part := range strings.SplitSeq(s.Shown, "...") {
		var found bool
		if _, rest, found = strings.Cut(rest, Words(part)); !found {
			tb.Errorf("%s\nThe guide shows\n%s\nbut the output is\n%s", s.Script, part, output)
			return
		}
	}
}
