package uninstall

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
	"github.com/npu-render/npu-render/test/rig/interleave"
)

// Between any two requests a node may go down, join, leave or get a job, the API server may fail, and a run may
// start, be interrupted or be killed. Afterwards one run, with no policy, has to finish the removal.
func TestWhateverHappensBetweenItsStepsAnotherRunEndsClean(t *testing.T) {
	stacks := []*stack.Rendered{render(t, "npu-system"), render(t, "default")}
	interleave.Seeds(t, 40, func(t *testing.T, c *interleave.Cluster) {
		f := newFleet(c, stacks[c.Rand.IntN(len(stacks))])
		c.Wrote, c.Answer = f.checkWrite, f.answer
		c.Trouble = interleave.Trouble{Refused: 0.01, Unavailable: 0.01, AnswerLost: 0.01}
		c.Before = f.disturb
		c.Every(time.Second, f.tick)
		c.Do(f.startRun)
		time.Sleep(90 * time.Second)

		var unended []*interleave.Process
		c.Do(func() { unended = f.calmDown() })
		for _, run := range unended {
			_ = run.Wait(time.Hour) // It may fail, as long as what it said was true.
		}
		time.Sleep(10 * time.Second)
		if err := c.Start("last", f.uninstall).Wait(time.Hour); err != nil && !errors.Is(err, stack.ErrNotInstalled) {
			t.Fatal("the last run: ", err)
		}
		time.Sleep(10 * time.Second)
		c.Do(func() {
			f.checkRemoved()
			for _, object := range c.Objects() {
				if strings.HasPrefix(object.GetName(), cleanerName) && object.GetNamespace() != tenant {
					c.Failf("%s is left", object.GetName())
				}
			}
		})
	})
}

var errIncomplete = errors.New("blocked or incomplete")

// uninstall is kubectl npu uninstall --apply.
func (f *fleet) uninstall(ctx context.Context, config *rest.Config, out *interleave.Process) error {
	client, err := kube.New(config, 2*time.Second)
	if err != nil {
		return err
	}
	p, err := Plan(ctx, client, Options{Parallel: 2, Timeout: 5 * time.Minute})
	switch {
	case err != nil:
		return err
	case len(p.Blockers) > 0:
		return fmt.Errorf("%w: %v", errIncomplete, p.Blockers)
	}
	if err := p.Run(ctx, verdicts{f, out}); err != nil {
		return err
	}
	if p.Incomplete {
		return fmt.Errorf("%w: %v", errIncomplete, p.Afterwards[0])
	}
	f.Do(f.checkRemoved)
	return nil
}

func (f *fleet) startRun() {
	f.runs = append(f.runs, f.Start(fmt.Sprint("run-", len(f.runs)), f.uninstall))
}

// disturb runs before each request.
func (f *fleet) disturb(r interleave.Request) {
	switch {
	case f.Chance(0.01) && len(f.runs) < 4:
		f.startRun()
	case f.Chance(0.003):
		f.Notef("%s is killed", r.By.Name)
		r.By.Kill()
	case f.Chance(0.003):
		r.By.Interrupt()
	case f.Chance(0.05):
		f.changeANode()
	}
}

// verdicts checks each verdict as it is printed.
type verdicts struct {
	*fleet
	out *interleave.Process
}

func (v verdicts) Write(line []byte) (int, error) {
	if words := strings.Fields(string(line)); len(words) > 2 && strings.TrimSuffix(words[2], ",") == "clean" {
		v.Do(func() {
			if v.hosts[strings.TrimSuffix(words[1], ":")].setUp {
				v.Failf("untrue: %s", line)
			}
		})
	}
	return v.out.Write(line)
}

// answer serves the logs, and notes the rights that a run has asked for. It may use no other, apart from lists.
func (f *fleet) answer(r interleave.Request) (any, error) {
	used := right{r.By, r.Verb, r.Resource, r.Subresource, r.Namespace}
	switch {
	case r.Resource == "selfsubjectaccessreviews":
		var review authorizationv1.SelfSubjectAccessReview
		err := r.Decode(&review)
		asked := review.Spec.ResourceAttributes
		f.rights[right{r.By, asked.Verb, asked.Resource, asked.Subresource, asked.Namespace}] = true
		return nil, err
	case r.Verb != "list" && !f.rights[used]:
		f.Failf("the plan did not check the right to %v", used)
	case r.Subresource == "log":
		return f.log(r)
	}
	return nil, nil
}

type right struct {
	run                                    *interleave.Process
	verb, resource, subresource, namespace string
}

func (f *fleet) checkWrite(r interleave.Request, before, after interleave.Object) {
	if r.Namespace == tenant {
		f.Failf("%s %s %s, of the tenant", r.Verb, r.Resource, r.Name)
	}
	switch after := after.(type) {
	case *corev1.Pod:
		if before == nil {
			f.checkCleaner(after)
		}
	case *corev1.Node:
		_, isLabelled := after.Labels[cleanerLabel]
		if f.hosts[after.Name].setUp && !isLabelled && !stack.NewNode(after).Reported {
			f.Failf("node %s is still set up, and nothing shows it", after.Name)
		}
	}
}

func (f *fleet) checkCleaner(cleaner *corev1.Pod) {
	if image := cleaner.Spec.Containers[0].Image; image != f.image {
		f.Failf("a clean-up pod runs %s", image)
	}
	for _, pod := range interleave.List[*corev1.Pod](f.Cluster) {
		// A job that arrives between the last look and the write cannot be seen.
		isOldJob := pod.Labels[jobLabel] != "" && time.Since(pod.CreationTimestamp.Time) > 3*time.Second
		if pod.Spec.NodeName == cleaner.Spec.NodeName && (isOldJob || len(pod.OwnerReferences) > 0) {
			f.Failf("%s is cleaned beside %s", pod.Spec.NodeName, pod.Name)
		}
	}
}

// checkRemoved fails unless the hosts and Nodes are as they were, and only namespaces are left of the stack.
func (f *fleet) checkRemoved() {
	for _, n := range interleave.List[*corev1.Node](f.Cluster) {
		want := bareNode(n.Name)
		got := []any{f.hosts[n.Name].setUp, n.Labels, n.Annotations, n.Spec, len(n.Status.Conditions)}
		if diff := cmp.Diff([]any{false, want.Labels, want.Annotations, want.Spec, 1}, got, cmpopts.EquateEmpty()); diff != "" {
			f.Failf("node %s is not as it was:\n%s", n.Name, diff)
		}
	}
	left := slices.DeleteFunc(f.Objects(), func(object interleave.Object) bool {
		return !stack.Generated(object) || object.GetNamespace() == tenant || kinds.IDOf(object).GroupKind() == kinds.Namespace
	})
	if len(left) > 0 {
		f.Failf("%s is left", kinds.IDOf(left[0]))
	}
}
