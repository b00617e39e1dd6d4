// Package upgrade moves nodes to the driver version and the layout that the policy names. It ends
// no pod and reboots no node, unless it is asked to.
package upgrade

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/livejob"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/nodetest"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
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
	// Drain evicts the serving pods that hold cards. Reboot evicts the pods that hold
	// none, and approves a reboot, where an install asks for one.
	Drain, Reboot bool
	// Evict, if set, selects the pods that those two evict whatever they are.
	Evict labels.Selector
	// DeleteEmptyDirData lets them evict a pod that has an emptyDir on the disk.
	DeleteEmptyDirData bool
	// Test, if it has a level, must pass on each node before that is given back.
	Test nodetest.Settings
	// Abort restores the held nodes and upgrades nothing.
	Abort bool
}

// Plan works out which nodes to upgrade, and in which order.
func Plan(ctx context.Context, client *kube.Client, options Options) (*plan.Plan, error) {
	live, err := stack.Read(ctx, client)
	if err != nil {
		return nil, err
	}
	// A sync may have pruned the stack from under a held node.
	abortsLeftovers := options.Abort && slices.ContainsFunc(live.Nodes, isMarked)
	if err := live.CheckInstalled(); err != nil && !abortsLeftovers {
		return nil, err
	}
	chosen, err := choose(live, options)
	if err != nil {
		return nil, err
	}
	u := &upgrader{
		client: client, Options: options, Territory: live.Territory,
		workloads: live.Workloads, avoidsMaintenance: avoidingMaintenance(live.Foreign),
		lock: newLock(), plannedAt: time.Now(), taking: make(chan struct{}, 1),
	}
	if options.Abort {
		return u.abortPlan(ctx, chosen)
	}
	return u.upgradePlan(ctx, live, chosen)
}

func (u *upgrader) upgradePlan(ctx context.Context, live *stack.Stack, chosen []stack.Node) (*plan.Plan, error) {
	p := &plan.Plan{Summary: fmt.Sprintf("None of the %s needs an upgrade.", words.Count(len(chosen), "chosen node"))}
	if live.Config == nil {
		p.Summary = "The nodes' drivers and layouts are unknown."
		p.Blockers.Add(plan.Note{Text: "An upgrade follows the agent's reports, and the agent is not managed."})
		return p, nil
	}
	oldPlugins, err := live.OutdatedPlugins(ctx, u.client)
	if err != nil {
		return nil, err
	}
	targets, leftOut := u.findTargets(live, chosen, oldPlugins)
	if len(targets) == 0 {
		if len(leftOut) > 0 {
			p.Summary, p.Incomplete = "No node can be upgraded now.", true
			p.Blockers.AddList(leftOutText, leftOut)
		}
		return p, nil
	}
	leaveOut(p, leftOut)
	if err := u.makeTester(ctx, live); err != nil {
		return nil, err
	}
	if err := u.readOccupants(ctx, targets); err != nil {
		return nil, err
	}
	slices.SortStableFunc(targets, func(a, b target) int { return a.rank() - b.rank() })
	markCanaries(targets, u.Canaries)
	limit, err := intstr.GetScaledValueFromIntOrPercent(&u.MaxUnavailable, len(chosen), false)
	if err != nil {
		return nil, err
	}
	u.limit = max(limit, 1)
	p.Summary = fmt.Sprintf("Upgrade %s, with at most %d out of service at a time.", words.Count(len(targets), "node"), u.limit)

	elsewhere := heldElsewhere(live, targets)
	noteOn := &p.Findings
	if len(elsewhere) >= u.limit && slices.ContainsFunc(targets, func(t target) bool { return !t.begun() }) {
		noteOn = &p.Blockers
	}
	noteOn.AddList("Nodes that another upgrade holds count against --max-unavailable:", elsewhere)
	notePods(p, targets)
	noteForeseenFailures(p, targets)
	noteMissingTaints(p, live, targets)
	u.noteReboots(p, targets)
	u.addAwaitOtherRuns(p, targets)
	u.addRollOut(p, targets, u.limit-len(elsewhere))
	if err := p.Require(ctx, u.client, u.rights()...); err != nil {
		return nil, err
	}
	return p, u.checkTests(ctx, p, targets)
}

const leftOutText = "These nodes are left out, and still need the upgrade:"

func leaveOut(p *plan.Plan, nodes []string) {
	p.Afterwards.AddList(leftOutText, nodes)
	p.Incomplete = p.Incomplete || len(nodes) > 0
}

func notePods(p *plan.Plan, targets []target) {
	var all occupants
	for _, t := range targets {
		all.awaited = append(all.awaited, t.pods.awaited...)
		all.evicted = append(all.evicted, t.pods.evicted...)
		all.delayReboot = append(all.delayReboot, t.pods.delayReboot...)
		all.services = append(all.services, t.pods.services...)
	}
	p.Findings.AddList("These pods are waited for, and never evicted:", all.awaited)
	p.Findings.AddList("These pods are evicted, within their disruption budgets:", all.evicted)
	p.Findings.AddList("If their node needs a reboot, these pods are waited for, and never evicted:", all.delayReboot)
	p.Findings.AddList("If their node needs a reboot, these services of the stack are evicted:", all.services)
}

