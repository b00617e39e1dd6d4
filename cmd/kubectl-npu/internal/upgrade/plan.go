// Package upgrade moves nodes to the driver version that the policy names,
// without ending a job.
package upgrade

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
)

// Options choose the nodes and the pace.
type Options struct {
	// Nodes, Pool and Selector each narrow the choice, if set.
	Nodes    []string
	Pool     string
	Selector labels.Selector
	// MaxUnavailable is a number, or a share of the chosen nodes.
	MaxUnavailable intstr.IntOrString
	// Canaries go first in their pools. Other pools start with an idle node.
	Canaries []string
	// JobTimeout and RebootTimeout bound the waits that depend on people, and
	// Timeout each of the others. 0 is no limit.
	JobTimeout, RebootTimeout, Timeout time.Duration
	// Abort restores the held nodes and upgrades nothing.
	Abort bool
}

// target is a node to upgrade.
type target struct {
	stack.Node
	// held is set if an earlier run left the node out of service.
	held   *hold
	canary bool
	jobs   []stack.Job
}

func (t target) String() string {
	text := fmt.Sprintf("%s (pool %s): %s -> %s", t.Name, t.Pool(), cmp.Or(t.Report.DriverInstalled, "none"), t.Report.DriverDesired)
	cordoned := t.Spec.Unschedulable
	if t.held != nil {
		cordoned = t.held.Cordoned
	}
	for _, remark := range []struct {
		holds bool
		text  string
	}{
		{t.canary, "canary"},
		{t.held != nil && t.held.Failure == "", "begun earlier"},
		{t.failedBefore(), "failed earlier, and is tried again before any other"},
		{len(t.jobs) > 0, "busy"},
		{cordoned, "stays cordoned"},
	} {
		if remark.holds {
			text += "; " + remark.text
		}
	}
	return text
}

func (t target) failedBefore() bool { return t.held != nil && t.held.Failure != "" }

// Plan works out which nodes to upgrade, and in which order.
func Plan(ctx context.Context, client *kube.Client, options Options) (*plan.Plan, error) {
	live, err := stack.ReadInstalled(ctx, client)
	if err != nil {
		return nil, err
	}
	chosen, err := choose(live, options)
	if err != nil {
		return nil, err
	}
	jobs, err := live.Jobs(ctx, client, stack.UsesNPUs)
	if err != nil {
		return nil, err
	}
	u := &upgrader{
		client: client, Options: options, Territory: live.Territory,
		workloads: live.Workloads, avoidsMaintenance: avoidingMaintenance(live.Foreign),
	}
	for name := range jobs {
		jobs[name] = u.jobsThatStay(jobs[name])
	}
	targets, skipped, err := findTargets(live, chosen, jobs, time.Now())
	if err != nil {
		return nil, err
	}
	if options.Abort {
		return u.abortPlan(targets), nil
	}
	p := &plan.Plan{Summary: fmt.Sprintf("None of the %s needs a driver upgrade.", words.Count(len(chosen), "chosen node"))}
	if live.Config == nil {
		p.Summary = "The drivers' versions are unknown."
		p.Blockers = append(p.Blockers, plan.Note{Text: "An upgrade follows the agent's reports, and the agent is not managed."})
		return p, nil
	}
	if len(skipped) > 0 {
		p.Afterwards = append(p.Afterwards, plan.Note{Text: "These nodes are left out, and still need the upgrade:", Items: skipped})
		p.Summary, p.Incomplete = "No node can be upgraded now.", true
	}
	if len(targets) == 0 {
		p.Blockers, p.Afterwards = p.Afterwards, nil
		return p, nil
	}
	markCanaries(targets, options.Canaries)
	return p, u.fill(p, targets, len(chosen), heldElsewhere(live, targets))
}

func (u *upgrader) fill(p *plan.Plan, targets []target, chosen int, elsewhere []string) error {
	limit, err := intstr.GetScaledValueFromIntOrPercent(&u.MaxUnavailable, chosen, false)
	if err != nil {
		return err
	}
	limit = max(limit, 1)
	p.Summary = fmt.Sprintf("Upgrade the driver on %s, with at most %d out of service at a time.", words.Count(len(targets), "node"), limit)
	if len(elsewhere) > 0 {
		note := plan.Note{Text: "Nodes that another upgrade holds count against --max-unavailable:", Items: elsewhere}
		if len(elsewhere) >= limit && slices.ContainsFunc(targets, func(t target) bool { return t.held == nil }) {
			p.Blockers = append(p.Blockers, note)
		} else {
			p.Findings = append(p.Findings, note)
		}
	}
	var busy []stack.Job
	for _, t := range targets {
		busy = append(busy, t.jobs...)
	}
	if len(busy) > 0 {
		p.Findings = append(p.Findings, plan.Note{Text: "These pods are waited for, and never evicted:", Items: words.Each(busy)})
	}
	p.Add("On each node: cordon, wait for jobs, stop the device users, approve, verify, restore.", words.Each(targets),
		func(ctx context.Context, progress *plan.Progress) error {
			return rollOut(ctx, targets, limit-len(elsewhere), func(ctx context.Context, stop <-chan struct{}, t target) error {
				return u.upgrade(ctx, stop, t, progress.About(t.Name))
			})
		})
	return nil
}

