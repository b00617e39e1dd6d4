package upgrade

import (
	"cmp"
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
)

// view is a node and its pods, as one step has read them.
type view struct {
	stack.Node
	// pods are all on the node, and own those of them that are the stack's.
	pods, own []*corev1.Pod
	jobs      []stack.Job
	// driver and sharing are nil while the node has no such pod. approval and approvedLayout are what they carry.
	driver, sharing *corev1.Pod
	approval        node.Approval
	approvedLayout  string
}

// step is npu-setup's last word on the driver.
func (v view) step() node.Step { return ptr.Deref(v.Report.Driver, node.Step{}) }

// outOfService says whether the node is in the only state in which an approval may stand.
func (v view) outOfService() bool {
	return v.Spec.Unschedulable && v.InMaintenance() && len(v.jobs) == 0
}

// stepFunc does what a node needs next, and says what it then waits for, or "" if the stage is over.
type stepFunc func(context.Context, view) (waiting string, err error)

// await repeats a step until its stage is over. Each time, the node is read anew and the lock is checked.
func (a *attempt) await(ctx context.Context, timeout time.Duration, step stepFunc) error {
	return a.client.Await(ctx, timeout, a.say, func(ctx context.Context) (string, error) {
		v, err := a.look(ctx)
		if err != nil {
			return "", err
		}
		waiting, err := step(ctx, v)
		if waiting == "" || err != nil {
			return "", err
		}
		return waiting, a.renew(ctx)
	})
}

// look reads the node, checks the lock, and withdraws an approval that may no longer stand.
// The view is valid with errGivenBack too.
func (a *attempt) look(ctx context.Context) (view, error) {
	// The pods come first: see approve.
	pods, err := a.client.PodsOn(ctx, a.name)
	if err != nil {
		return view{}, err
	}
	n, err := a.client.Node(ctx, a.name)
	if err != nil {
		return view{}, nodeError(err)
	}
	v := view{Node: stack.NewNode(n), pods: pods, own: a.OwnPods(pods), jobs: a.JobsAmong(pods, stack.UsesNPUs)}
	v.driver = stack.PodOf(v.own, node.Driver)
	if v.driver != nil {
		v.approval = node.ParseApproval(v.driver.Annotations[node.AnnotationApprovedDriver])
	}
	v.sharing = stack.PodOf(v.own, catalog.Sharing)
	if v.sharing != nil {
		v.approvedLayout = v.sharing.Annotations[node.AnnotationApprovedLayout]
	}
	h, lost := a.ownHold(n)
	if lost != nil && !errors.Is(lost, errGivenBack) {
		return view{}, lost
	}
	a.hold = cmp.Or(h, a.hold)
	mayStand := lost == nil && v.outOfService()
	isApproved := v.approval != (node.Approval{}) || v.approvedLayout != ""
	if isApproved && !mayStand {
		if err := a.withdraw(ctx, v); err != nil {
			return view{}, err
		}
		v.approval, v.approvedLayout = node.Approval{}, ""
	}
	return v, lost
}
