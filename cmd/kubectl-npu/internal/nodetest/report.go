package nodetest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/status"
)

// Verdict is what a test says of a node.
type Verdict string

// The verdicts.
const (
	Passed    Verdict = "passed"
	Failed    Verdict = "failed"
	NotTested Verdict = "not tested"
)

// Result is the test of one node. Its texts may hold what that node wrote.
type Result struct {
	Node    string  `json:"node"`
	Pool    string  `json:"pool"`
	Verdict Verdict `json:"verdict"`
	// Stage is the one that failed.
	Stage Stage `json:"stage,omitempty"`
	// Cards is how many the test asked for, and Of how many the node should have.
	Cards int `json:"cards"`
	Of    int `json:"of"`
	// Partner is the other node of a collective test.
	Partner string `json:"partner,omitempty"`
	Detail  string `json:"detail,omitempty"`

	// awaitsPartner is true for a node that another partner could give a verdict.
	awaitsPartner bool
}

func (r Result) failed(stage Stage, detail string) Result {
	r.Verdict, r.Stage, r.Detail = Failed, stage, shortened(detail)
	return r
}

func (r Result) notTested(detail string) Result {
	r.Verdict, r.Cards, r.Partner, r.Detail = NotTested, 0, "", shortened(detail)
	return r
}

// maxDetail bounds what a node can put in a result, in characters.
const maxDetail = 600

func shortened(text string) string { return words.Clip(text, maxDetail) }

// String leaves out the node.
func (r Result) String() string {
	text := string(r.Verdict)
	switch r.Verdict {
	case Passed:
		text += fmt.Sprintf(" on %d of %s", r.Cards, words.Count(r.Of, "card"))
	case Failed:
		text += " at " + string(r.Stage)
	}
	if r.Partner != "" {
		text += ", with " + r.Partner
	}
	return strings.TrimSuffix(text+": "+words.Line(r.Detail), ": ")
}

// Report is a whole run.
type Report struct {
	Level Level `json:"level"`
	// Passed is true if no node has failed, one has passed, and so has each that was named.
	Passed bool     `json:"passed"`
	Nodes  []Result `json:"nodes"`
}

// conclude orders the nodes, failures first, and gives the verdict.
func (r *Report) conclude(named []string) {
	order := []Verdict{Failed, NotTested, Passed}
	slices.SortFunc(r.Nodes, func(a, b Result) int { return strings.Compare(a.Node, b.Node) })
	slices.SortStableFunc(r.Nodes, func(a, b Result) int { return slices.Index(order, a.Verdict) - slices.Index(order, b.Verdict) })
	missed := slices.ContainsFunc(r.Nodes, func(n Result) bool { return n.Verdict != Passed && slices.Contains(named, n.Node) })
	r.Passed = r.count(Failed) == 0 && r.count(Passed) > 0 && !missed
}

func (r *Report) count(verdict Verdict) (count int) {
	for _, n := range r.Nodes {
		if n.Verdict == verdict {
			count++
		}
	}
	return count
}

// Text is the report for a terminal.
func (r *Report) Text(bool) string {
	rows := [][]string{{"NODE", "POOL", "RESULT", "STAGE", "CARDS", "DETAIL"}}
	for _, n := range r.Nodes {
		detail := n.Detail
		if n.Partner != "" {
			detail = strings.TrimSuffix("with "+n.Partner+": "+detail, ": ")
		}
		rows = append(rows, []string{n.Node, n.Pool, string(n.Verdict), string(n.Stage), fmt.Sprintf("%d/%d", n.Cards, n.Of), detail})
	}
	return fmt.Sprintf("\n%s\nLevel %s: %d passed, %d failed, %d not tested.\n",
		status.Table(rows), r.Level, r.count(Passed), r.count(Failed), r.count(NotTested))
}
