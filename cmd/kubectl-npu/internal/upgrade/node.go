package upgrade

import (
	"cmp"
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/nodetest"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
)

// patience bounds the steps that wait for nothing but the API server. A short --timeout shortens it, but leaves time for a few tries.
func (o Options) patience() time.Duration {
	const shortest, longest = 10 * time.Second, 5 * time.Minute
	return min(cmp.Or(atLeast(o.Timeout, shortest), longest), longest)
}

// atLeast raises a timeout, of which 0 is no limit.
func atLeast(timeout, least time.Duration) time.Duration {
	if timeout == 0 {
		return 0
	}
	return max(timeout, least)
}

// upgrader is one run.
type upgrader struct {
	client *kube.Client
	Options
	stack.Territory
	// workloads are the stack's own.
	workloads []stack.Workload
	// avoidsMaintenance holds the UIDs of other people's DaemonSets that keep off a node in maintenance.
	avoidsMaintenance map[types.UID]bool
	// tester is nil without --test.
	tester *nodetest.Tester

	lock      lock
	plannedAt time.Time
	// limit is --max-unavailable as a number. taking lets one node at a time look for a place within it.
	limit  int
	taking chan struct{}
}

// attempt is one run's work on one node.
type attempt struct {
	*upgrader
	goal
	name string
	say  func(string)
	// stop is closed when another node has failed.
	stop <-chan struct{}

	// hold is nil until the node may have this run's lock.
	hold *hold
	// touched is true once this run or an earlier one has got past waiting for the node's jobs.
	touched bool
	evicted evicted
}

// upgrade takes one node through every stage. Each stage looks at the node
// before it acts, so a second run passes through those that are done.
func (a *attempt) upgrade(ctx context.Context, t target, tally *tally) error {
	err := a.take(ctx, t)
	if err == nil {
		a.say("cordoned")
		tally.set(a.name, isHeld)
		err = a.runStages(ctx)
	}
	after, err := a.end(ctx, err)
	if a.hold != nil || after != isWaiting {
		tally.set(a.name, after)
	}
	return err
}

func (a *attempt) runStages(ctx context.Context) error {
	stages := []func(context.Context) error{a.sweepTests, a.awaitJobs, a.move, a.install, a.changeLayout, a.verify, a.test}
	for _, stage := range stages {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (a *attempt) stopped() bool {
	select {
	case <-a.stop:
		return true
	default:
		return false
	}
}

var errUncordoned = errors.New("someone has uncordoned it")

func (a *attempt) awaitJobs(ctx context.Context) error {
	// A scheduler that has not yet seen the cordon can still bind a pod.
	if err := a.client.Pause(ctx); err != nil {
		return err
	}
	return a.await(ctx, a.JobTimeout, func(ctx context.Context, v view) (string, error) {
		switch {
		case a.stopped():
			return "", errStopped
		case !v.Spec.Unschedulable:
			return "", errUncordoned
		}
		if err := a.check(v.Node); err != nil {
			return "", err
		}
		if a.version == "" && !a.hold.Sharing {
			return "", errors.New("the policy no longer manages this node's driver")
		}
		return a.remove(ctx, a.jobsThatStay(v.jobs))
	})
}
