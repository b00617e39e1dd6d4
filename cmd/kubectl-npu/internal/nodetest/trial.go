package nodetest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/why"
)

// trial is one node's pod, or the two of a pair, from their creation to their deletion.
type trial struct {
	*Tester
	await Awaiter
	say   func(string)
	// named lists the nodes that the user asked for.
	named   []string
	runners []*runner
	// introduced is true once the pods of a pair know of each other.
	introduced bool
}

// test examines one node, or two, and runs their pods if all can have one.
func (t *trial) test(ctx context.Context, names ...string) ([]Result, error) {
	var subjects []subject
	for _, name := range names {
		s, err := t.makeReady(ctx, name)
		if err != nil {
			return nil, err
		}
		subjects = append(subjects, s)
	}
	absent := slices.IndexFunc(subjects, func(s subject) bool { return !s.testable() })
	if absent < 0 {
		return t.run(ctx, subjects...)
	}
	var results []Result
	for _, s := range subjects {
		if s.testable() {
			s.Result = s.withoutPartner(subjects[absent].Node)
		}
		results = append(results, s.Result)
	}
	return results, nil
}

// makeReady clears a node of earlier tests, and reads it. The plan may be old by now.
func (t *trial) makeReady(ctx context.Context, name string) (subject, error) {
	if err := t.Sweep(ctx, t.await, name); err != nil {
		return subject{}, err
	}
	return t.examineAnew(ctx, name)
}

func (t *trial) examineAnew(ctx context.Context, name string) (s subject, err error) {
	err = t.await(ctx, t.patience(), func(ctx context.Context) (string, error) {
		s, err = t.examine(ctx, name, slices.Contains(t.named, name))
		return "", err
	})
	return s, err
}

// run deletes its pods whatever happens, short of a kill.
func (t *trial) run(ctx context.Context, subjects ...subject) ([]Result, error) {
	for _, s := range subjects {
		t.runners = append(t.runners, &runner{subject: s, tester: t.Tester, began: time.Now()})
	}
	defer t.cleanUp(ctx)
	// The runners keep the timeout themselves. This one ends only a wait for the API server.
	if err := t.await(ctx, t.Timeout+deadlineMargin, t.look); err != nil {
		return nil, err
	}
	var results []Result
	for i, r := range t.runners {
		result, err := t.resultOf(ctx, r, t.runners[len(t.runners)-1-i])
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}

func (t *trial) look(ctx context.Context) (string, error) {
	var states []string
	for _, r := range t.runners {
		if err := r.look(ctx); err != nil {
			return "", err
		}
		state := words.Line(shortened(r.at.text))
		if r.at.stage.isInContainer() {
			state += " (" + string(r.at.stage) + ")"
		}
		switch {
		case r.at.ended():
		case len(t.runners) == 1:
			states = append(states, state)
		default:
			states = append(states, r.Node+": "+state)
		}
	}
	if t.isOver() {
		return "", nil
	}
	return strings.Join(states, "; "), t.introduce(ctx)
}

// isOver lets a pod whose partner has failed go on until it needs that partner: it may be the cause, by being stuck.
func (t *trial) isOver() bool {
	if slices.ContainsFunc(t.runners, (*runner).endedByItself) {
		return true
	}
	partnerFailed := slices.ContainsFunc(t.runners, (*runner).failedWithPartner)
	return !slices.ContainsFunc(t.runners, func(r *runner) bool {
		waitsInVain := partnerFailed && r.at.stage.needsPartner()
		return !r.at.ended() && !waitsInVain
	})
}

// introduce waits until both pods of a pair run, so that neither's patience has to cover the pull of the other's image.
func (t *trial) introduce(ctx context.Context) error {
	if t.Level != Collective || t.introduced {
		return nil
	}
	address := t.runners[0].pod.Status.PodIP
	if address == "" || !t.runners[0].runs() || !t.runners[1].runs() {
		return nil
	}
	for place, r := range t.runners {
		err := t.client.EditPod(ctx, r.pod, func(pod *metav1.ObjectMeta) {
			metav1.SetMetaDataAnnotation(pod, annotationPlace, fmt.Sprint(place, " ", address))
		})
		if err != nil {
			return err
		}
	}
	t.introduced = true
	return nil
}

// resultOf takes a runner without a partner as its own.
func (t *trial) resultOf(ctx context.Context, r, partner *runner) (Result, error) {
	result := r.Result
	switch {
	case r.vanished:
		return result.notTested("someone else has deleted its pod"), nil
	case r.endedByItself():
		return t.ownFailure(ctx, r)
	case partner.endedByItself():
		return result.withoutPartner(partner.Node), nil
	case partner != r:
		result.Partner = partner.Node
	}
	switch {
	case r.failedWithPartner():
		return result.failed(r.at.stage, r.at.text), nil
	case partner.failedWithPartner():
		return result.failed(partner.at.stage, "there: "+partner.at.text), nil
	}
	result.Verdict = Passed
	return result, nil
}

// ownFailure does not blame a node for a pod that found its cards gone, or the node closed.
func (t *trial) ownFailure(ctx context.Context, r *runner) (Result, error) {
	if r.at.stage == StageSchedule || r.at.stage == StageAdmit {
		switch now, err := t.examineAnew(ctx, r.Node); {
		case err != nil, !now.testable():
			return now.Result, err
		case now.Cards < r.Cards:
			return r.notTested("some of its cards were no longer free when its pod was to get them"), nil
		}
	}
	if r.at.stage == StageSchedule {
		return r.failed(StageSchedule, cmp.Or(t.explain(ctx, r.pod), r.at.text)), nil
	}
	return r.failed(r.at.stage, r.at.text), nil
}

// explain asks kubectl npu why while the pod is still there, and returns "" if that has no answer. Since it
// reads the whole cluster, only a run's first few pods get one.
func (t *Tester) explain(ctx context.Context, pod *corev1.Pod) string {
	const mostExplained = 5
	target, err := why.ParseTarget("pod/" + pod.Name)
	if err != nil || t.explained.Add(1) > mostExplained {
		return ""
	}
	answer, err := why.Ask(ctx, t.client, pod.Namespace, target)
	if err != nil || len(answer.Causes) == 0 {
		return ""
	}
	return fmt.Sprintf("%s [%s]", answer.Causes[0].Message, answer.Causes[0].Code)
}

// withoutPartner is the result of a node whose partner has dropped out.
func (r Result) withoutPartner(partner string) Result {
	r = r.notTested("its partner " + partner + " has dropped out")
	r.awaitsPartner = true
	return r
}
