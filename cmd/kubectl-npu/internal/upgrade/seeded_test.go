package upgrade

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/test/rig/interleave"
)

// referee fails the test at the write that breaks a rule.
//
// The cordon, the pods and the approval are different objects, so no client can check the first two and write the
// third in one request. A change that people make after a step has begun to read is therefore excused, but the run
// must take the approval back at its next looks. Nothing that another run does is excused.
type referee struct {
	*fleet
	// readAt is when each run last listed a node's pods, and changedAt when people last changed a node.
	readAt    map[reader]time.Time
	changedAt map[string]time.Time
	// lockedBy is the run that last wrote a node's lock.
	lockedBy map[string]*interleave.Process
	// overlooked counts that run's looks at an approval that may not stand.
	overlooked map[string]int
	// late are approvals that their runs have given up on, and that are still on their way.
	late []lateApproval
}

type lateApproval struct {
	interleave.Request
	readAt map[reader]time.Time
}

type reader struct {
	*interleave.Process
	node string
}

func newReferee(f *fleet) *referee {
	r := &referee{
		fleet: f, readAt: map[reader]time.Time{}, changedAt: map[string]time.Time{},
		lockedBy: map[string]*interleave.Process{}, overlooked: map[string]int{},
	}
	f.Before, f.Wrote = r.before, r.wrote
	return r
}

func (m *machine) isApproved() bool { return m.approval()+m.approvedLayout() != "" }

// inService says why a node may have no approval, or "".
func (m *machine) inService() string {
	switch n := stack.NewNode(m.node()); {
	case !n.Spec.Unschedulable:
		return "schedulable"
	case m.busy():
		return "busy"
	case !n.HeldByUpgrade() || !n.InMaintenance():
		return "not held in maintenance"
	}
	return ""
}

func (r *referee) before(request interleave.Request) {
	name, listsPods := strings.CutPrefix(request.Query.Get("fieldSelector"), "spec.nodeName=")
	if !listsPods {
		return
	}
	r.readAt[reader{request.By, name}] = time.Now()
	switch m := r.machine(name); {
	case m.node() == nil || !m.isApproved() || m.inService() == "":
		r.overlooked[name] = 0
	case r.lockedBy[name] == request.By:
		// A look may fail, and so may the withdrawal.
		if r.overlooked[name]++; r.overlooked[name] == 6 {
			r.Failf("%s leaves the approval on %s, which is %s", request.By.Name, name, m.inService())
		}
	}
}

func (r *referee) wrote(request interleave.Request, before, after interleave.Object) {
	switch after := after.(type) {
	case *corev1.Pod:
		if stack.ComponentOf(after) == node.Driver || stack.ComponentOf(after) == catalog.Sharing {
			r.checkApproval(request.By, after)
		}
	case *corev1.Node:
		r.checkNode(request.By, stack.NewNode(before.(*corev1.Node)), stack.NewNode(after))
	}
}

func (f *fleet) optionsOf(p *interleave.Process) Options {
	return f.runs[slices.IndexFunc(f.runs, func(r *run) bool { return r.Process == p })].options
}

func (r *referee) checkApproval(by *interleave.Process, pod *corev1.Pod) {
	m, approval := r.machine(pod.Spec.NodeName), node.ParseApproval(pod.Annotations[node.AnnotationApprovedDriver])
	layout := pod.Annotations[node.AnnotationApprovedLayout]
	r.Notef("  the approval on %s is now %q", pod.Name, approval.String()+layout)
	if approval.Version+layout == "" || m.node() == nil {
		return
	}
	if layout != "" && layout != m.desiredLayout() {
		r.Failf("%s has approved the layout %s on %s, for which the policy has %s", by.Name, layout, m.name, m.desiredLayout())
	}
	changedSinceRead := !r.changedAt[m.name].Before(r.readAt[reader{by, m.name}])
	if changedSinceRead && stack.NewNode(m.node()).HeldByUpgrade() {
		return
	}
	if state := m.inService(); state != "" {
		r.Failf("%s has approved a change on %s, which is %s", by.Name, m.name, state)
	}
	mayReboot := r.optionsOf(by).Reboot && len(m.tenantPods()) == 0
	if approval.RebootFrom != "" && !mayReboot {
		r.Failf("%s has approved a reboot of %s, which has %d pods", by.Name, m.name, len(m.tenantPods()))
	}
}

