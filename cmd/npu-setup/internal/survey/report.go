package survey

import (
	"fmt"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/literal"
	"github.com/npu-render/npu-render/fn/version"
)

// Markdown is the report to send. All that comes from the host is in code spans.
func (r Report) Markdown() string {
	var rows strings.Builder
	var byHand []string
	counts := map[Verdict]int{}
	for _, section := range load().Sections {
		for _, row := range section.Rows {
			finding, checked := r.Findings[row.ID]
			if !checked {
				byHand = append(byHand, row.ID)
				continue
			}
			counts[finding.Verdict]++
			verdict := string(finding.Verdict)
			if finding.Verdict == Refuted {
				verdict = "**" + verdict + "**"
			}
			rows.WriteString(literal.Row(row.ID, verdict, quote(finding.Seen), row.Claim))
		}
	}
	return strings.Join([]string{
		"# npu-setup survey\n",
		fmt.Sprintf("Version %s, on %s.\n", quote(version.String()), quote(r.Node)),
		fmt.Sprintf("%d confirmed, %d refuted, %d not settled.\n", counts[Confirmed], counts[Refuted], counts[NotSettled]),
		literal.Header("Id", "Verdict", "Seen", "Assumption") + rows.String(),
		"No program on a node can settle these; docs/assumptions.md says what does: " + strings.Join(byHand, ", ") + ".\n",
	}, "\n")
}

// quote also cuts a text short, so that no file can make the table long.
func quote(text string) string {
	const most = 400
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most]) + "..."
	}
	return literal.Code(text)
}
