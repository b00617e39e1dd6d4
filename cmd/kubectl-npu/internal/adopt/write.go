package adopt

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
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
	switch want.GetKind() {
	case kinds.DaemonSet.Kind:
		if err := unstructured.SetNestedStringMap(want.Object, map[string]string{"type": "OnDelete"}, "spec", "updateStrategy"); err != nil || f != onHold {
			return want, err
		}
		return want, unstructured.SetNestedField(want.Object, stack.HoldAccount, "spec", "template", "spec", "serviceAccountName")
	case "Role", "ClusterRole":
		return want, keepItems(want, live, "rules")
	case "RoleBinding", "ClusterRoleBinding":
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

// immutable says whether live has to be deleted before it can be as rendered.
// These kinds have no pods, and are back within the same second.
func immutable(rendered, live *kube.Object) bool {
	return !reflect.DeepEqual(rendered.Object["roleRef"], live.Object["roleRef"]) || rendered.Object["handler"] != live.Object["handler"]
}

// merged says whether the kind carries other people's settings, such as a
// namespace's labels or an account's pull secrets, and so is never replaced whole.
func merged(object *kube.Object) bool {
	return object.GetKind() == kinds.Namespace.Kind || object.GetKind() == "ServiceAccount"
}

// replacement is want, as an update of live that keeps only its metadata.
func replacement(want, live *kube.Object) *kube.Object {
	next := want.DeepCopy()
	next.SetResourceVersion(live.GetResourceVersion())
	next.SetFinalizers(live.GetFinalizers())
	next.SetOwnerReferences(slices.DeleteFunc(live.GetOwnerReferences(), isPolicy))
	next.SetLabels(overlay(live.GetLabels(), want.GetLabels()))
	annotations := overlay(live.GetAnnotations(), want.GetAnnotations())
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	annotations[stack.Adopting] = "true"
	next.SetAnnotations(annotations)
	return next
}

func overlay(under, over map[string]string) map[string]string {
	both := map[string]string{}
	maps.Copy(both, under)
	maps.Copy(both, over)
	return both
}

func (a *adopter) resource(object *kube.Object) (dynamic.ResourceInterface, error) {
	return a.client.Resource(object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GroupVersionKind().Version)
}

func (a *adopter) addDryRun() {
	a.plan.Add("Ask the API server whether it accepts each replacement, in a dry run.", nil, func(ctx context.Context, _ *plan.Progress) error {
		return kube.ForEach(ctx, a.pending(everything), kube.Writers, func(want *kube.Object) error {
			ref := kinds.IDOf(want)
			if live := a.live[ref]; live == nil || merged(live) || a.isRemoved(ref) || immutable(want, live) {
				return nil
			}
			if _, err := a.replace(ctx, want, asRendered, metav1.DryRunAll); err != nil {
				return fmt.Errorf("%s cannot be replaced, so nothing was changed: %w", ref, err)
			}
			return nil
		})
	})
}

// writeAll keeps the rendered order, in which each object follows what it needs.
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
	resource, err := a.resource(rendered)
	if err != nil {
		return err
	}
	want, err := a.replace(ctx, rendered, as)
	if err != nil {
		return err
	}
	return retry.RetryOnConflict(kube.Conflicts(), func() error {
		applied, err := resource.Apply(ctx, want.GetName(), want, metav1.ApplyOptions{FieldManager: a.FieldManager, Force: true})
		if err != nil || merged(want) {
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
			return entry.Subresource != "status" && (entry.Manager != a.FieldManager || entry.Operation != metav1.ManagedFieldsOperationApply)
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
	resource, err := a.resource(rendered)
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
		switch want, err = as.of(rendered, live); {
		case err != nil || live == nil || merged(live):
		case immutable(want, live):
			err = resource.Delete(ctx, live.GetName(), metav1.DeleteOptions{DryRun: dryRun})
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
	return a.client.Await(ctx, a.Timeout, progress.Say, func() (string, error) {
		for _, ref := range refs {
			if live, err := a.client.Get(ctx, ref); live != nil || err != nil {
				return fmt.Sprintf("waiting for %s to go", ref), err
			}
		}
		return "", nil
	})
}
