package upgrade

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
)

type upgrader struct {
	client *kube.Client
	Options
	stack.Territory
	// workloads are the stack's own.
	workloads []stack.Workload
	// avoidsMaintenance holds the UIDs of other people's DaemonSets that keep off a node in maintenance.
	avoidsMaintenance map[types.UID]bool
}

// attempt is one run's work on one node.
type attempt struct {
	*upgrader
	name, version string
	hold          *hold
	say           func(string)
}

// upgrade takes one node through every stage. Each stage looks at the node
// before it acts, so a second run passes through those that are done. A node
// that fails after its host was touched stays held.
func (u *upgrader) upgrade(ctx context.Context, stop <-chan struct{}, t target, say func(string)) error {
	a := &attempt{upgrader: u, name: t.Name, version: t.Report.DriverDesired, say: say}
	if err := a.cordon(ctx, t.canary); err != nil {
		return err
	}
	if err := a.awaitJobs(ctx, stop); err != nil {
		if ctx.Err() != nil || t.touchedBefore() {
			return err
		}
		say("given back untouched")
		return errors.Join(err, u.client.EditNode(ctx, a.name, Restore))
	}
	err := a.install(ctx)
	if err == nil {
		err = a.verify(ctx)
	}
	if err != nil {
		return a.fail(ctx, err)
	}
	if err := a.restore(ctx); err != nil {
		return err
	}
	if a.hold.Cordoned {
		say("done; it stays cordoned, as it was")
	} else {
		say("done; back in service")
	}
	return nil
}

// touchedBefore says whether an earlier run got past waiting for the node's jobs.
func (t target) touchedBefore() bool {
	if t.held == nil {
		return false
	}
	return t.InMaintenance() || t.failedBefore() || !t.UpgradePending()
}

func (a *attempt) cordon(ctx context.Context, canary bool) error {
	a.say("cordoning")
	pods, err := a.client.PodsOn(ctx, a.name)
	if err != nil {
		return err
	}
	return a.client.EditNode(ctx, a.name, func(n *corev1.Node) (err error) {
		if a.hold, err = holdOn(n); err != nil {
			return err
		}
		if a.hold == nil {
			a.hold = newHold(stack.NewNode(n), canary, a.readyDeviceUsers(pods))
		}
		n.Spec.Unschedulable = true
		return a.hold.writeTo(n)
	})
}

func (a *attempt) awaitJobs(ctx context.Context, stop <-chan struct{}) error {
	// A scheduler that has not yet seen the cordon can still bind a pod.
	if err := a.client.Pause(ctx); err != nil {
		return err
	}
	return a.client.Await(ctx, a.JobTimeout, a.say, func(ctx context.Context) (string, error) {
		select {
		case <-stop:
			return "", errStopped
		default:
		}
		pods, err := a.client.PodsOn(ctx, a.name)
		return waitingFor(a.jobsThatStay(a.JobsAmong(pods, stack.UsesNPUs))), err
	})
}

// look reads the node and its pods.
func (a *attempt) look(ctx context.Context) (stack.Node, []*corev1.Pod, error) {
	n, err := a.client.Node(ctx, a.name)
	if err != nil {
		return stack.Node{}, nil, err
	}
	pods, err := a.client.PodsOn(ctx, a.name)
	return stack.NewNode(n), pods, err
}

// verify lets the device users back, and waits for their pods and for as many cards as before.
func (a *attempt) verify(ctx context.Context) error {
	if a.hold.Maintenance {
		a.say("cards not counted: the node was already in maintenance, so no device plugin runs")
		return nil
	}
	if err := a.client.EditNode(ctx, a.name, a.hold.endMaintenance); err != nil {
		return err
	}
	err := a.client.Await(ctx, a.Timeout, a.say, func(ctx context.Context) (string, error) {
		n, pods, err := a.look(ctx)
		if err != nil {
			return "", err
		}
		if plugin := stack.PodOf(a.OwnPods(pods), node.DevicePlugin); plugin != nil && !stack.PodReady(plugin) {
			return "waiting for the device plugin: " + stack.PodState(plugin), nil
		}
		// The agent overlooks a short absence of the resources, so its report may still describe the old driver's cards.
		if offered := stack.CountNPUs(n.Status.Allocatable); offered < a.hold.Allocatable {
			return fmt.Sprintf("waiting for the cards: %d of %d allocatable", offered, a.hold.Allocatable), nil
		}
		if n.Report.Present < a.hold.Present || n.Report.Healthy < a.hold.Healthy {
			return fmt.Sprintf("waiting for the cards: %d present and %d healthy, where there were %d and %d",
				n.Report.Present, n.Report.Healthy, a.hold.Present, a.hold.Healthy), nil
		}
		return a.missingDeviceUser(n.Node, pods), nil
	})
	if err == nil {
		a.say(fmt.Sprintf("verified: driver %s, %s", a.version, words.Count(a.hold.Healthy, "healthy card")))
	}
	return err
}

// fail records why on the Node. An interruption is no failure, and changes nothing.
func (a *attempt) fail(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return cause
	}
	a.say("failed; it stays cordoned")
	a.hold.Failure = cause.Error()
	err := a.client.EditNode(ctx, a.name, a.hold.writeTo)
	if errors.Is(cause, errInstall) {
		// npu-setup tries again only when an approval has been withdrawn and is given anew.
		err = errors.Join(err, a.withdraw(ctx))
	}
	cause = fmt.Errorf("%w; the node stays cordoned: run the command again to retry, or with --abort to give it back", cause)
	return errors.Join(cause, err)
}

func (a *attempt) withdraw(ctx context.Context) error {
	pods, err := a.client.PodsOn(ctx, a.name)
	if driver := stack.PodOf(a.OwnPods(pods), node.Driver); driver != nil {
		return a.client.EditPod(ctx, driver, func(pod *metav1.ObjectMeta) { delete(pod.Annotations, node.AnnotationApprovedDriver) })
	}
	return err
}

func (a *attempt) restore(ctx context.Context) error {
	if err := a.withdraw(ctx); err != nil {
		return err
	}
	return a.client.EditNode(ctx, a.name, Restore)
}

// abort gives a node back, but never in the middle of an installation.
func (u *upgrader) abort(ctx context.Context, name string, say func(string)) error {
	a := &attempt{upgrader: u, name: name, say: say}
	if err := a.withdraw(ctx); err != nil {
		return err
	}
	err := u.client.Await(ctx, u.Timeout, say, func(ctx context.Context) (string, error) {
		n, _, err := a.look(ctx)
		if err != nil || !n.AgentAlive(time.Now()) {
			return "", err
		}
		// For a while after the device plugin has left, the agent leaves its report as it was.
		if n.Labels[node.LabelMaintenance] == maintenanceReason && n.Condition(node.ConditionReady).Status == corev1.ConditionTrue {
			return "waiting for the agent's next report", nil
		}
		if step := n.Report.Driver; step != nil && step.State == node.StepInProgress {
			return "waiting for the running installation to end", nil
		}
		return "", nil
	})
	if err != nil {
		return err
	}
	return u.client.EditNode(ctx, name, Restore)
}