// noteMissingTaints matters most for soft shares, where only a taint keeps jobs for whole cards away.
func noteMissingTaints(p *plan.Plan, live *stack.Stack, targets []target) {
	var commands []string
	for _, t := range targets {
		if t.NextPool() == "" || live.Pool(t.goal.pool) == nil {
			continue
		}
		for _, taint := range live.Pool(t.goal.pool).Taints {
			if !stack.HasTaint(t.Spec.Taints, &taint) {
				commands = append(commands, "kubectl taint node "+t.Name+" "+taint.ToString())
			}
		}
	}
	p.Findings.AddList("A move does not give a node its new pool's taints. Add them yourself:", commands)
}

func noteForeseenFailures(p *plan.Plan, targets []target) {
	var foreseen []string
	for _, t := range targets {
		if message := t.SharingStep().Message; t.NextPool() == "" && strings.Contains(message, sharing.ForeseenFailure) {
			foreseen = append(foreseen, t.Name+": "+words.Line(message))
		}
	}
	p.Findings.AddList("On these nodes npu-setup expects some chips to fail, which would stop the run:", foreseen)
}

func (u *upgrader) noteReboots(p *plan.Plan, targets []target) {
	var refused, controlPlane []string
	begun := 0
	for _, t := range targets {
		switch reason := u.whyNoReboot(t.Node); {
		case reason != "":
			refused = append(refused, t.Name+": "+reason)
		case u.Reboot && isControlPlane(t.Node):
			controlPlane = append(controlPlane, t.Name)
			if t.begun() {
				begun++
			}
		}
	}
	p.Findings.AddList("These nodes were begun earlier. If one needs a reboot, the run stops there:", refused)
	// Nodes that are held already all start at once.
	atOnce := min(len(controlPlane), max(u.limit, begun))
	if atOnce > 1 {
		p.Blockers.AddList("These control-plane nodes could reboot at the same time; name one of them at a time:", controlPlane)
	}
}

func (u *upgrader) addAwaitOtherRuns(p *plan.Plan, targets []target) {
	locked := slices.DeleteFunc(slices.Clone(targets), func(t target) bool { return !t.locked() })
	if len(locked) == 0 {
		return
	}
	var items []string
	for _, t := range locked {
		items = append(items, t.Name+": "+t.held.Lock.By)
	}
	p.Add("Stop if another run is still working on these nodes.", items, func(ctx context.Context, progress *plan.Progress) error {
		for _, t := range locked {
			if err := u.awaitEndOfRun(ctx, t, progress.About(t.Name)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (u *upgrader) addRollOut(p *plan.Plan, targets []target, places int) {
	jobs, reboot, test := "wait for jobs", "", ""
	if u.Drain {
		jobs = "evict or wait for jobs"
	}
	if u.Reboot {
		reboot = " (if the install asks for it: evict all other pods, reboot)"
	}
	if u.tester != nil {
		test = fmt.Sprintf(", test (%s, in namespace %s)", u.tester.Level, u.tester.Namespace)
	}
	text := fmt.Sprintf("On each node: cordon, %s, stop the device users, approve%s, verify%s, restore.", jobs, reboot, test)
	p.Add(text, words.Each(targets), func(ctx context.Context, progress *plan.Progress) error {
		tally := newTally(targets, progress.Say)
		tally.print()
		reminding, stopReminding := context.WithCancel(ctx)
		var reminder sync.WaitGroup
		reminder.Go(func() { tally.remind(reminding) })
		defer reminder.Wait()
		defer stopReminding()

		leftOut, err := rollOut(ctx, targets, places, func(ctx context.Context, stop <-chan struct{}, t target) error {
			a := &attempt{upgrader: u, goal: t.goal, name: t.Name, say: progress.About(t.Name), stop: stop}
			return a.upgrade(ctx, t, tally)
		})
		leaveOut(p, leftOut)
		return err
	})
}

// rights are those that the steps need beyond the plan's own.
func (u *upgrader) rights() []kube.Right {
	rights := kube.May("get patch", "nodes", "")
	for _, workload := range u.workloads {
		if takesApprovals(workload) {
			rights = append(rights, kube.May("patch", "pods", workload.GetNamespace())...)
		}
	}
	if u.Drain || u.Reboot {
		rights = slices.Concat(rights, kube.May("create", "pods/eviction", ""), kube.May("list", livejob.PodGroups.String(), ""))
	}
	if u.tester != nil {
		rights = append(rights, u.tester.Rights()...)
	}
	return rights
}
