package plan

import (
	"context"
	"strings"
	"testing"
	"unicode"
)

func TestWhatANodeWroteCannotActOnTheTerminalOrForgeALine(t *testing.T) {
	const hostile = "1\x1b[2J\u009b\u202e\r\nFAKE"
	notes := []Note{{Text: hostile, Items: []string{hostile}, Snippet: hostile}}
	p := &Plan{Summary: hostile, Findings: notes, Blockers: notes, Afterwards: notes}
	p.Add(hostile, []string{hostile}, func(_ context.Context, progress *Progress) error {
		progress.About(hostile)(hostile)
		return nil
	})
	var printed strings.Builder
	printed.WriteString(p.Text(true) + p.AfterwardsText(true))
	if err := p.Run(t.Context(), &printed); err != nil {
		t.Fatal(err)
	}
	text := printed.String()
	raw := strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) })
	if raw || strings.Contains(text, "\nFAKE") || !strings.Contains(text, `1\x1b[2J`) {
		t.Errorf("printed:\n%q", text)
	}
}
