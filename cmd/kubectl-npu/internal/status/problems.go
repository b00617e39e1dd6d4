package status

import (
	"cmp"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/glossary"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
)

// causeOrder has each problem before those that it can cause. Any other comes after them.
var causeOrder = []Code{
	codeOutOfSync, Code(node.ReasonNodeNotReady), codeRebooted, codeAgentStale, codeNoReport, codeNoNPUNodes, codeAgentBehind,
	codeAgentOutdated, Code(node.ReasonPoolConflict), Code(node.ReasonNoPool), Code(node.ReasonChipMismatch), codePoolEmpty,
	Code(node.ReasonStartupTaintsExist), Code(node.ReasonKnownEphemeralTaintsExist), Code(node.ReasonPluginChanging),
	Code(node.ReasonDriverNotReady), Code(node.ReasonRuntimeNotReady), Code(node.ReasonMaintenance), Code(node.ReasonLayoutNotReady),
	codeTwoDevicePlugins, Code(node.ReasonDevicePluginNotReady), Code(node.ReasonResourceNotRegistered), CodeNotOffered,
	Code(node.ReasonDevicesMissing), Code(node.ReasonDevicesUnhealthy), Code(node.ReasonNetworkNotReady),
	Code(node.ReasonLayoutFailed), codeDuplicateAddress,
	codeServerFault, codeSwitchFault, CodeLabelConflict, codeCoresRefused,
	CodeNotInClusterD, codeCardsIsolated, codeCardsWithheld, CodeGated,
}

// firstEffect is the first problem that a component's trouble can cause. For any other component
// it is CodeNotInClusterD: their pods may be waiting for a node to become ready.
var firstEffect = map[node.Component]Code{
	node.Agent:        codeAgentStale,
	node.Driver:       Code(node.ReasonDriverNotReady),
	node.OCIRuntime:   Code(node.ReasonRuntimeNotReady),
	node.DevicePlugin: Code(node.ReasonDevicePluginNotReady),

	catalog.Sharing:          Code(node.ReasonLayoutNotReady),
	catalog.VNPUDevicePlugin: Code(node.ReasonDevicePluginNotReady),
	catalog.DRAKubeletPlugin: Code(node.ReasonDevicePluginNotReady),
}

func placeOf(code Code) int {
	if i := slices.Index(causeOrder, code); i >= 0 {
		return i
	}
	return len(causeOrder)
}

// problems gathers them, and folds the same one on many nodes into one.
type problems struct {
	// components holds the components' problems, which come first among those of equal place.
	components, others []Problem
	index              map[finding]int
}

// finding is a problem without its subject. An empty next stands for the code's usual one.
type finding struct {
	severity               Severity
	code                   Code
	message, meaning, next string
}

func (f finding) problem(subject string) Problem {
	return Problem{
		Severity: f.severity, Code: f.code, Subject: subject, Message: f.message, Meaning: f.meaning,
		Next: cmp.Or(f.next, f.code.next()), place: placeOf(f.code),
	}
}

func (p *problems) add(severity Severity, code Code, subject, message string) {
	p.others = append(p.others, finding{severity: severity, code: code, message: message}.problem(subject))
}

func (p *problems) addComponent(c Component) {
	problem := finding{severity: Error, code: Code(c.Cause), message: string(c.State) + ": " + c.Message, next: c.next}.problem(string(c.Name))
	problem.place = placeOf(cmp.Or(firstEffect[c.Name], CodeNotInClusterD))
	p.components = append(p.components, problem)
}

// addNode words the next step for the first node that has the problem. pod is that node's set-up pod, if the step names one.
func (p *problems) addNode(f finding, name, pod string) {
	i, seen := p.index[f]
	if !seen {
		if p.index == nil {
			p.index = map[finding]int{}
		}
		problem := f.problem("")
		problem.Next = strings.NewReplacer(glossary.Node, name, glossary.Pod, cmp.Or(pod, glossary.Pod)).Replace(problem.Next)
		i, p.index[f] = len(p.others), len(p.others)
		p.others = append(p.others, problem)
	}
	p.others[i].Nodes = append(p.others[i].Nodes, name)
}

// sorted has the errors first, and each cause before its effects.
func (p *problems) sorted() []Problem {
	all := append([]Problem{}, slices.Concat(p.components, p.others)...)
	slices.SortStableFunc(all, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), a.place-b.place) // "error" sorts before "warning".
	})
	return all
}

func (r *Report) conclude(found *problems) {
	r.Problems = found.sorted()
	r.Ready = len(r.Problems) == 0 || r.Problems[0].Severity != Error
}