func (r *referee) checkNode(by *interleave.Process, before, after stack.Node) {
	m := r.machine(after.Name)
	r.Notef("  cordoned: %t, maintenance: %t, %s", after.Spec.Unschedulable, after.InMaintenance(), after.Annotations[stack.AnnotationUpgrade])
	h, _ := holdOn(before.Node)
	if lockedByAnother := h != nil && h.Lock.live() && r.lockedBy[m.name] != by; lockedByAnother && !r.optionsOf(by).Abort {
		r.Failf("%s has written to %s, which %s has locked", by.Name, m.name, r.lockedBy[m.name].Name)
	}
	r.lockedBy[m.name] = by
	outOfService := after.HeldByUpgrade() && after.Spec.Unschedulable
	if entersMaintenance := !before.InMaintenance() && after.InMaintenance(); entersMaintenance && !outOfService {
		r.Failf("%s has put %s into maintenance without holding it", by.Name, m.name)
	}
	if leavesMaintenance := before.InMaintenance() && !after.InMaintenance(); leavesMaintenance && m.installTicks+m.cutTicks > 0 {
		r.Failf("%s has let the device users back on %s during its install", by.Name, m.name)
	}
	if isUncordoned := before.Spec.Unschedulable && !after.Spec.Unschedulable; isUncordoned && m.isApproved() {
		r.Failf("%s has uncordoned %s, which has an approval", by.Name, m.name)
	}
	owesTest := h != nil && h.Test && m.installs+m.cuts > 0 && !m.proven
	if isGivenBack := before.HeldByUpgrade() && !after.HeldByUpgrade(); isGivenBack && owesTest && !r.optionsOf(by).Abort {
		r.Failf("%s has given back %s, which has passed no test", by.Name, m.name)
	}
}

// mishaps are what people and machines do to a node, with the weight of each.
var mishaps = []struct {
	name   string
	weight int
	do     func(*machine)
}{
	{"is uncordoned", 4, func(m *machine) { m.cordon(false) }},
	{"is cordoned", 1, func(m *machine) {
		if !m.node().Spec.Unschedulable && !stack.NewNode(m.node()).HeldByUpgrade() {
			m.cordon(true)
		}
	}},
	{"gets a training pod", 4, func(m *machine) { m.place(training) }},
	{"gets a serving pod", 3, func(m *machine) { m.place(serving) }},
	{"gets a bystander", 3, func(m *machine) { m.place(bystander) }},
	{"loses its driver pod", 2, func(m *machine) {
		if pod := m.ownPod(node.Driver); pod != nil {
			m.Remove(pod)
		}
	}},
	{"loses its sharing pod", 2, func(m *machine) {
		if pod := m.ownPod(catalog.Sharing); pod != nil {
			m.Remove(pod)
		}
	}},
	{"loses its maintenance label", 1, func(m *machine) { m.edit(func(n *corev1.Node) { delete(n.Labels, node.LabelMaintenance) }) }},
	{"loses power", 1, (*machine).reboot},
	{"is deleted", 1, func(m *machine) {
		if m.Chance(0.3) {
			m.Remove(m.node())
		}
	}},
}

// anyMishap prefers a node on which a run is working.
func (r *referee) anyMishap(request interleave.Request) {
	m := r.machines[r.Rand.IntN(len(r.machines))]
	if request.Resource == "nodes" && request.Name != "" {
		m = r.machine(request.Name)
	}
	mishap := mishaps[r.Rand.IntN(len(mishaps))]
	if m.node() != nil && r.Rand.IntN(4) < mishap.weight {
		r.Notef("%s %s", m.name, mishap.name)
		r.changedAt[m.name] = time.Now()
		mishap.do(m)
	}
}

