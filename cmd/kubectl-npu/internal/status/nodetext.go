package status

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/npu-render/npu-render/cmd/internal/glossary"
	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
)

// NodeText is the report of Explain for a terminal.
func (r *Report) NodeText(style Style) string {
	n := r.Nodes[0]
	pods := [][]string{{"COMPONENT", "POD", "STATE"}}
	for _, pod := range n.Pods {
		pods = append(pods, []string{string(pod.Component), pod.Namespace + "/" + pod.Name, pod.State})
	}
	style.Wide = true
	return joinSections([]string{r.problemsText(style), Table(n.facts()), n.resourcesText(), n.cardsText(), n.levelsText(), Table(pods)})
}

func (n Node) facts() [][]string {
	c := n.Cards
	facts := [][]string{
		{"Node:", n.Name},
		{"NPUs ready:", fmt.Sprintf("%s (%s) %s", n.Ready, n.Reason, n.Message)},
		{"Pool:", n.Pool},
		{"Drifted:", strconv.FormatBool(n.Drifted)},
		{"Cordoned:", strconv.FormatBool(n.Cordoned)},
		{"Chip:", string(n.Chip)},
		{"Accelerator type:", n.AcceleratorType},
		{"Cards:", fmt.Sprintf("%d expected, %d present, %d healthy, %d used, %d free", c.Expected, c.Present, c.Healthy, c.Used, c.Free)},
	}
	if n.Layout != nil {
		facts = append(facts, []string{"Layout:", n.Layout.String()}, stepFact("Sharing set-up:", n.Layout.Step))
	}
	if len(n.Lost) > 0 {
		facts = append(facts, []string{"Lost from the bus:", strings.Join(n.Lost, ", ")})
	}
	facts = append(facts, []string{"Driver:", n.driver()}, stepFact("Driver set-up:", n.Driver), stepFact("Runtime set-up:", n.Runtime),
		[]string{"Endpoint:", n.Endpoint}, []string{"Endpoint from:", n.EndpointSource})
	if !n.Heartbeat.IsZero() {
		facts = append(facts, []string{"Last report:", n.Heartbeat.Format(time.RFC3339)})
	}
	for _, job := range n.Jobs {
		facts = append(facts, []string{"In use by:", job})
	}
	return facts
}

func stepFact(title string, step *node.Step) []string {
	if step == nil {
		return []string{title, ""}
	}
	return []string{title, strings.TrimSuffix(string(step.State)+": "+words.Line(step.Message), ": ")}
}

func (n Node) cardsText() string {
	rows := [][]string{{"CARD", "STATE", "CAUSE", "FAULT", "ADDRESS", "HELD BY"}}
	for _, card := range n.Devices {
		fault := card.Code + " " + string(card.Level)
		if card.LinkDown {
			fault += " (link down)"
		}
		name := cmp.Or(card.Name, card.PCIAddress)
		rows = append(rows, []string{name, card.State.title(), string(card.Cause), fault, card.Address, words.Some(card.Pods)})
	}
	return Table(rows)
}

// levelsText explains each level that a card has, the gravest first.
func (n Node) levelsText() string {
	var text strings.Builder
	for _, level := range slices.Backward(deviceinfo.Levels()) {
		if slices.ContainsFunc(n.Devices, func(c Card) bool { return c.Level == level }) {
			entry := glossary.Levels.Find(string(level))
			fmt.Fprintf(&text, "%s: %s\n%snext: %s\n", level, entry.Meaning, indent, strings.ReplaceAll(entry.Next, glossary.Node, n.Name))
		}
	}
	return text.String()
}
