package status

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

// How much the short form shows, so that the problems stay on the screen.
const shownProblems, shownNodes, shownHolders = 20, 30, 10

// Style is how a report is printed.
type Style struct {
	// Wide shows every row, and more columns.
	Wide   bool
	Colour bool
}

// Text is the report for a terminal.
func (r *Report) Text(style Style) string {
	sections := []string{
		r.Summary() + "\n", r.problemsText(style), r.componentsText(style.Wide), r.poolsText(), r.resourcesText(style.Wide),
		r.nodesText(style), r.holdersText(style.Wide), r.waitingText(style.Wide),
	}
	if r.Git != nil {
		sections = append(sections, r.Git.text())
	}
	if len(r.Ignored) > 0 {
		sections = append(sections, "Outside the stack's namespaces, and so ignored: "+words.Some(r.Ignored)+".\n")
	}
	return joinSections(sections)
}

// Summary is the verdict in one line.
func (r *Report) Summary() string {
	if r.Ready {
		return "Ready: " + r.counts() + "."
	}
	return "Not ready: " + r.counts() + "."
}

func (r *Report) counts() string {
	var all Pool
	for _, n := range r.Nodes {
		all.count(n)
	}
	text := fmt.Sprintf("%d of %s ready, %d of %s healthy",
		all.ReadyNodes, words.Count(all.Nodes, "NPU node"), all.Cards.Healthy, words.Count(all.Cards.Expected, "card"))
	parts := map[Unit]int{}
	for _, resource := range all.Resources {
		if resource.Unit != UnitCards {
			parts[resource.Unit] += resource.Healthy
		}
	}
	if len(parts) > 0 {
		text += ", of which the shared ones offer " + describeParts(parts)
	}
	return text
}

func (p Problem) String() string {
	subject := p.Subject
	switch {
	case len(p.Nodes) == 1:
		subject = "node " + p.Nodes[0]
	case len(p.Nodes) > 1:
		subject = "nodes " + words.Some(p.Nodes)
	}
	return words.Line(fmt.Sprintf("%s: %s [%s]", subject, p.Message, p.Code))
}

func (r *Report) problemsText(style Style) string {
	var text strings.Builder
	problems, rest := shorten(r.Problems, shownProblems, style.Wide)
	for _, problem := range problems {
		colour := yellow
		if problem.Severity == Error {
			colour = red
		}
		fmt.Fprintf(&text, "%s %s\n", style.paint(colour, fmt.Sprintf("%-8s", strings.ToUpper(string(problem.Severity)))), problem)
		if problem.Meaning != "" {
			fmt.Fprintf(&text, "         %s\n", words.Line(problem.Meaning))
		}
		fmt.Fprintf(&text, "         next: %s\n", words.Line(problem.Next))
	}
	return text.String() + rest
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
				rows = append(rows, row(indent+workload.Namespace+"/"+workload.Name, workload.Health))
			}
		}
	}
	return Table(rows)
}

func (r *Report) poolsText() string {
	rows := [][]string{{"POOL", "CHIP", "READY", "EXPECTED", "PRESENT", "HEALTHY", "USED", "FREE", "DRIVER", "TO UPGRADE", "DRIFTED"}}
	for _, pool := range r.Pools {
		chips := make([]string, len(pool.Chips))
		for i, chip := range pool.Chips {
			chips[i] = string(chip)
		}
		rows = append(rows, slices.Concat(
			[]string{pool.Name, strings.Join(chips, ","), fmt.Sprintf("%d/%d", pool.ReadyNodes, pool.Nodes)}, pool.Cards.cells(),
			[]string{pool.DriverDesired, strconv.Itoa(pool.UpgradesPending), strconv.Itoa(pool.Drifted)}))
	}
	return Table(rows)
}

func (c Cards) cells() []string {
	return []string{strconv.Itoa(c.Expected), strconv.Itoa(c.Present), strconv.Itoa(c.Healthy), strconv.Itoa(c.Used), strconv.Itoa(c.Free)}
}