func (f *fleet) anyOptions() Options {
	options := Options{Drain: f.Chance(0.5), Reboot: f.Chance(0.6), MaxUnavailable: intstr.FromInt(1 + f.Rand.IntN(3))}
	if f.Chance(0.3) {
		options.JobTimeout = 30 * time.Second
	}
	if f.Chance(0.5) {
		options.Test = deviceTest
	}
	return options
}

// meddle is called between any two requests.
func (r *referee) meddle(request interleave.Request) {
	r.before(request)
	if r.Chance(0.06) {
		r.anyMishap(request)
	}
	switch {
	case r.Chance(0.003):
		r.Notef("%s is interrupted", request.By.Name)
		request.By.Interrupt()
	case r.Chance(0.003):
		r.Notef("%s is killed", request.By.Name)
		request.By.Kill()
	}
}

// delayApproval answers some approvals with a time-out, and keeps them for later.
func (r *referee) delayApproval(request interleave.Request) (any, error) {
	approves := slices.ContainsFunc([]string{newDriver, quarters, whole}, func(value string) bool {
		return strings.Contains(string(request.Body), `"`+value)
	})
	if request.Resource != "pods" || !approves || !r.Chance(0.2) {
		return r.answerEviction(request)
	}
	r.late = append(r.late, lateApproval{request, maps.Clone(r.readAt)})
	if r.Chance(0.5) {
		request.By.Interrupt()
		r.start(Options{Abort: true})
	}
	return nil, apierrors.NewTimeoutError("no answer", 0)
}

// deliverLateApprovals judges each by what its run had read when it was sent.
func (r *referee) deliverLateApprovals() {
	now, answer := r.readAt, r.Answer
	for _, approval := range r.late {
		r.readAt, r.Answer = approval.readAt, nil
		_, err := r.Deliver(approval.Request)
		r.Notef("a late approval by %s arrives: %v", approval.By.Name, err)
	}
	r.readAt, r.Answer, r.late = now, answer, nil
}

// live lets time pass: jobs end, budgets change, and people start commands and reboot nodes.
func (f *fleet) live() {
	for _, pod := range interleave.List[*corev1.Pod](f.Cluster) {
		ends := pod.Namespace != stackNamespace && !strings.HasPrefix(pod.Name, bystander)
		if ends && f.Chance(0.15) {
			f.Remove(pod)
		}
	}
	if f.Chance(0.2) {
		f.budgetSpent = !f.budgetSpent
	}
	for _, m := range f.machines {
		if m.rebootFrom == m.boot && f.Chance(0.03) {
			m.reboot()
		}
	}
	nobodyWorks := !slices.ContainsFunc(f.runs, func(r *run) bool { return !r.Ended() })
	switch {
	case nobodyWorks, f.Chance(0.04):
		f.start(f.anyOptions())
	case f.Chance(0.04):
		f.start(Options{Abort: true})
	}
}

// calmDown mends the machines, and ends every run.
func (r *referee) calmDown() {
	r.Notef("the trouble ends")
	r.Before, r.Answer = r.before, r.answerEviction
	r.Trouble, r.budgetSpent = interleave.Trouble{}, false
	for _, run := range r.runs {
		if r.Chance(0.5) {
			run.Kill()
		}
		run.Interrupt()
	}
	for _, m := range r.machines {
		m.broken, m.brokenChip, m.failsTest = false, false, false
		for _, pod := range m.tenantPods() {
			if strings.HasPrefix(pod.Name, training) {
				r.Remove(pod)
			}
		}
	}
}

