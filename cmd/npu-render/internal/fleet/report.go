package fleet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/literal"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/diff"
)

// Report is what has become of each policy since a revision. Its JSON form is a public interface.
type Report struct {
	// Base is the revision as it was named, and Commit what that stood for.
	Base     string   `json:"base"`
	Commit   string   `json:"commit"`
	Policies []Policy `json:"policies"`
}

// Status is what has become of a policy.
type Status string

// The statuses.
const (
	Unchanged Status = "unchanged"
	Changed   Status = "changed"
	Added     Status = "added"
	Removed   Status = "removed"
	// Failed means that the policy does not render now.
	Failed Status = "failed"
	// NotCompared means that it renders now, but not as it was at the revision.
	NotCompared Status = "not-compared"
)

// Policy is one cluster's part of a report.
type Policy struct {
	Path   string `json:"path"`
	Status Status `json:"status"`
	// Error is set for Failed and NotCompared, and Changes for the others.
	Error   string       `json:"error,omitempty"`
	Changes *diff.Report `json:"changes,omitempty"`
	// RefusedBy names the gates that it trips.
	RefusedBy []string `json:"refusedBy,omitempty"`
}

// Gate sets RefusedBy. A change that could not be compared may be of any kind, so it trips every gate.
func (p *Policy) Gate(gates []string) {
	switch {
	case p.Status == NotCompared:
		p.RefusedBy = gates
	case p.Changes != nil:
		p.RefusedBy = p.Changes.Tripped(gates)
	}
}

// Err says why the change may not pass, or is nil.
func (r Report) Err() error {
	var reasons string
	for _, p := range r.Policies {
		if p.Status == Failed {
			reasons += "\n  " + literal.Line(p.Path) + ": does not render"
		} else if len(p.RefusedBy) > 0 {
			reasons += "\n  " + literal.Line(p.Path) + ": refused by --fail-on " + strings.Join(p.RefusedBy, ",")
		}
	}
	if reasons == "" {
		return nil
	}
	return fmt.Errorf("the change does not pass:%s", reasons)
}

func (s Status) prose() string { return strings.ReplaceAll(string(s), "-", " ") }

func (r Report) headline(quote func(string) string) string {
	count := map[Status]int{}
	for _, p := range r.Policies {
		count[p.Status]++
	}
	var parts []string
	for _, status := range []Status{Failed, NotCompared, Changed, Added, Removed, Unchanged} {
		if count[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count[status], status.prose()))
		}
	}
	return fmt.Sprintf("Policies against %s (%.12s): %s.", quote(r.Base), r.Commit, strings.Join(parts, ", "))
}

// group is the policies of which the same is to be said, as after a change to their base.
type group struct {
	paths  []string
	status Status
	text   string
}

func (r Report) groups(quote func(string) string, describe func(Policy) string) []group {
	var groups []group
	for _, p := range r.Policies {
		if p.Status == Unchanged {
			continue
		}
		text := describe(p)
		i := slices.IndexFunc(groups, func(g group) bool { return g.status == p.Status && g.text == text })
		if i < 0 {
			i, groups = len(groups), append(groups, group{status: p.Status, text: text})
		}
		groups[i].paths = append(groups[i].paths, quote(p.Path))
	}
	return groups
}

func (p Policy) problem() string {
	text := "It does not render:\n"
	if p.Status == NotCompared {
		text = "It renders now, but not as it was, so what a sync would do is not known:\n"
	}
	for line := range strings.SplitSeq(p.Error, "\n") {
		text += "  " + literal.Line(line) + "\n"
	}
	return text
}

// Text is the report for a terminal.
func (r Report) Text(details bool) string {
	describe := func(p Policy) string {
		if p.Changes == nil {
			return p.problem()
		}
		return p.Changes.Text(details)
	}
	text := r.headline(literal.Line) + "\n"
	for _, g := range r.groups(literal.Line, describe) {
		text += fmt.Sprintf("\n=== %s: %s\n\n%s", strings.Join(g.paths, ", "), g.status.prose(), g.text)
	}
	return text
}

// Markdown is the report for a pull request: a table of all policies, then what changes.
func (r Report) Markdown(details bool) string {
	text := "**" + r.headline(literal.Code) + "**\n\n" + literal.Header("Policy", "Status", "Summary", "Refused by")
	for _, p := range r.Policies {
		summary := "See below."
		if p.Changes != nil {
			summary = p.Changes.Headline()
		}
		text += literal.Row(literal.Code(p.Path), p.Status.prose(), summary, strings.Join(p.RefusedBy, ", "))
	}
	describe := func(p Policy) string {
		if p.Changes == nil {
			return literal.Block("text", p.problem())
		}
		return p.Changes.Markdown(details)
	}
	for _, g := range r.groups(literal.Code, describe) {
		text += fmt.Sprintf("\n## %s: %s\n\n%s", strings.Join(g.paths, ", "), g.status.prose(), g.text)
	}
	return text
}
