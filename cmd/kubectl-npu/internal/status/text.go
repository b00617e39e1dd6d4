package status

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

// How much the short form shows, so that the problems stay on the screen.
const shownProblems, shownNodes = 20, 30

// Text is the report for a terminal; wide shows every row and more columns.
func (r *Report) Text(wide bool) string {
	sections := []string{r.Summary() + "\n", r.problemsText(wide), r.componentsText(wide), r.poolsText(), r.nodesText(wide)}
	if r.Git != nil {
		sections = append(sections, r.Git.text())
	}
	return joinSections(sections)
}

// Summary is the verdict in one line.
func (r *Report) Summary() string {
	var all Pool
	for _, n := range r.Nodes {
		all.count(n)
	}
	verdict := "Ready"
	if !r.Ready {
		verdict = "Not ready"
	}
	return fmt.Sprintf("%s: %d of %s ready, %d of %s healthy.", verdict,
		all.ReadyNodes, words.Count(all.Nodes, "NPU node"), all.Cards.Healthy, words.Count(all.Cards.Expected, "card"))
}

// Awaited says in one line what keeps the report from being ready with at least that many nodes, or "".
func (r *Report) Awaited(nodes int) string {
	switch {
	case !r.Ready:
		return fmt.Sprintf("%s %s", r.Summary(), r.Problems[0])
	case len(r.Nodes) < nodes:
		return fmt.Sprintf("%d of %s have joined", len(r.Nodes), words.Count(nodes, "NPU node"))
	}
	return ""
}

func (p Problem) String() string {
	subject := p.Subject
	switch {
	case len(p.Nodes) == 1:
		subject = "node " + p.Nodes[0]
	case len(p.Nodes) > 1:
		subject = "nodes " + words.Some(p.Nodes)
	}
	return fmt.Sprintf("%s: %s [%s]", subject, p.Message, p.Code)
}

func (r *Report) problemsText(wide bool) string {
	var text strings.Builder
	for i, problem := range r.Problems {
		if i == shownProblems && !wide {
			fmt.Fprintf(&text, "and %d more (-o wide lists them)\n", len(r.Problems)-i)
			break
		}
		fmt.Fprintf(&text, "%-8s %s\n         next: %s\n", strings.ToUpper(string(problem.Severity)), problem, problem.Next)
	}
	return text.String()
}

func (r *Report) componentsText(wide bool) string {
	rows := [][]string{{"COMPONENT", "STATE", "READY", "CAUSE"}}
	row := func(name string, h Health) []string {
		if h.State == Unmanaged {
			return []string{name, string(h.State), "", ""}
		}
		return []string{name, string(h.State), fmt.Sprintf("%d/%d", h.Ready, h.Desired), string(h.Cause)}
	}
	for _, component := range r.Components {
		rows = append(rows, row(string(component.Name), component.Health))
		for _, workload := range component.Workloads {
			if wide {
				rows = append(rows, row("  "+workload.Namespace+"/"+workload.Name, workload.Health))
			}
		}
	}
	return table(rows)
}

func (r *Report) poolsText() string {
	rows := [][]string{{"POOL", "CHIP", "READY", "EXPECTED", "PRESENT", "HEALTHY", "DRIVER", "TO UPGRADE", "DRIFTED"}}
	for _, pool := range r.Pools {
		chips := make([]string, len(pool.Chips))
		for i, chip := range pool.Chips {
			chips[i] = string(chip)
		}
		rows = append(rows, slices.Concat(
			[]string{pool.Name, strings.Join(chips, ","), fmt.Sprintf("%d/%d", pool.ReadyNodes, pool.Nodes)}, pool.Cards.cells(),
			[]string{pool.DriverDesired, strconv.Itoa(pool.UpgradesPending), strconv.Itoa(pool.Drifted)}))
	}
	return table(rows)
}

func (c Cards) cells() []string {
	return []string{strconv.Itoa(c.Expected), strconv.Itoa(c.Present), strconv.Itoa(c.Healthy)}
}

