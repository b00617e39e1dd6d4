package why

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/livejob"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
)

// Target is the name of an object, with the types that it may have.
type Target struct {
	types []livejob.Type
	name  string
}

// ParseTarget reads NAME or TYPE/NAME.
func ParseTarget(argument string) (Target, error) {
	target := Target{livejob.Types(), argument}
	if word, name, typed := strings.Cut(argument, "/"); typed {
		target = Target{livejob.TypesNamed(word), name}
		if len(target.types) == 0 {
			return Target{}, fmt.Errorf("%q is no type of job; write pod, deployment, statefulset, job, vcjob, ascendjob or podgroup", word)
		}
	}
	if target.name == "" || strings.Contains(target.name, "/") {
		return Target{}, errors.New("write NAME or TYPE/NAME, and the namespace after -n")
	}
	return target, nil
}

// match is what the search for a name has found among one type.
type match struct {
	livejob.Type
	object  *kube.Object
	refusal error
}

// find returns the one object that a target names.
func (q *inquiry) find(ctx context.Context, target Target) (match, error) {
	matches := make([]match, len(target.types))
	var group errgroup.Group
	for i, kind := range target.types {
		group.Go(func() error {
			object, err := q.named(ctx, kind, target.name)
			matches[i] = match{kind, object, err}
			if apierrors.IsForbidden(err) {
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return match{}, err
	}
	found := slices.DeleteFunc(slices.Clone(matches), func(m match) bool { return m.object == nil })
	if len(found) > 1 {
		// Some controllers give a PodGroup its job's name.
		found = slices.DeleteFunc(found, func(m match) bool { return m.Type == livejob.PodGroups })
	}
	switch len(found) {
	case 0:
		return match{}, q.notFound(target, matches)
	case 1:
		return found[0], nil
	}
	var choices []string
	for _, m := range found {
		choices = append(choices, m.Word+"/"+target.name)
	}
	return match{}, &stack.NameError{Message: "several objects have that name; write " + strings.Join(choices, " or ")}
}

func (q *inquiry) notFound(target Target, matches []match) error {
	refused := slices.DeleteFunc(slices.Clone(matches), func(m match) bool { return m.refusal == nil })
	if len(refused) == len(matches) {
		return refused[0].refusal
	}
	what := "pod or job"
	if len(matches) == 1 {
		what = matches[0].Title
	}
	message := fmt.Sprintf("namespace %s has no %s named %q", q.namespace, what, target.name)
	if len(refused) > 0 {
		message += ", unless it is among the " + words.Some(words.Each(refused)) + ", which you may not list"
	} else {
		message += "; -n names another namespace"
	}
	return &stack.NameError{Message: message}
}

// named returns nil if there is no such object. It lists, since the roles for this program allow nothing else.
func (q *inquiry) named(ctx context.Context, kind livejob.Type, name string) (found *kube.Object, err error) {
	err = kind.Each(ctx, q.client, q.namespace, kube.Named(name), func(object *kube.Object) { found = object })
	return found, err
}