func (u *upgrader) abortPlan(targets []target) *plan.Plan {
	p := &plan.Plan{Summary: "No chosen node is held by an upgrade."}
	for _, t := range targets {
		if t.held == nil {
			continue
		}
		p.Add(fmt.Sprintf("Withdraw the approval on %s and restore the node; its driver stays as it is.", t.Name), nil,
			func(ctx context.Context, progress *plan.Progress) error {
				return u.abort(ctx, t.Name, progress.About(t.Name))
			})
		p.Summary = fmt.Sprintf("Give back %s.", words.Count(len(p.Steps), "node"))
	}
	return p
}

func choose(live *stack.Stack, options Options) ([]stack.Node, error) {
	if err := live.CheckPool(options.Pool); err != nil {
		return nil, err
	}
	for _, name := range slices.Concat(options.Nodes, options.Canaries) {
		if _, err := live.NPUNode(name); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(live.NPUNodes(), func(n stack.Node) bool {
		notNamed := len(options.Nodes) > 0 && !slices.Contains(options.Nodes, n.Name)
		inOtherPool := options.Pool != "" && n.Pool() != options.Pool
		return notNamed || inOtherPool || !options.Selector.Matches(labels.Set(n.Labels))
	}), nil
}

// findTargets returns the nodes to upgrade, held ones first and busy ones last, and why others must wait.
func findTargets(live *stack.Stack, chosen []stack.Node, jobs map[string][]stack.Job, now time.Time) ([]target, []string, error) {
	var targets []target
	var skipped []string
	for _, n := range chosen {
		held, err := holdOn(n.Node)
		switch {
		case err != nil:
			return nil, nil, err
		case held == nil && !n.UpgradePending() && !live.AgentBehind(n):
		case held == nil && !n.Up():
			skipped = append(skipped, n.Name+": the node is not Ready")
		case held == nil && !n.AgentAlive(now):
			skipped = append(skipped, n.Name+": its agent has stopped reporting")
		case held == nil && live.AgentBehind(n):
			skipped = append(skipped, n.Name+": its agent has not yet read the synced configuration")
		case held == nil && n.Report.Driver == nil:
			skipped = append(skipped, n.Name+": npu-setup has not reported on its driver; see the logs of its driver pod and its agent")
		default:
			targets = append(targets, target{Node: n, held: held, canary: held != nil && held.Canary, jobs: jobs[n.Name]})
		}
	}
	slices.SortStableFunc(targets, func(a, b target) int { return a.rank() - b.rank() })
	return targets, skipped, nil
}

// rank puts the nodes that make the best canaries first: an idle one whose cards all work proves the most.
func (t target) rank() int {
	switch {
	case t.held != nil:
		return 0
	case len(t.jobs) > 0:
		return 3
	case t.InMaintenance() || t.Report.Healthy < max(t.Report.Expected, 1):
		return 2
	}
	return 1
}

// markCanaries gives one to each pool that no earlier run has begun, and moves them forward.
func markCanaries(targets []target, named []string) {
	covered := map[string]bool{}
	for _, name := range named {
		// A canary that is already upgraded is no error, since an interrupted command is repeated with the same flags.
		if i := slices.IndexFunc(targets, func(t target) bool { return t.Name == name }); i >= 0 {
			targets[i].canary, covered[targets[i].Pool()] = true, true
		}
	}
	for i, t := range targets {
		if !covered[t.Pool()] {
			covered[t.Pool()] = true
			targets[i].canary = t.canary || t.held == nil
		}
	}
	first := func(t target) int {
		if t.held != nil || t.canary {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(targets, func(a, b target) int { return first(a) - first(b) })
}

func heldElsewhere(live *stack.Stack, targets []target) []string {
	var names []string
	for _, n := range live.Nodes {
		if n.HeldByUpgrade() && !slices.ContainsFunc(targets, func(t target) bool { return t.Name == n.Name }) {
			names = append(names, n.Name)
		}
	}
	return names
}
