package status

import (
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/npu-render/npu-render/fn/node"
)

func gateOn(f *fleet) {
	f.a.Spec.Taints = []corev1.Taint{{Key: node.DefaultGateTaint, Effect: corev1.TaintEffectNoSchedule}}
}

func TestAGateThatNoAgentLiftsIsLiftedByHand(t *testing.T) {
	f := newFleet(t)
	gateOn(f)
	seen := f.observe()
	shows(t, seen.report("", nil).Text(Style{}), "Not ready: 1 of 2", "[Gated]", "the agent soon removes the taint")
	seen.Config.Gate = node.GateNone
	shows(t, seen.report("", nil).Text(Style{}), "next: kubectl taint node a npu.openfuyao.com/not-ready:NoSchedule-")
}

func TestAWaitNamesEachConditionThatIsNotMet(t *testing.T) {
	ready, synced := Goal{Ready: true, Nodes: 1}, Goal{}
	atLeast := func(goal Goal, nodes string) Goal {
		goal.MinReady = new(intstr.Parse(nodes))
		return goal
	}
	half := atLeast(ready, "50%")
	badCard := func(f *fleet) { f.a.breakCard(3, "80E01801", "RestartBusiness") }
	rollingOut := func(updated int32) func(*fleet) {
		return func(f *fleet) { f.workloads[node.DevicePlugin].Status.UpdatedNumberScheduled = updated }
	}
	conditions := regexp.MustCompile(`(?:^|; )(not synced|too few nodes|too few ready nodes|not rolled out|not ready):`)
	for name, c := range map[string]struct {
		change    func(*fleet)
		outOfSync bool
		goal      Goal
		want      string
	}{
		"a bad card":                   {change: badCard, goal: ready, want: "not ready"},
		"a bad card, under --for sync": {change: badCard, goal: synced},
		"a bad card, and enough nodes": {change: badCard, goal: half},
		"a percentage is rounded up":   {change: badCard, goal: atLeast(ready, "51%"), want: "too few ready nodes"},
		"synced with too few nodes":    {change: badCard, goal: atLeast(synced, "2"), want: "too few ready nodes"},
		"more than there are":          {goal: atLeast(ready, "3"), want: "too few ready nodes"},
		"a share of nodes to come":     {goal: atLeast(Goal{Ready: true, Nodes: 5}, "50%"), want: "too few nodes, too few ready nodes"},
		"the sync has not arrived":     {outOfSync: true, goal: half, want: "not synced"},
		"neither synced nor ready":     {change: badCard, outOfSync: true, goal: ready, want: "not synced, not ready"},
		"the gate has not been lifted": {change: gateOn, goal: ready, want: "not ready"},
		"a gated node does not count":  {change: gateOn, goal: atLeast(ready, "2"), want: "too few ready nodes"},
		"a node that is down": {goal: half, change: func(f *fleet) {
			f.a.goDown()
			f.unready(node.DevicePlugin, "a", "")
		}},
		"a crash on one node": {goal: half, change: func(f *fleet) { f.unready(node.NodeD, "a", "CrashLoopBackOff") }},
		"a crash on one node and a bad card on the other": {goal: half, want: "too few ready nodes", change: func(f *fleet) {
			badCard(f)
			f.unready(node.NodeD, "b", "CrashLoopBackOff")
		}},
		"half-way through a roll-out": {change: rollingOut(1), goal: half},
		"at the start of a roll-out":  {change: rollingOut(0), goal: half, want: "not rolled out"},
		"a roll-out that a node holds up": {goal: half, want: "not rolled out", change: func(f *fleet) {
			rollingOut(0)(f)
			f.a.goDown()
			f.unready(node.DevicePlugin, "a", "")
		}},
		"a change that the controller has not seen": {goal: half, want: "not rolled out", change: func(f *fleet) {
			f.workloads[node.NodeD].Generation++
		}},
		"a missing DaemonSet": {goal: half, want: "not ready", change: func(f *fleet) { delete(f.workloads, node.NodeD) }},
		"a service is down":   {goal: half, want: "not ready", change: func(f *fleet) { f.clusterD.Status.AvailableReplicas = 0 }},
	} {
		f := newFleet(t)
		if c.change != nil {
			c.change(f)
		}
		report := f.report()
		report.Git = &Git{InSync: !c.outOfSync}
		var got []string
		for _, match := range conditions.FindAllStringSubmatch(report.Unmet(c.goal), -1) {
			got = append(got, match[1])
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", name, report.Unmet(c.goal), c.want)
		}
	}
}
