package stack

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Rendered is what a policy renders to.
type Rendered struct {
	// Objects are in the order in which to apply them.
	Objects []*kube.Object
	Agent   node.Config
}

// Kinds lists what the renderer makes for a component, so that its objects can
// be found without the policy. Namespaces and CRDs are shared and not among them.
func Kinds() []schema.GroupKind {
	var all []schema.GroupKind
	for _, kind := range kinds.OfComponents() {
		all = append(all, kind.GroupKind)
	}
	return all
}

// Objects returns the stack's objects, of every component, in the order of Kinds.
func (t Territory) Objects(ctx context.Context, client *kube.Client) ([]*kube.Object, error) {
	searched := Kinds()
	found := make([][]*kube.Object, len(searched))
	refusals := make([]error, len(searched))
	group, ctx := errgroup.WithContext(ctx)
	for i, kind := range searched {
		group.Go(func() (err error) {
			found[i], err = client.List(ctx, kind, metav1.ListOptions{LabelSelector: node.LabelComponent})
			isRefusalForWebhooks := kinds.IsWebhook(kind) && apierrors.IsForbidden(err)
			if IsRefusalForDRA(kind, err) || isRefusalForWebhooks {
				refusals[i], err = err, nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	objects := slices.DeleteFunc(slices.Concat(found...), func(o *kube.Object) bool { return !t.Owns(o) })
	// A role that was enough before the optional components came still is for a stack without them.
	for i, refusal := range refusals {
		needsKind := isOptional
		if IsRefusalForDRA(searched[i], refusal) {
			needsKind = IsOfDRA
		}
		if refusal != nil && slices.ContainsFunc(objects, needsKind) {
			return nil, refusal
		}
	}
	return objects, nil
}

func isOptional(object *kube.Object) bool {
	component, _ := catalog.Find(ComponentOf(object))
	return component.OptIn
}

// IsRefusalForDRA says whether a list was refused that only a stack with DRA needs.
func IsRefusalForDRA(kind schema.GroupKind, err error) bool {
	known, _ := kinds.Find(kind)
	return known.OnlyForDRA && apierrors.IsForbidden(err)
}

// IsOfDRA says whether an object belongs to a part of the section dra.
func IsOfDRA[T metav1.Object](object T) bool { return ComponentOf(object).Section() == "dra" }

// Live returns the cluster's copy of each rendered object that it has, and
// every other object of the stack.
func (t Territory) Live(ctx context.Context, client *kube.Client, rendered *Rendered) (map[kinds.ID]*kube.Object, error) {
	objects, err := t.Objects(ctx, client)
	if err != nil {
		return nil, err
	}
	live := map[kinds.ID]*kube.Object{}
	for _, object := range objects {
		live[kinds.IDOf(object)] = object
	}
	for _, want := range rendered.Objects {
		ref := kinds.IDOf(want)
		if live[ref] != nil {
			continue
		}
		object, err := client.Get(ctx, ref)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", ref, err)
		}
		if object != nil {
			live[ref] = object
		}
	}
	return live, nil
}