func (r *Report) nodesText(style Style) string {
	rows := [][]string{{"NODE", "POOL", "CHIP", "READY", "REASON", "HEALTHY", "USED", "FREE", "DRIVER"}}
	hasLayouts := slices.ContainsFunc(r.Nodes, func(n Node) bool { return n.Layout != nil })
	if hasLayouts {
		rows[0] = append(rows[0], "LAYOUT")
	}
	if style.Wide {
		rows[0] = append(rows[0], "PRESENT", "FAULTS", "TYPE", "DRIFTED", "ENDPOINT")
	}
	rows[0] = append(rows[0], "CARDS")
	isReady := func(n Node) bool { return n.Ready == isTrue }
	others := slices.DeleteFunc(slices.Clone(r.Nodes), isReady)
	nodes := append(others, slices.DeleteFunc(slices.Clone(r.Nodes), func(n Node) bool { return !isReady(n) })...)
	nodes, rest := shorten(nodes, shownNodes, style.Wide)
	if len(nodes) == 0 {
		return ""
	}
	for _, n := range nodes {
		row := []string{
			n.Name, n.Pool, string(n.Chip), n.Ready, string(n.Reason), fmt.Sprintf("%d/%d", n.Cards.Healthy, n.Cards.Expected),
			strconv.Itoa(n.Cards.Used), strconv.Itoa(n.Cards.Free), n.driver(),
		}
		if hasLayouts {
			row = append(row, n.Layout.String())
		}
		if style.Wide {
			row = append(row, strconv.Itoa(n.Cards.Present), describeFaults(n.Faults), n.AcceleratorType, strconv.FormatBool(n.Drifted), n.Endpoint)
		}
		rows = append(rows, append(row, ""))
	}
	// The maps go in after the rest is aligned and escaped, as they may hold colours.
	lines := strings.SplitAfter(Table(rows), "\n")
	for i, n := range nodes {
		lines[i+1] = strings.TrimSuffix(lines[i+1], "-\n") + style.cardMap(n.Devices) + "\n"
	}
	return strings.Join(lines, "") + rest + style.legend() + "\n"
}

func (r *Report) holdersText(wide bool) string {
	rows := [][]string{{"IN USE BY", "KIND", "CARDS", "PODS", "NODES"}}
	holders, rest := shorten(r.Holders, shownHolders, wide)
	for _, h := range holders {
		cards := cmp.Or(describeParts(h.Parts), strconv.Itoa(h.Cards))
		rows = append(rows, []string{h.Namespace + "/" + h.Name, h.Kind, cards, strconv.Itoa(h.Pods), words.Some(h.Nodes)})
	}
	return Table(rows) + rest
}

// shorten returns the items that the short form shows, and a line about the rest.
func shorten[T any](items []T, limit int, wide bool) ([]T, string) {
	if wide || len(items) <= limit {
		return items, ""
	}
	return items[:limit], fmt.Sprintf("and %d more (-o wide lists them)\n", len(items)-limit)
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
		rows = append(rows, []string{difference.Object, string(difference.State), difference.Field})
	}
	return Table(rows)
}

// indent is the only space that a cell keeps at its start.
const indent = "  "

// Table aligns rows, and escapes their cells. A heading alone gives nothing.
func Table(rows [][]string) string {
	if len(rows) < 2 {
		return ""
	}
	var text strings.Builder
	writer := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			cell, indented := strings.CutPrefix(row[i], indent)
			row[i] = cmp.Or(words.Line(cell), "-")
			if indented {
				row[i] = indent + row[i]
			}
		}
		_, _ = fmt.Fprintln(writer, strings.Join(row, "\t")) // A strings.Builder cannot fail.
	}
	_ = writer.Flush()
	return text.String()
}

func joinSections(sections []string) string {
	return strings.Join(slices.DeleteFunc(sections, func(s string) bool { return s == "" }), "\n")
}

// resourcesText has a row for each resource of each pool that shares its cards, and in the wide form of each such node.
func (r *Report) resourcesText(wide bool) string {
	rows := [][]string{slices.Concat([]string{"POOL"}, resourceHeading)}
	for _, pool := range r.Pools {
		for _, sum := range pool.Resources {
			rows = append(rows, slices.Concat([]string{pool.Name}, sum.cells()))
		}
		for _, n := range r.Nodes {
			for _, own := range n.Resources {
				if wide && n.Pool == pool.Name {
					rows = append(rows, slices.Concat([]string{indent + n.Name}, own.cells()))
				}
			}
		}
	}
	return Table(rows)
}

var resourceHeading = []string{"RESOURCE", "COUNTS", "CAPACITY", "HEALTHY", "USED", "FREE"}

func (r Resource) cells() []string {
	return []string{r.Name, string(r.Unit), strconv.Itoa(r.Capacity), strconv.Itoa(r.Healthy), strconv.Itoa(r.Used), strconv.Itoa(r.Free)}
}
