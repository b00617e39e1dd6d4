package upgrade

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
)

// settlingLooks is for how many intervals npu-setup may still act on an approval that has been withdrawn:
// the kubelet has to tell the pod, and the agent has to report what that has begun.
const settlingLooks = 10

// abortPlan gives back each chosen node on which an upgrade has left anything, with or without a hold.
func (u *upgrader) abortPlan(ctx context.Context, chosen []stack.Node) (*plan.Plan, error) {
	approved := map[string]bool{}
	for _, component := range slices.Sorted(maps.Keys(approvalKeys)) {
		options := metav1.ListOptions{LabelSelector: node.LabelComponent + "=" + string(component)}
		err := kube.Each(ctx, u.client.CoreV1().Pods("").List, options, func(pod *corev1.Pod) {
			if u.OwnsPod(pod) && metav1.HasAnnotation(pod.ObjectMeta, approvalKeys[component]) {
				approved[pod.Spec.NodeName] = true
			}
		})
		if err != nil {
			return nil, err
		}
	}
	chosen = slices.DeleteFunc(chosen, func(n stack.Node) bool { return !isMarked(n) && !approved[n.Name] })
	if len(chosen) == 0 {
		return &plan.Plan{Summary: "No chosen node is held by an upgrade."}, nil
	}
	p := &plan.Plan{Summary: fmt.Sprintf("Give back %s.", words.Count(len(chosen), "node"))}
	var running, unreadable, withoutCards []string
	for _, n := range chosen {
		// The old plugin has left, and the new one is for the new layout.
		if n.InMaintenance() && n.LayoutPending() {
			withoutCards = append(withoutCards, n.Name)
		}
		switch h, err := holdOn(n.Node); {
		case err != nil && n.Spec.Unschedulable:
			unreadable = append(unreadable, n.Name)
		case h != nil && h.Lock.live():
			running = append(running, n.Name+": "+h.Lock.By)
		}
	}
	p.Findings.AddList("Another run is working on these nodes, and will stop:", running)
	p.Afterwards.AddList("What these nodes were like cannot be read, so they stay cordoned until you uncordon them:", unreadable)
	p.Afterwards.AddList("While its layout is still pending, a node whose old device plugin has left may offer no cards; upgrade it again:",
		withoutCards)
	p.Add("On each node: withdraw the approval and restore the node; its driver and its layout stay as they are.", words.Each(chosen),
		func(ctx context.Context, progress *plan.Progress) error { return u.abortAll(ctx, chosen, progress) })
	return p, p.Require(ctx, u.client, u.rights()...)
}

// abortAll does not let one node keep the others waiting.
func (u *upgrader) abortAll(ctx context.Context, nodes []stack.Node, progress *plan.Progress) error {
	failures := make([]error, len(nodes))
	var group sync.WaitGroup
	for i, n := range nodes {
		group.Go(func() {
			a := &attempt{upgrader: u, name: n.Name, say: progress.About(n.Name)}
			if err := a.abort(ctx); errors.Is(err, errDeleted) {
				a.say(err.Error())
			} else if err != nil {
				failures[i] = fmt.Errorf("%s: %w", n.Name, err)
			}
		})
	}
	group.Wait()
	return errors.Join(failures...)
}

// abort gives a node back, but never in the middle of an installation.
func (a *attempt) abort(ctx context.Context) error {
	err := a.client.Await(ctx, a.patience(), a.say, func(ctx context.Context) (string, error) { return "", a.editNode(ctx, a.seize) })
	if err == nil {
		err = a.await(ctx, a.patience(), func(ctx context.Context, v view) (string, error) { return "", a.withdraw(ctx, v) })
	}
	if err == nil {
		settled := time.Now().Add(settlingLooks * a.client.Interval)
		timeout := atLeast(a.Timeout, time.Until(settled)+a.client.Interval)
		err = a.await(ctx, timeout, func(_ context.Context, v view) (string, error) { return unsettled(v, settled), nil })
	}
	if err != nil && !errors.Is(err, errGivenBack) {
		if a.hold != nil && !errors.Is(err, errDeleted) {
			a.letGo(ctx)
		}
		return err
	}
	cordoned, err := a.giveBack(ctx)
	switch {
	case err != nil:
		return err
	case cordoned:
		a.say("given back; it stays cordoned")
	default:
		a.say("given back; in service")
	}
	return nil
}

// seize takes the lock from whoever has it. A node without a hold that can be read gets one that leaves its cordon alone.
func (a *attempt) seize(n *corev1.Node) error {
	a.hold, _ = holdOn(n)
	if a.hold == nil {
		a.hold = newHold(stack.NewNode(n), false, nil)
	}
	a.hold.Lock = a.renewed()
	return a.hold.writeTo(n)
}

// unsettled says what npu-setup may still be doing after the withdrawal of its approval, or "".
func unsettled(v view, settled time.Time) string {
	// Outside maintenance the device plugin holds the devices, so no install can begin.
	hasWork := v.step().State != node.StepReady || v.LayoutPending() || v.LayoutFailed()
	mayBegin := v.InMaintenance() && hasWork
	switch {
	case !v.AgentAlive(time.Now()):
		return ""
	case v.step().State == node.StepInProgress:
		return "waiting for the running installation to end"
	case v.SharingStep().State == node.StepInProgress:
		return "waiting for the running change of its layout to end"
	case mayBegin && time.Now().Before(settled):
		return "waiting for npu-setup to see that it has no approval"
	// For a while after the device plugin has left, the agent leaves its report as it was.
	case inOurMaintenance(v.Node.Node) && v.Condition(node.ConditionReady).Status == corev1.ConditionTrue:
		return "waiting for the agent's next report"
	}
	return ""
}
