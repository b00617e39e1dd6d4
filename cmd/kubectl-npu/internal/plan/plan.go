// Package plan is what a command that changes things shows first and runs on request.
package plan

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/npu-render/npu-render/cmd/internal/literal"
	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
)

// Plan is worked out from the cluster alone, so the plan of a second run is
// whatever an interrupted one left undone.
type Plan struct {
	// Summary says in one line what the plan is for, or why it is empty.
	Summary string `json:"summary"`
	// Findings are to be read before the steps run.
	Findings Notes `json:"findings,omitempty"`
	// Blockers keep the steps from running.
	Blockers Notes `json:"blockers,omitempty"`
	// MissingRights do so too, but leave the plan good for someone who has them.
	MissingRights []kube.Right `json:"missingRights,omitempty"`
	Steps         []Step       `json:"steps,omitempty"`
	// Afterwards is what stays, and what is left to the user.
	Afterwards Notes `json:"afterwards,omitempty"`
	// Incomplete is true if the steps leave out nodes that cannot be reached.
	Incomplete bool `json:"incomplete,omitempty"`
}

// Note is a sentence, with the lines that belong to it. It may hold what a node or a tenant
// wrote: control characters are spelled out when it is printed.
type Note struct {
	Text string `json:"text"`
	// Items is a list, of which the short form of the plan shows the first few.
	Items []string `json:"items,omitempty"`
	// Whole makes the short form show all of Items too.
	Whole bool `json:"-"`
	// Snippet is text to paste, and is always shown whole.
	Snippet string `json:"snippet,omitempty"`
}

// Notes is one section of a plan.
type Notes []Note

// Add appends a note.
func (n *Notes) Add(note Note) { *n = append(*n, note) }

// AddList appends a note on some items, unless there are none.
func (n *Notes) AddList(text string, items []string) {
	if len(items) > 0 {
		n.Add(Note{Text: text, Items: items})
	}
}

// Step is one change. Running it twice does no harm.
type Step struct {
	Note
	Run func(context.Context, *Progress) error `json:"-"`
}

// Add appends a step.
func (p *Plan) Add(text string, items []string, run func(context.Context, *Progress) error) {
	p.Steps = append(p.Steps, Step{Note{Text: text, Items: items}, run})
}

// Require asks the server for the rights that the steps need, and notes those that the user lacks.
// Without it, a step would find out after earlier ones have changed things.
func (p *Plan) Require(ctx context.Context, client *kube.Client, rights ...kube.Right) error {
	missing, err := client.Lacks(ctx, rights)
	if err == nil {
		p.MissingRights = append(p.MissingRights, missing...)
	}
	return err
}

// Run runs the steps in order and stops at the first that fails. What earlier
// steps changed stays changed.
func (p *Plan) Run(ctx context.Context, out io.Writer) error {
	progress := &Progress{out: out}
	for i, step := range p.Steps {
		progress.line(fmt.Sprintf("[%d/%d] %s", i+1, len(p.Steps), step.Text))
		if err := step.Run(ctx, progress); err != nil {
			return err
		}
	}
	return nil
}

// Progress prints what a step is doing. It may be used concurrently.
type Progress struct {
	mu  sync.Mutex
	out io.Writer
}

// Say prints one line.
func (p *Progress) Say(text string) { p.line("  " + text) }

// About returns a Say for one node or object.
func (p *Progress) About(subject string) func(string) {
	return func(text string) { p.Say(subject + ": " + text) }
}

func (p *Progress) line(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	// A closed terminal must not stop a change half-way.
	_, _ = fmt.Fprintln(p.out, time.Now().Format(time.TimeOnly), literal.Line(text))
}

// shortList is how many items the short form shows.
const shortList = 10

// Text is the plan up to its last step; wide shows every item of long lists.
func (p *Plan) Text(wide bool) string {
	var text strings.Builder
	text.WriteString(literal.Line(p.Summary) + "\n")
	text.WriteString(section("Findings", p.Findings, wide))
	if len(p.Steps) > 0 {
		text.WriteString("\nPlan:\n")
	}
	for i, step := range p.Steps {
		text.WriteString(step.format(fmt.Sprintf("%2d. ", i+1), wide))
	}
	text.WriteString(section("Blocked by", p.Blockers, wide))
	if len(p.MissingRights) > 0 {
		text.WriteString(section("Not permitted", []Note{{Text: "With --apply, you also need to:", Items: words.Each(p.MissingRights)}}, true))
	}
	return text.String()
}

// AfterwardsText is the part of the plan that follows the steps.
func (p *Plan) AfterwardsText(wide bool) string { return section("Afterwards", p.Afterwards, wide) }

func section(title string, notes []Note, wide bool) string {
	if len(notes) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("\n" + title + ":\n")
	for _, note := range notes {
		text.WriteString(note.format("  - ", wide))
	}
	return text.String()
}

func (n Note) format(bullet string, wide bool) string {
	const indent = "      "
	var text strings.Builder
	text.WriteString(bullet + literal.Line(n.Text) + "\n")
	for i, item := range n.Items {
		if i == shortList && !wide && !n.Whole {
			fmt.Fprintf(&text, "%sand %d more (-o wide lists them)\n", indent, len(n.Items)-i)
			break
		}
		text.WriteString(indent + literal.Line(item) + "\n")
	}
	for line := range strings.Lines(n.Snippet) {
		text.WriteString(indent + literal.Line(strings.TrimSuffix(line, "\n")) + "\n")
	}
	return text.String()
}
