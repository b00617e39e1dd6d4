package adopt

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// form is how a rendered object is written at one stage.
type form int

const (
	// asRendered is the final form.
	asRendered form = iota
	// inTransit serves old and new pods side by side: a DaemonSet replaces no
	// pod by itself, and roles and bindings keep what they granted before.
	inTransit
	// onHold is inTransit, and a DaemonSet cannot make pods either.
	onHold
)

func (f form) of(rendered, live *kube.Object) (*kube.Object, error) {
	want := rendered.DeepCopy()
	if f == asRendered {
		return want, nil
	}
	switch kinds.IDOf(want).GroupKind() {
	case kinds.DaemonSet:
		err := unstructured.SetNestedStringMap(want.Object, map[string]string{"type": "OnDelete"}, "spec", "updateStrategy")
		if err != nil || f != onHold {
			return want, err
		}
		return want, unstructured.SetNestedField(want.Object, stack.HoldAccount, "spec", "template", "spec", "serviceAccountName")
	case kinds.Role, kinds.ClusterRole:
		return want, keepItems(want, live, "rules")
	case kinds.RoleBinding, kinds.ClusterRoleBinding:
		return want, keepItems(want, live, "subjects")
	}
	return want, nil
}

// keepItems adds to want's list the items that only live's has.
func keepItems(want, live *kube.Object, field string) error {
	if live == nil {
		return nil
	}
	items, _, _ := unstructured.NestedSlice(want.Object, field) // Absent is empty.
	earlier, _, _ := unstructured.NestedSlice(live.Object, field)
	for _, item := range earlier {
		if !slices.ContainsFunc(items, func(other any) bool { return reflect.DeepEqual(item, other) }) {
			items = append(items, item)
		}
	}
	return unstructured.SetNestedSlice(want.Object, items, field)
}

func kindOf(object *kube.Object) kinds.Kind {
	kind, _ := kinds.Find(kinds.IDOf(object).GroupKind())
	return kind
}

// mustRecreate says whether live has to be deleted before it can be as rendered.
func mustRecreate(rendered, live *kube.Object) bool {
	kind := kindOf(rendered)
	switch {
	case kind.GroupKind == kinds.Job:
		// The server adds to a Job's template, so only the hash tells whether it is the rendered one.
		return live.GetAnnotations()[node.AnnotationHash] != rendered.GetAnnotations()[node.AnnotationHash]
	case kind.HasPods(), kind.Shared:
		// Deleting these ends pods or takes users' objects. Only --recreate allows it, and only for workloads.
		return false
	}
	return slices.ContainsFunc(kind.Immutable, func(field string) bool { return stack.DiffersIn(field, rendered, live) })
}

// applyOnly says whether an object is never replaced whole, because it carries other
// people's settings or, as a Job does, fields of the server's that may not change.
func applyOnly(object *kube.Object) bool {
	kind := kindOf(object)
	return kind.HoldsOthersSettings || kind.GroupKind == kinds.Job
}

// replacement is want, as an update of live that keeps only its metadata.
func replacement(want, live *kube.Object) *kube.Object {
	next := want.DeepCopy()
	next.SetResourceVersion(live.GetResourceVersion())
	next.SetFinalizers(live.GetFinalizers())
	next.SetOwnerReferences(slices.DeleteFunc(live.GetOwnerReferences(), isPolicy))
	next.SetLabels(labels.Merge(live.GetLabels(), want.GetLabels()))
	annotations := labels.Merge(live.GetAnnotations(), want.GetAnnotations())
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	annotations[stack.Adopting] = "true"
	next.SetAnnotations(annotations)
	return next
}

func (a *adopter) resource(ctx context.Context, object *kube.Object) (dynamic.ResourceInterface, error) {
	return a.client.Resource(ctx, object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GroupVersionKind().Version)
}

// awaitResource is resource for an object whose CRD may have been written a moment ago.
func (a *adopter) awaitResource(ctx context.Context, object *kube.Object) (resource dynamic.ResourceInterface, err error) {
	err = a.client.Await(ctx, a.Timeout, func(string) {}, func(ctx context.Context) (waiting string, err error) {
		resource, err = a.resource(ctx, object)
		if meta.IsNoMatchError(err) {
			a.client.Rediscover()
			return err.Error(), nil
		}
		return "", err
	})
	return resource, err
}

