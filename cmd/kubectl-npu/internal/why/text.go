package why

import (
	"fmt"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/words"
)

// How much the short form shows.
const shownCauses, shownOfScheduler = 3, 240

// Text is the answer for a terminal. The wide form has every cause and every node.
func (a *Answer) Text(wide bool) string {
	var text strings.Builder
	line := func(label, format string, args ...any) {
		fmt.Fprintf(&text, "%-11s%s\n", label+":", words.Line(fmt.Sprintf(format, args...)))
	}
	text.WriteString(words.Line(a.headline()) + "\n")
	for i, cause := range a.Causes {
		if i == shownCauses && !wide {
			line("and", "%d more (-o wide lists them)", len(a.Causes)-i)
			break
		}
		line(a.label(cause), "%s [%s]", cause.Message, cause.Code)
		if cause.Field != "" {
			line("  in", "%s", cause.Field)
		}
		line("  next", "%s", cause.Next)
	}
	for _, said := range a.Scheduler {
		if !wide {
			said = words.Clip(said, shownOfScheduler)
		}
		line("scheduler", "%s", said)
	}
	for _, n := range a.Nodes {
		if wide {
			line("node", "%s", n)
		}
	}
	if len(a.Unread) > 0 {
		line("not read", "you may not list %s", strings.Join(a.Unread, ", "))
	}
	if a.NotInstalled {
		line("not read", "the cluster has no rendered NPU stack, so its rules and its cards are left out")
	}
	return text.String()
}

func (a *Answer) label(cause Cause) string {
	switch {
	case a.Works():
		return "but"
	case cause.Later:
		return "later"
	}
	return "cause"
}

func (a *Answer) headline() string {
	verb := "is"
	if a.State == Completed {
		verb = "has"
	}
	subject := fmt.Sprintf("%s %s/%s %s %s", a.Kind, a.Namespace, a.Name, verb, a.State)
	if a.Summary == "" {
		return subject + "."
	}
	return subject + ": " + a.Summary + "."
}

func (n Node) String() string {
	room := "has room for " + words.Count(n.Room, "pod")
	switch {
	case n.Message == "":
		return n.Name + " " + room
	case n.Room == 0:
		return n.Name + " " + n.Message
	}
	return n.Name + " " + room + ", and then " + n.Message
}
