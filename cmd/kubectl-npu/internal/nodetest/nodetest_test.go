package nodetest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/test/rig/interleave"
)

const whole = "huawei.com/Ascend910"

func (f *fleet) editNode(name string, edit func(*corev1.Node)) {
	interleave.Edit(f.Cluster, "", name, edit)
}

func (f *fleet) taint(name, key string, effect corev1.TaintEffect) {
	f.editNode(name, func(n *corev1.Node) { n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: key, Effect: effect}) })
}

// whenAPodIsMade runs do once, between the examination of a node and the scheduler's next round.
func (f *fleet) whenAPodIsMade(do func(*corev1.Pod)) {
	f.Wrote = func(_ interleave.Request, before, after interleave.Object) {
		if before == nil {
			f.Wrote = nil
			do(after.(*corev1.Pod))
		}
	}
}

func TestEachNodeGetsTheVerdictOfItsOwnState(t *testing.T) {
	const passed, idle = " passed on 8 of 8 cards", "a passed on 8 of 8 cards, with b"
	rendered := render(t, "")
	for name, c := range map[string]struct {
		level        Level
		nodes, named string
		prepare      func(*fleet)
		want         []string
	}{
		"a node that is down": {nodes: "a", prepare: func(f *fleet) {
			f.editNode("a", func(n *corev1.Node) { n.Status.Conditions[0].Status = corev1.ConditionUnknown })
		}, want: []string{"a failed at node: the scheduler can use none of its cards: the node is not Ready [NodeNotReady]"}},
		"taints": {nodes: "a b c", prepare: func(f *fleet) {
			f.taint("a", node.DefaultGateTaint, corev1.TaintEffectNoSchedule)
			f.taint("b", "repair", corev1.TaintEffectNoSchedule)
			f.taint("c", "spare", corev1.TaintEffectPreferNoSchedule)
		}, want: []string{
			"a failed at node: the gate keeps jobs off it; name it to test it all the same: its NPUs work, but it still has the taint " +
				node.DefaultGateTaint + " [Gated]",
			"b not tested: it has the taint repair:NoSchedule", "c" + passed,
		}},
		"taints on named nodes": {nodes: "a b", named: "a b", prepare: func(f *fleet) {
			f.taint("a", "repair", corev1.TaintEffectNoExecute)
			f.taint("b", "repair", corev1.TaintEffectNoSchedule)
		}, want: []string{"a not tested: it has the taint repair:NoExecute", "b" + passed}},
		"an upgrade's node": {nodes: "a", named: "a", prepare: func(f *fleet) {
			f.editNode("a", func(n *corev1.Node) { n.Annotations[stack.AnnotationUpgrade] = "{}" })
		}, want: []string{"a not tested: an upgrade holds it"}},
		"a job that takes cards without asking": {nodes: "a", prepare: func(f *fleet) {
			pod := f.addJob("a", "cpu", 1)
			pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: ascend.VisibleDevicesVariable, Value: "0"}}
			f.Put(pod)
		}, want: []string{"a not tested: ml/job-0 sets ASCEND_VISIBLE_DEVICES without requesting a card, so no card is known to be free"}},
		"a layout that allows no seven cards": {nodes: "a", prepare: func(f *fleet) {
			f.addNode("a", node.Chip910, whole, 8)
			f.addJob("a", whole, 1)
		}, want: []string{"a passed on 4 of 8 cards"}},
		"a scheduler that does nothing": {
			nodes: "a", prepare: func(f *fleet) { f.unplaced = true },
			want: []string{
				"a failed at schedule: vcscheduler, which places Volcano's jobs, is not running: 0 of 1 pods ready, 0 up to date [ComponentDown]",
			},
		},
		"a job that comes first": {nodes: "a", prepare: func(f *fleet) {
			f.whenAPodIsMade(func(*corev1.Pod) { f.addJob("a", whole, 1) })
		}, want: []string{"a not tested: some of its cards were no longer free when its pod was to get them"}},
		"a pod that someone deletes": {nodes: "a", prepare: func(f *fleet) {
			f.whenAPodIsMade(func(pod *corev1.Pod) { f.Remove(pod) })
		}, want: []string{"a not tested: someone else has deleted its pod"}},
		"an image that is not there": {
			nodes: "a", prepare: func(f *fleet) { f.faults["a"] = StageImage },
			want: []string{"a failed at image: after 1m30s: cannot pull : ImagePullBackOff"},
		},
		"no image": {level: Compute, nodes: "a", prepare: func(f *fleet) { f.addNode("a", node.Chip910, whole, 8) }, want: []string{
			`a not tested: the policy has no PyTorch image for the 910; add {chip: "910"} to spec.tests.pytorch, or name an image`,
		}},
		"three sound nodes": {level: Collective, nodes: "a b c", want: []string{idle, "b" + passed + ", with a", "c" + passed + ", with a"}},
		"a broken link among three": {
			level: Collective, nodes: "a b c", prepare: func(f *fleet) { f.faults["a"] = StageAllReduce },
			want: []string{"a failed at all-reduce, with c: broken", "b" + passed + ", with c", "c" + passed + ", with b"},
		},
		"a broken link between two": {
			level: Collective, nodes: "a b", prepare: func(f *fleet) { f.faults["a"] = StageAllReduce },
			want: []string{"a failed at all-reduce, with b: broken", "b failed at all-reduce, with a: there: broken"},
		},
		"a partner that hangs before they meet": {
			level: Collective, nodes: "a b", prepare: func(f *fleet) { f.hangs["b"] = StageCompute },
			want: []string{"b failed at compute: after 20m0s: running", "a not tested: " + noPartner},
		},
		"no idle partner": {level: Collective, nodes: "a b c", prepare: func(f *fleet) {
			f.addJob("b", whole, 1)
			f.addNode("c", node.Chip310P, node.Chip310P.Resource(), 8)
		}, want: []string{
			"a not tested: " + noPartner, "b not tested: an all-reduce takes the whole node, and only 7 of its 8 cards are free",
			"c not tested: the 310P has no network between nodes",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			interleave.Run(t, 0, func(t *testing.T, cluster *interleave.Cluster) {
				f := newFleet(t, cluster, rendered, strings.Fields(c.nodes)...)
				if c.prepare != nil {
					f.Do(func() { c.prepare(f) })
				}
				if c.level == "" {
					c.level = Devices
				}
				if diff := cmp.Diff(c.want, f.verdicts(c.level, strings.Fields(c.named)...)); diff != "" {
					t.Error(diff)
				}
			})
		})
	}
}