func TestWhateverHappensBetweenTwoRequestsNothingIsApprovedInServiceAndACleanStateIsReached(t *testing.T) {
	interleave.Seeds(t, 60, func(t *testing.T, c *interleave.Cluster) {
		f := newFleet(t, c, "a", "b", "c")
		r := newReferee(f)
		troubled, aborts := true, false
		c.Do(func() {
			for _, m := range f.machines {
				m.firmware, m.broken, m.failsTest = c.Chance(0.5), c.Chance(0.1), c.Chance(0.25)
				m.cordon(c.Chance(0.15))
				m.place(bystander)
			}
			if c.Chance(0.5) {
				f.planLayouts()
			}
			aborts = c.Chance(0.5)
			c.Before, c.Answer = r.meddle, r.delayApproval
			c.Trouble = interleave.Trouble{Refused: 0.01, Unavailable: 0.01, AnswerLost: 0.02, Stalled: 0.06, LongestStall: 55 * time.Second}
		})
		c.Every(tick+time.Millisecond, func() {
			if troubled {
				f.live()
			}
			if troubled && c.Chance(0.03) {
				r.deliverLateApprovals()
			}
		})
		time.Sleep(4 * time.Minute)
		c.Do(func() {
			troubled = false
			r.calmDown()
		})
		time.Sleep(20 * time.Second)

		if aborts {
			f.ends(f.begin(Options{Abort: true}), "")
			f.checkClean()
		} else {
			f.finishUpgrade()
		}
		c.Do(func() {
			r.deliverLateApprovals()
			for _, m := range f.machines {
				if m.reboots > 1 {
					c.Failf("%s was rebooted %d times", m.name, m.reboots)
				}
			}
			if i := slices.IndexFunc(f.evictions, func(pod string) bool { return strings.HasPrefix(pod, training) }); i >= 0 {
				c.Failf("%s was evicted", f.evictions[i])
			}
		})
	})
}

// planLayouts gives each machine a change of its layout: in place, out of the pool with sharing or into it.
func (f *fleet) planLayouts() {
	f.syncSharingPool(halves, "")
	for _, m := range f.machines {
		m.brokenChip = f.Chance(0.15)
		if f.Chance(0.5) {
			m.installed, m.state = newDriver, node.StepReady
		}
		if f.Chance(0.7) {
			m.joinSharingPool()
		}
		if m.pool() != sharingPool || f.Chance(0.4) {
			m.relabel()
		}
	}
	f.syncSharingPool(quarters, "")
}

// finishUpgrade runs the command again. It may first have to report an install that failed while nobody was watching.
func (f *fleet) finishUpgrade() {
	unattended := Options{Drain: true, Reboot: true, Test: deviceTest, MaxUnavailable: intstr.FromInt32(3)}
	if err := f.begin(unattended).Wait(time.Hour); err != nil {
		if !strings.Contains(err.Error(), "the installation failed") && !strings.Contains(err.Error(), "its layout failed") {
			f.t.Fatal(err)
		}
		f.ends(f.begin(unattended), "")
	}
	var left []string
	f.Do(func() {
		for _, n := range interleave.List[*corev1.Node](f.Cluster) {
			left = append(left, n.Name)
		}
	})
	f.checkUpgraded(left...)
	f.checkLayouts()
}

func TestRunsThatStartTogetherKeepWithinMaxUnavailable(t *testing.T) {
	interleave.Seeds(t, 5, func(t *testing.T, c *interleave.Cluster) {
		f := newFleet(t, c, "a", "b", "c")
		c.Do(func() {
			c.Wrote = func(request interleave.Request, _, _ interleave.Object) {
				inMaintenance := slices.DeleteFunc(interleave.List[*corev1.Node](c), func(n *corev1.Node) bool { return !inOurMaintenance(n) })
				if len(inMaintenance) > 1 {
					c.Failf("%s has put a second node into maintenance", request.By.Name)
				}
			}
		})
		first, second := f.begin(Options{Nodes: []string{"a", "b"}}), f.begin(Options{Nodes: []string{"c"}})
		f.ends(first, "")
		f.ends(second, "")
		f.checkUpgraded("a", "b", "c")
		if !strings.Contains(f.output(first)+f.output(second), "waiting for its turn") {
			t.Error("neither run has waited for the other")
		}
	})
}
