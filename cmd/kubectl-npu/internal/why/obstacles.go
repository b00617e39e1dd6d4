package why

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/status"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
	"github.com/npu-render/npu-render/internal/workload"
)

// obstacle keeps a pod off one node. Its message is a phrase that follows the node's name.
type obstacle struct {
	Cause
	// ofJob is true if the node is not meant for such a job, so that no waiting and no repair would help.
	ofJob bool
}

func ofNode(cause Cause) obstacle { return obstacle{cause, false} }
func ofJob(cause Cause) obstacle  { return obstacle{cause, true} }

// statusObstacle has the code that status gives to the same fault, and its advice.
func statusObstacle(code status.Code, h *host, phrase string) obstacle {
	return ofNode(Cause{Code: Code(code), Message: phrase, Next: code.NextOn(h.Name)})
}

// obstacles lists all that keeps the next pod of a set off a node, since mending only the first would not make it run.
func (p *placement) obstacles(h *host, s podSet) []obstacle {
	if h.pendingLayout && h.size >= s.count {
		return append(unselected(h, s), layoutPending(h))
	}
	found := slices.Concat(unselected(h, s), p.otherLayout(h, s))
	if h.size < s.count {
		return append(found, ofJob(codeTooFewCards.because("has only %s", p.amount(h.size))))
	}
	if !h.Up() {
		return append(found, statusObstacle(status.Code(node.ReasonNodeNotReady), h, "is not Ready"))
	}
	return slices.Concat(found, p.taints(h, s), p.refusedByPlugin(h, s), p.lackOfCards(h, s), p.lackOfRoom(h, s))
}

func unselected(h *host, s podSet) []obstacle {
	selector := s.pod.Spec.NodeSelector
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		switch value, has := h.Labels[key]; {
		case !has:
			return []obstacle{ofJob(codeNodeSelector.because("has no label %s, and the job selects %s=%s", key, key, selector[key]))}
		case value != selector[key]:
			return []obstacle{ofJob(codeNodeSelector.because("has %s=%s, and the job selects %s", key, value, selector[key]))}
		}
	}
	// An affinity that cannot be parsed matches nothing, for the scheduler too.
	if matches, _ := s.affinity.Match(h.Node.Node); !matches {
		return []obstacle{ofJob(codeNodeSelector.because("does not meet the job's node affinity"))}
	}
	return nil
}

// otherLayout finds a node that the job's layout passes over.
func (p *placement) otherLayout(h *host, s podSet) []obstacle {
	l := p.layout
	if l == nil || !p.underPlugin(s) {
		return nil
	}
	passesOver := func(format string, args ...any) []obstacle {
		cause := Code(workload.BadLayout).because("%s, so the job's layout %s passes over it", fmt.Sprintf(format, args...), l.Name)
		return []obstacle{ofJob(cause.next("name the layout of your servers, as npu-render example does"))}
	}
	switch acceleratorType := h.Labels[ascend.LabelAcceleratorType]; {
	case l.RefusesType(p.release, acceleratorType):
		return passesOver("has %s=%s", ascend.LabelAcceleratorType, acceleratorType)
	case l.NodeLabel.Key != "" && h.Labels[l.NodeLabel.Key] != l.NodeLabel.Value:
		return passesOver("lacks the label %s=%s", l.NodeLabel.Key, l.NodeLabel.Value)
	case h.wholeCards && len(h.open) > l.NodeChips:
		return passesOver("has more than %d free cards", l.NodeChips)
	}
	return nil
}

func (p *placement) taints(h *host, s podSet) []obstacle {
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	taints := slices.DeleteFunc(slices.Clone(h.Spec.Taints), func(t corev1.Taint) bool { return t.Key == cordon.Key })
	if h.Spec.Unschedulable {
		taints = append(taints, cordon)
	}
	var found []obstacle
	for _, taint := range taints {
		tolerated := corev1helpers.TolerationsTolerateTaint(klog.Background(), s.pod.Spec.Tolerations, &taint, true)
		hasTaint := codeTainted.because("has the taint %s", taint.ToString())
		switch {
		case tolerated, taint.Effect == corev1.TaintEffectPreferNoSchedule:
		case taint.Key == cordon.Key && h.HeldByUpgrade():
			found = append(found, statusObstacle(status.CodeUpgradeUnfinished, h, "is held by an upgrade"))
		case taint.Key == cordon.Key:
			found = append(found, statusObstacle(status.CodeCordoned, h, "is cordoned"))
		case taint.Key == p.gate:
			found = append(found, statusObstacle(status.CodeGated, h, "has the taint "+taint.Key+" until its NPUs are ready"))
		case stack.IsConditionTaint(&taint):
			found = append(found, ofNode(hasTaint.next("mend the condition that the taint stands for: kubectl describe node %s", h.Name)))
		default:
			const advice = "if the job may use that node, add `{key: %s, operator: Exists}` to its tolerations"
			found = append(found, ofJob(hasTaint.next(advice, taint.Key)))
		}
	}
	return found
}

// refusedByPlugin holds the NPU plugin's checks of a whole node.
func (p *placement) refusedByPlugin(h *host, s podSet) []obstacle {
	if !p.underPlugin(s) {
		return nil
	}
	var found []obstacle
	if !strings.Contains(h.Labels[ascend.LabelAccelerator], "-") {
		value := cmp.Or(h.row.Chip.Accelerator(), ascend.AcceleratorPrefix+"<chip>")
		found = append(found, ofNode(Code(status.CodeLabelConflict).because("lacks the label %s, which Volcano needs", ascend.LabelAccelerator).
			next("kubectl label node %s --overwrite %s=%s", h.Name, ascend.LabelAccelerator, value)))
	}
	i := slices.IndexFunc(h.row.Devices, func(c status.Card) bool { return c.Level == deviceinfo.LevelSubHealth })
	if i >= 0 && p.avoidsSubHealth {
		found = append(found, ofNode(codeSubHealthy.because("has the sub-healthy card %s, which the job asks to avoid", h.row.Devices[i].Name)))
	}
	return found
}

// lackOfRoom looks at what the pod asks for besides NPUs.
func (p *placement) lackOfRoom(h *host, s podSet) []obstacle {
	for _, name := range slices.Sorted(maps.Keys(s.amounts)) {
		amount, idle, all := s.amounts[name], max(h.idle(name), 0), amountOf(name, h.Status.Allocatable[name])
		switch asked := quantityOf(name, amount); {
		case name == p.resource, amount <= idle:
		case amount > all:
			return []obstacle{ofJob(codeNodeFull.because("offers only %s of %s, and a pod asks for %s", quantityOf(name, all), name, asked).
				next("ask for less of it, or select nodes that have that much"))}
		default:
			return []obstacle{ofNode(codeNodeFull.because("has %s of %s left, and a pod asks for %s", quantityOf(name, idle), name, asked))}
		}
	}
	for _, port := range s.ports {
		if slices.Contains(h.taken.ports, port) {
			return []obstacle{ofNode(codeNodeFull.because("has a pod on port %d already", port.number).
				next("give the job another port, or wait for that pod to end"))}
		}
	}
	return nil
}