func TestWhereCardsAreOfferedInPartsTheTestTakesOneThatNoJobUses(t *testing.T) {
	const product = "huawei.com/Ascend310P-VPro"
	const softSharing = "-shareDevCount=100, -volcanoType=true, -softShareDevConfigDir=/etc/enpu"
	plugin := func(flags string) string { return "devicePlugin: {commandSpec: {args: [" + flags + "]}}" }
	const halves = "pools: [{name: default, chip: 310P, sharing: {mode: static, slices: [{template: vir04_3c, count: 2}]}}]"
	for _, c := range []struct {
		spec     string
		chip     node.Chip
		resource string
		offered  int
		// want is the request on an idle node, and beside a job that has one unit. 0 is no pod.
		want [2]int
	}{
		{plugin("-shareDevCount=4, -volcanoType=false"), node.Chip310P, node.Chip310P.Resource(), 32, [2]int{1, 0}},
		{plugin("-presetVirtualDevice=false, -volcanoType=true"), node.Chip310P, ascend.CoreResource, 64, [2]int{8, 8}},
		{plugin("-use310PMixedInsert=true, -volcanoType=false"), node.Chip310P, product, 8, [2]int{8, 7}},
		{"release: v26.1.0, " + plugin(softSharing), node.Chip910B, whole, 800, [2]int{100, 100}},
		{halves, node.Chip310P, node.Chip310P.Resource() + "-4c.3cpu", 16, [2]int{1, 1}},
	} {
		rendered := render(t, c.spec)
		interleave.Run(t, 0, func(t *testing.T, cluster *interleave.Cluster) {
			f, got := newFleet(t, cluster, rendered), [2]int{}
			for i := range got {
				f.Do(func() {
					f.addNode("a", c.chip, c.resource, c.offered)
					f.addJob("a", c.resource, i)
					f.whenAPodIsMade(func(pod *corev1.Pod) { got[i] = amount(limitsOf(pod), c.resource) })
				})
				t.Log(f.verdicts(Devices))
			}
			if got != c.want {
				t.Errorf("%s: the pods ask for %v of %s, want %v", c.spec, got, c.resource, c.want)
			}
		})
	}
}

func TestANodeWhoseLayoutIsPendingIsTestedAsItIs(t *testing.T) {
	rendered := render(t, "pools: [{name: default, chip: 310P, sharing: {mode: dynamic}}]")
	interleave.Run(t, 0, func(t *testing.T, cluster *interleave.Cluster) {
		f, cards, got := newFleet(t, cluster, rendered), node.Chip310P.Resource(), 0
		f.Do(func() {
			f.addNode("a", node.Chip310P, cards, 8)
			interleave.Edit(cluster, "", "a", func(n *corev1.Node) {
				const pending = `{"sharing": {"applied": "none", "desired": "dynamic"}, `
				n.Annotations[node.AnnotationReport] = strings.Replace(n.Annotations[node.AnnotationReport], "{", pending, 1)
			})
			f.whenAPodIsMade(func(pod *corev1.Pod) { got = amount(limitsOf(pod), cards) })
		})
		if verdicts := f.verdicts(Devices); got != 8 {
			t.Errorf("the pod asks for %d whole cards, want 8: %s", got, verdicts)
		}
	})
}

