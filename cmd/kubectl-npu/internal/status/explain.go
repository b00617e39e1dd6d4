package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/internal/glossary"
	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
)

// Explain reports on one node, with the pods and jobs that are on it.
func Explain(ctx context.Context, client *kube.Client, name string) (*Report, error) {
	live, err := stack.ReadInstalled(ctx, client)
	if err != nil {
		return nil, err
	}
	n, err := live.NPUNode(name)
	if err != nil {
		return nil, err
	}
	pods, err := client.PodsOn(ctx, name)
	if err != nil {
		return nil, err
	}
	seen := observe(live, time.Now())
	if err := seen.readPlugins(ctx, client); err != nil {
		return nil, err
	}
	if err := seen.readResourceClaims(ctx, client); err != nil {
		return nil, err
	}
	if err := seen.read(ctx, client, name); err != nil {
		return nil, err
	}
	return seen.reportOn(n, pods), nil
}

func (o *observed) reportOn(n stack.Node, pods []*corev1.Pod) *Report {
	var found problems
	var ours []Pod
	for _, pod := range pods {
		if !o.OwnsPod(pod) {
			o.addUsage(pod)
			continue
		}
		component := stack.ComponentOf(pod)
		o.addPod(stack.ControllerOf(pod), pod)
		ours = append(ours, Pod{component, pod.Namespace, pod.Name, stack.PodState(pod)})
		if trouble := stack.TroubleOf(pod); trouble != nil && !o.waitsForNode(pod) {
			health := Health{State: stateOf(trouble), Cause: trouble.Cause, Message: trouble.Message, next: trouble.Next}
			found.addComponent(Component{Name: component, Health: health})
		}
	}
	row := o.node(n, &found)
	row.Pods, row.Jobs = ours, words.Each(o.JobsAmong(pods, stack.UsesNPUs))
	report := &Report{Nodes: []Node{row}}
	o.finish(report, &found)
	return report
}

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

func (n Node) resourcesText() string {
	rows := [][]string{slices.Clone(resourceHeading)}
	for _, r := range n.Resources {
		rows = append(rows, r.cells())
	}
	return Table(rows)
}