func (r *Report) nodesText(wide bool) string {
	rows := [][]string{{"NODE", "POOL", "CHIP", "READY", "REASON", "EXPECTED", "PRESENT", "HEALTHY", "DRIVER", "FAULTS"}}
	if wide {
		rows[0] = append(rows[0], "TYPE", "DRIFTED", "ENDPOINT")
	}
	var ready, others []Node
	for _, n := range r.Nodes {
		if n.Ready == isTrue {
			ready = append(ready, n)
		} else {
			others = append(others, n)
		}
	}
	for i, n := range slices.Concat(others, ready) {
		if i == shownNodes && !wide {
			return table(rows) + fmt.Sprintf("and %d more (-o wide lists them)\n", len(r.Nodes)-i)
		}
		row := slices.Concat([]string{n.Name, n.Pool, string(n.Chip), n.Ready, n.Reason}, n.Cards.cells(),
			[]string{n.driver(), describeFaults(n.Faults)})
		if wide {
			row = append(row, n.AcceleratorType, strconv.FormatBool(n.Drifted), n.Endpoint)
		}
		rows = append(rows, row)
	}
	return table(rows)
}

func (n Node) driver() string {
	if n.DriverDesired == "" || ascend.SameDriverVersion(n.DriverInstalled, n.DriverDesired) {
		return n.DriverInstalled
	}
	return cmp.Or(n.DriverInstalled, "none") + " -> " + n.DriverDesired
}

func describeFaults(faults []node.Fault) string {
	cards := make([]string, len(faults))
	for i, fault := range faults {
		cards[i] = strings.TrimSuffix(fault.Card+":"+fault.Code, ":")
	}
	return strings.Join(cards, " ")
}

func (g *Git) text() string {
	if g.InSync {
		return fmt.Sprintf("The cluster runs what the policy says (%s).\n", words.Count(g.Objects, "object"))
	}
	rows := [][]string{{"NOT AS THE POLICY SAYS", "STATE", "FIELD"}}
	for _, difference := range g.Differences {
		rows = append(rows, []string{difference.Object, difference.State, difference.Field})
	}
	return table(rows)
}

// NodeText is the report of Explain for a terminal.
func (r *Report) NodeText() string {
	n := r.Nodes[0]
	facts := [][]string{
		{"Node:", n.Name},
		{"NPUs ready:", fmt.Sprintf("%s (%s) %s", n.Ready, n.Reason, n.Message)},
		{"Pool:", n.Pool},
		{"Drifted:", strconv.FormatBool(n.Drifted)},
		{"Cordoned:", strconv.FormatBool(n.Cordoned)},
		{"Chip:", string(n.Chip)},
		{"Accelerator type:", n.AcceleratorType},
		{"Cards:", fmt.Sprintf("%d expected, %d present, %d healthy", n.Cards.Expected, n.Cards.Present, n.Cards.Healthy)},
	}
	for _, fault := range n.Faults {
		facts = append(facts, []string{"Fault:", fault.Card + " " + fault.Code + " " + fault.Level})
	}
	facts = append(facts, []string{"Driver:", n.driver()}, stepFact("Driver set-up:", n.Driver), stepFact("Runtime set-up:", n.Runtime),
		[]string{"Endpoint:", n.Endpoint}, []string{"Endpoint from:", n.EndpointSource})
	if !n.Heartbeat.IsZero() {
		facts = append(facts, []string{"Last report:", n.Heartbeat.Format(time.RFC3339)})
	}
	for _, job := range n.Jobs {
		facts = append(facts, []string{"In use by:", job})
	}
	pods := [][]string{{"COMPONENT", "POD", "STATE"}}
	for _, pod := range n.Pods {
		pods = append(pods, []string{string(pod.Component), pod.Namespace + "/" + pod.Name, pod.State})
	}
	return joinSections([]string{r.problemsText(true), table(facts), table(pods)})
}

func stepFact(title string, step *node.Step) []string {
	if step == nil {
		return []string{title, ""}
	}
	return []string{title, strings.TrimSuffix(string(step.State)+": "+words.Line(step.Message), ": ")}
}

// table aligns rows. A heading alone gives nothing.
func table(rows [][]string) string {
	if len(rows) < 2 {
		return ""
	}
	var text strings.Builder
	writer := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = cmp.Or(row[i], "-")
		}
		_, _ = fmt.Fprintln(writer, strings.Join(row, "\t")) // A strings.Builder cannot fail.
	}
	_ = writer.Flush()
	return text.String()
}

func joinSections(sections []string) string {
	return strings.Join(slices.DeleteFunc(sections, func(s string) bool { return s == "" }), "\n")
}