func TestAmongNodesOfWhichSomeAreBrokenOnlyThoseFail(t *testing.T) {
	rendered := render(t, "")
	interleave.Seeds(t, 20, func(t *testing.T, c *interleave.Cluster) {
		names := strings.Fields("a b c d e f g h")[:4+c.Rand.IntN(5)]
		f := newFleet(t, c, rendered, names...)
		f.Do(func() {
			for range c.Rand.IntN(3) {
				f.faults[names[c.Rand.IntN(len(names))]] = []Stage{StageImage, StageCompute, StageRendezvous, StageAllReduce}[c.Rand.IntN(4)]
			}
		})
		for _, line := range f.verdicts(Collective) {
			name, verdict, _ := strings.Cut(line, " ")
			broken, failed := f.faults[name] != "", strings.HasPrefix(verdict, "failed")
			if broken != failed || strings.HasPrefix(verdict, "not") {
				t.Errorf("with the faults %v: %s", f.faults, line)
			}
		}
	})
}

// containerd was seen to do this on a node that was short of CPU.
func TestAFailureIsReportedThoughTheEngineMissesTheContainersEnd(t *testing.T) {
	rendered := render(t, "")
	interleave.Run(t, 0, func(t *testing.T, c *interleave.Cluster) {
		f, began := newFleet(t, c, rendered, "a"), time.Now()
		f.Do(func() { f.exitsUnseen = true })
		if lines := f.verdicts(Devices); lines[0] != "a failed at devices: broken" || time.Since(began) > time.Minute {
			t.Errorf("after %s of simulated time: %q", time.Since(began), lines)
		}
	})
}

func TestTheViewOfTheWholeClusterIsNotReadAgainForEachNode(t *testing.T) {
	rendered := render(t, "")
	interleave.Run(t, 0, func(t *testing.T, c *interleave.Cluster) {
		f, reads := newFleet(t, c, rendered, strings.Fields("a b c d e f")...), 0
		f.Do(func() {
			c.Before = func(r interleave.Request) {
				if r.Resource == "configmaps" && r.Namespace == ascend.Namespace {
					reads++
				}
			}
		})
		if lines := f.verdicts(Devices); len(lines) != 6 || reads != 1 {
			t.Errorf("%d reads for %q", reads, lines)
		}
	})
}

func TestTwoNodesThatFailOnlyWithEachOtherHaveBothFailed(t *testing.T) {
	var nodes []subject
	for _, name := range strings.Fields("a b c d") {
		nodes = append(nodes, subject{Result: Result{Node: name}})
	}
	games := newTournament(nodes)
	for round := games.nextRound(); len(round) > 0; round = games.nextRound() {
		for _, p := range round {
			first, second := Result{Node: p[0], Partner: p[1], Verdict: Passed}, Result{Node: p[1], Partner: p[0], Verdict: Passed}
			if p == (pair{"a", "b"}) {
				first, second = first.failed(StageAllReduce, "x"), second.failed(StageAllReduce, "x")
			}
			games.record(first, second)
		}
	}
	var got []string
	for _, result := range games.final() {
		got = append(got, fmt.Sprint(result.Verdict, result.Detail))
	}
	const between = "failedeach of the two passes with another node; x"
	if diff := cmp.Diff([]string{between, between, "passed", "passed"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAnInterruptedRunLeavesNoPodAndTheNextDeletesThoseOfAKilledOne(t *testing.T) {
	rendered := render(t, "")
	interleave.Seeds(t, 40, func(t *testing.T, c *interleave.Cluster) {
		f := newFleet(t, c, rendered, "a", "b", "c", "d")
		var first *command
		var killed bool
		f.Do(func() {
			killed = c.Chance(0.5)
			foreign := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: "a-tenants", Labels: map[string]string{node.LabelTest: "x"}}}
			f.Put(foreign)
			c.Trouble = interleave.Trouble{AnswerLost: 0.03, Stalled: 0.1, LongestStall: 2 * time.Second}
			c.Before = func(r interleave.Request) {
				switch ends := len(f.testPods()) > 0 && c.Chance(0.08); {
				case ends && killed:
					r.By.Kill()
				case ends:
					r.By.Interrupt()
				}
			}
			first = f.start(Options{Settings: Settings{Level: []Level{Devices, Collective}[c.Rand.IntN(2)]}})
		})
		t.Log(first.Wait(time.Hour))
		f.Do(func() {
			c.Before, c.Trouble = nil, interleave.Trouble{}
			if slices.ContainsFunc(f.testPods(), func(pod *corev1.Pod) bool { return pod.Spec.ActiveDeadlineSeconds == nil }) {
				c.Failf("a pod could hold its cards for ever")
			}
		})
		if !killed {
			f.checkNoPodIsLeft()
		}
		for _, line := range f.verdicts(Devices) {
			if !strings.HasSuffix(line, " passed on 8 of 8 cards") {
				t.Error(line)
			}
		}
		f.Do(func() {
			if interleave.Get[*corev1.Pod](c, "ml", "a-tenants") == nil {
				c.Failf("a pod of another namespace was deleted")
			}
		})
	})
}
