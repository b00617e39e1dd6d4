package upgrade

import (
	"context"
	"errors"
	"time"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/nodetest"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
)

func (u *upgrader) makeTester(ctx context.Context, live *stack.Stack) (err error) {
	if u.Test.Level != "" {
		u.Test.Timeout = min(u.Timeout, nodetest.DefaultTimeout)
		u.tester, err = nodetest.ForUpgrade(ctx, u.client, live, u.Test)
	}
	return err
}

// checkTests blocks a plan that would find out only after an install that a node cannot be tested. The rights must be known.
func (u *upgrader) checkTests(ctx context.Context, p *plan.Plan, targets []target) error {
	var nodes []stack.Node
	var owed []string
	for _, t := range targets {
		nodes = append(nodes, t.Node)
		if t.held != nil && t.held.Test {
			owed = append(owed, t.Name)
		}
	}
	if u.tester == nil {
		p.Blockers.AddList("These nodes were begun with --test; add it, or give them back untested with --abort:", owed)
		return nil
	}
	if len(p.MissingRights) > 0 {
		return nil
	}
	obstacles, err := u.tester.Obstacles(ctx, nodes)
	p.Blockers.AddList("The test could not run:", obstacles)
	return err
}

// awaitForTest keeps the lock while a test waits, and ends the test when the lock is lost.
func (a *attempt) awaitForTest(ctx context.Context, timeout time.Duration, check func(context.Context) (string, error)) error {
	return a.await(ctx, timeout, func(ctx context.Context, _ view) (string, error) { return check(ctx) })
}

// sweepTests removes the pod that a killed run has left, which would be waited for as a job.
func (a *attempt) sweepTests(ctx context.Context) error {
	if a.tester == nil {
		return nil
	}
	return a.tester.Sweep(ctx, a.awaitForTest, a.name)
}

// test fails unless the node passes. One that was in maintenance before goes back to it, so no job will meet its cards.
func (a *attempt) test(ctx context.Context) error {
	switch {
	case !a.hold.Test:
		return nil
	case a.tester == nil:
		return errors.New("another run has begun it with --test since this one made its plan")
	case a.hold.Maintenance:
		a.say("not tested: the node was already in maintenance, so no device plugin runs")
		return nil
	}
	result, err := a.tester.Prove(ctx, a.awaitForTest, a.say, a.name)
	if err != nil {
		return err
	}
	verdict := "test " + string(a.tester.Level) + ": " + result.String()
	if result.Verdict != nodetest.Passed {
		return errors.New(verdict)
	}
	a.say(verdict)
	return nil
}