func (a *adopter) addDryRun() {
	const text = "Ask the API server whether it accepts each replacement, in a dry run."
	a.plan.Add(text, nil, func(ctx context.Context, _ *plan.Progress) error {
		return kube.ForEach(ctx, a.pending(everything), kube.Writers, func(want *kube.Object) error {
			ref := kinds.IDOf(want)
			if live := a.live[ref]; live == nil || applyOnly(live) || a.isRemoved(ref) || mustRecreate(want, live) {
				return nil
			}
			if _, err := a.replace(ctx, want, asRendered, metav1.DryRunAll); err != nil {
				return fmt.Errorf("%s cannot be replaced, so nothing was changed: %w", ref, err)
			}
			return nil
		})
	})
}

// writeAll keeps the rendered order, in which each object comes after what it needs.
func (a *adopter) writeAll(ctx context.Context, objects []*kube.Object, as form) error {
	for _, object := range objects {
		if err := a.write(ctx, object, as); err != nil {
			return fmt.Errorf("writing %s: %w", kinds.IDOf(object), err)
		}
	}
	return nil
}

// write makes the live object the rendered one, whole, and FieldManager the only
// owner of its fields. A server-side apply alone would keep the old containers
// and volumes beside ours. The object is marked as adopting until its last write.
func (a *adopter) write(ctx context.Context, rendered *kube.Object, as form) error {
	resource, err := a.awaitResource(ctx, rendered)
	if err != nil {
		return err
	}
	want, err := a.replace(ctx, rendered, as)
	if err != nil {
		return err
	}
	return retry.RetryOnConflict(kube.Conflicts(), func() error {
		applied, err := resource.Apply(ctx, want.GetName(), want, metav1.ApplyOptions{FieldManager: a.FieldManager, Force: true})
		if err != nil || kindOf(want).HoldsOthersSettings {
			return err
		}
		var patch struct {
			Metadata struct {
				ResourceVersion string                      `json:"resourceVersion"`
				Annotations     map[string]*string          `json:"annotations"`
				ManagedFields   []metav1.ManagedFieldsEntry `json:"managedFields"`
			} `json:"metadata"`
		}
		patch.Metadata.ResourceVersion = applied.GetResourceVersion()
		patch.Metadata.ManagedFields = slices.DeleteFunc(applied.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			ours := entry.Manager == a.FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply
			return !ours && entry.Subresource != "status"
		})
		patch.Metadata.Annotations = map[string]*string{stack.Adopting: nil}
		if as != asRendered {
			patch.Metadata.Annotations[stack.Adopting] = new("true")
		}
		text, err := json.Marshal(patch)
		if err == nil {
			_, err = resource.Patch(ctx, want.GetName(), types.MergePatchType, text, metav1.PatchOptions{})
		}
		return err
	})
}

// replace overwrites the live object, if there is one, and returns the form that it wrote.
func (a *adopter) replace(ctx context.Context, rendered *kube.Object, as form, dryRun ...string) (want *kube.Object, err error) {
	resource, err := a.resource(ctx, rendered)
	if err != nil {
		return nil, err
	}
	err = retry.RetryOnConflict(kube.Conflicts(), func() error {
		live, err := resource.Get(ctx, rendered.GetName(), metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			live = nil
		} else if err != nil {
			return err
		}
		want, err = as.of(rendered, live)
		switch {
		case err != nil || live == nil:
		case mustRecreate(want, live):
			// By default a Job would leave its pods behind.
			options := metav1.DeleteOptions{DryRun: dryRun, PropagationPolicy: new(metav1.DeletePropagationBackground)}
			err = resource.Delete(ctx, live.GetName(), options)
		case applyOnly(live):
		default:
			_, err = resource.Update(ctx, replacement(want, live), metav1.UpdateOptions{FieldManager: a.FieldManager, DryRun: dryRun})
		}
		return err
	})
	return want, err
}

// remove deletes workloads and waits until they and their pods are gone.
func (a *adopter) remove(ctx context.Context, progress *plan.Progress, refs []kinds.ID) error {
	for _, ref := range refs {
		if err := a.client.Delete(ctx, ref, metav1.DeletePropagationForeground); err != nil {
			return err
		}
	}
	return a.client.Await(ctx, a.Timeout, progress.Say, func(ctx context.Context) (string, error) {
		for _, ref := range refs {
			if live, err := a.client.Get(ctx, ref); live != nil || err != nil {
				return fmt.Sprintf("waiting for %s to go", ref), err
			}
		}
		return "", nil
	})
}
