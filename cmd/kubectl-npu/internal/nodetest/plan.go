package nodetest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
)

// Options choose the nodes and the pace.
type Options struct {
	Settings
	// Nodes and Pool each narrow the choice, if set.
	Nodes []string
	Pool  string
	// Parallel is how many nodes, or pairs, are tested at a time.
	Parallel int
}

// Run is one run of kubectl npu test.
type Run struct {
	Plan *plan.Plan

	tester   *Tester
	named    []string
	parallel int
	// mutex guards results, and a tournament while its round runs.
	mutex   sync.Mutex
	results []Result
}

// Prepare works out which nodes can be tested, and on how many cards. It changes nothing.
func Prepare(ctx context.Context, client *kube.Client, options Options) (*Run, error) {
	live, err := stack.ReadInstalled(ctx, client)
	if err != nil {
		return nil, err
	}
	chosen, err := choose(live, options)
	if err != nil {
		return nil, err
	}
	r := &Run{named: options.Nodes, parallel: options.Parallel}
	if r.tester, err = newTester(ctx, client, live, options.Settings); err != nil {
		return nil, err
	}
	subjects, err := r.examineAll(ctx, chosen)
	if err != nil {
		return nil, err
	}
	testable := r.setAside(subjects)
	summary := fmt.Sprintf("Test %d of %s at the level %s.", len(testable), words.Count(len(chosen), "chosen node"), options.Level)
	r.Plan = &plan.Plan{Summary: summary}
	r.noteSetAside(len(testable) == 0)
	if len(testable) == 0 {
		return r, nil
	}
	if err := r.addSweep(ctx, testable); err != nil {
		return nil, err
	}
	r.addTests(testable)
	return r, r.Plan.Require(ctx, client, r.tester.Rights()...)
}

// Report gives the verdicts, once the plan has run.
func (r *Run) Report() *Report {
	report := &Report{Level: r.tester.Level, Nodes: append([]Result{}, r.results...)}
	report.conclude(r.named)
	return report
}

func choose(live *stack.Stack, options Options) ([]stack.Node, error) {
	if err := live.CheckPool(options.Pool); err != nil {
		return nil, err
	}
	inOtherPool := func(n stack.Node) bool { return options.Pool != "" && n.Pool() != options.Pool }
	for _, name := range options.Nodes {
		n, err := live.NPUNode(name)
		if err != nil {
			return nil, err
		}
		if inOtherPool(n) {
			return nil, &stack.NameError{Message: fmt.Sprintf("node %s is not in pool %s", name, options.Pool)}
		}
	}
	return slices.DeleteFunc(live.NPUNodes(), func(n stack.Node) bool {
		notNamed := len(options.Nodes) > 0 && !slices.Contains(options.Nodes, n.Name)
		return notNamed || inOtherPool(n)
	}), nil
}

// examineAll makes no request for a single node.
func (r *Run) examineAll(ctx context.Context, nodes []stack.Node) ([]subject, error) {
	t, jobs := r.tester, map[string][]*corev1.Pod{}
	err := t.client.EachRunningPod(ctx, func(pod *corev1.Pod) {
		if t.isJob(pod) {
			pod.ManagedFields = nil
			jobs[pod.Spec.NodeName] = append(jobs[pod.Spec.NodeName], pod)
		}
	})
	if err != nil {
		return nil, err
	}
	survey, err := t.recentSurvey(ctx)
	if err != nil {
		return nil, err
	}
	var subjects []subject
	for _, n := range nodes {
		subjects = append(subjects, t.judge(nodeState{n, survey.Row(n, jobs[n.Name]), jobs[n.Name], slices.Contains(r.named, n.Name)}))
	}
	return subjects, nil
}

// setAside records the verdicts that need no pod, and returns the other nodes.
func (r *Run) setAside(subjects []subject) (testable []subject) {
	alike := map[hardware]int{}
	for _, s := range subjects {
		alike[s.hardware()]++
	}
	for _, s := range subjects {
		switch {
		case !s.testable():
			r.results = append(r.results, s.Result)
		case r.tester.Level == Collective && alike[s.hardware()] == 1:
			r.results = append(r.results, s.notTested(noPartner))
		default:
			testable = append(testable, s)
		}
	}
	return testable
}

func (r *Run) noteSetAside(all bool) {
	note := plan.Note{Text: "These nodes get no pod:"}
	for _, result := range r.results {
		note.Items = append(note.Items, result.Node+": "+result.String())
	}
	switch {
	case all:
		note.Text = "No node can be tested now."
		r.Plan.Blockers.Add(note)
	case len(note.Items) > 0:
		r.Plan.Findings.Add(note)
	}
}

// addSweep finds what a killed run has left. A run that is alive loses its pods too, but only on the nodes that this one tests.
func (r *Run) addSweep(ctx context.Context, testable []subject) error {
	t := r.tester
	pods, err := t.listPods(ctx, func(pod *corev1.Pod) bool {
		return isOverdue(pod) || slices.ContainsFunc(testable, func(s subject) bool { return s.Node == nodeOf(pod) })
	})
	if err != nil || len(pods) == 0 {
		return err
	}
	var items []string
	for _, pod := range pods {
		items = append(items, fmt.Sprintf("%s/%s, for %s", pod.Namespace, pod.Name, nodeOf(pod)))
	}
	r.Plan.Add("Delete the pods of earlier tests.", items, func(ctx context.Context, _ *plan.Progress) error {
		return kube.ForEach(ctx, pods, kube.Writers, func(pod *corev1.Pod) error { return t.client.DeletePod(ctx, pod) })
	})
	return nil
}

func (r *Run) addTests(testable []subject) {
	var images []string
	for _, s := range testable {
		if image := s.pod.Spec.Containers[0].Image; !slices.Contains(images, image) {
			images = append(images, image)
		}
	}
	where := "The pods are unprivileged, and run in namespace " + r.tester.Namespace + " with:"
	r.Plan.Findings.Add(plan.Note{Text: where, Items: images})
	text, test := "On each node, %d at a time: run a pod on the free cards, and delete it.", r.testSingly
	if r.tester.Level == Collective {
		text, test = "On each pair of nodes, %d at a time: run two pods, and delete them. After a failure, pair the nodes anew.", r.testInPairs
	}
	r.Plan.Add(fmt.Sprintf(text, r.parallel), words.Each(testable), func(ctx context.Context, progress *plan.Progress) error {
		return test(ctx, progress, testable)
	})
}

// test runs one trial, and prints its results.
func (r *Run) test(ctx context.Context, progress *plan.Progress, names ...string) ([]Result, error) {
	say := progress.About(strings.Join(names, " and "))
	await := func(ctx context.Context, timeout time.Duration, check func(context.Context) (string, error)) error {
		return r.tester.client.Await(ctx, timeout, say, check)
	}
	results, err := (&trial{Tester: r.tester, await: await, say: say, named: r.named}).test(ctx, names...)
	for _, result := range results {
		progress.About(result.Node)(result.String())
	}
	return results, err
}

func (r *Run) testSingly(ctx context.Context, progress *plan.Progress, subjects []subject) error {
	return kube.ForEach(ctx, subjects, r.parallel, func(s subject) error {
		results, err := r.test(ctx, progress, s.Node)
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.results = append(r.results, results...)
		return err
	})
}

func (r *Run) testInPairs(ctx context.Context, progress *plan.Progress, subjects []subject) error {
	games := newTournament(subjects)
	for round := games.nextRound(); len(round) > 0; round = games.nextRound() {
		err := kube.ForEach(ctx, round, r.parallel, func(p pair) error {
			results, err := r.test(ctx, progress, p[:]...)
			if err != nil {
				return err
			}
			r.mutex.Lock()
			defer r.mutex.Unlock()
			games.record(results[0], results[1])
			return nil
		})
		if err != nil {
			return err
		}
	}
	r.results = append(r.results, games.final()...)
	return nil
}
