package kube

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Object is an object of any kind.
type Object = unstructured.Unstructured

// As converts object to its Go type.
func As[T any](object *Object) (*T, error) {
	typed := new(T)
	return typed, Convert(object, typed)
}

// Convert fills the struct that typed points to from object.
func Convert[Pointer any](object *Object, typed Pointer) error {
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed); err != nil {
		return fmt.Errorf("reading %s: %w", kinds.IDOf(object), err)
	}
	return nil
}

// Resource returns the client for a kind in a namespace. Without a version it
// uses the one that the server prefers.
func (c *Client) Resource(ctx context.Context, kind schema.GroupKind, namespace string, version ...string,
) (dynamic.ResourceInterface, error) {
	mapping, err := c.mapping(ctx, kind, version...)
	if err != nil {
		return nil, err
	}
	return c.Dynamic.Resource(mapping.Resource).Namespace(namespace), nil
}

// Get reads an object. It returns nil if the object, or its whole kind, does not exist.
func (c *Client) Get(ctx context.Context, ref kinds.ID) (*Object, error) {
	resource, err := c.Resource(ctx, ref.GroupKind(), ref.Namespace)
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	object, err := resource.Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	return object, nil
}

// List reads a kind's objects in all namespaces. A kind that does not exist has none.
func (c *Client) List(ctx context.Context, kind schema.GroupKind, options metav1.ListOptions) ([]*Object, error) {
	resource, err := c.Resource(ctx, kind, "")
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	objects, err := All[*Object](ctx, resource.List, options)
	return objects, ignoreAbsent(err)
}

// EachMetadata is Each for the metadata of a kind's objects, in all namespaces. A kind that does not exist has none.
func (c *Client) EachMetadata(ctx context.Context, kind schema.GroupKind, options metav1.ListOptions,
	visit func(*metav1.PartialObjectMetadata),
) error {
	mapping, err := c.mapping(ctx, kind)
	if err == nil {
		err = Each(ctx, c.Metadata.Resource(mapping.Resource).List, options, visit)
	}
	return ignoreAbsent(err)
}

// Patch patches an object.
func (c *Client) Patch(ctx context.Context, ref kinds.ID, kind types.PatchType, patch []byte) error {
	resource, err := c.Resource(ctx, ref.GroupKind(), ref.Namespace)
	if err == nil {
		_, err = resource.Patch(ctx, ref.Name, kind, patch, metav1.PatchOptions{})
	}
	if err != nil {
		return fmt.Errorf("updating %s: %w", ref, err)
	}
	return nil
}

// Delete deletes an object. One that is already gone is no error.
func (c *Client) Delete(ctx context.Context, ref kinds.ID, dependents metav1.DeletionPropagation) error {
	resource, err := c.Resource(ctx, ref.GroupKind(), ref.Namespace)
	if err == nil {
		err = resource.Delete(ctx, ref.Name, metav1.DeleteOptions{PropagationPolicy: &dependents})
	}
	if ignoreAbsent(err) != nil {
		return fmt.Errorf("deleting %s: %w", ref, err)
	}
	return nil
}

func ignoreAbsent(err error) error {
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// IDs identifies each object.
func IDs(objects []*Object) []kinds.ID {
	ids := make([]kinds.ID, len(objects))
	for i, object := range objects {
		ids[i] = kinds.IDOf(object)
	}
	return ids
}

// DeletePod deletes a pod. One that is gone is no error.
func (c *Client) DeletePod(ctx context.Context, pod *corev1.Pod) error {
	return IgnoreNotFound(c.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{}))
}
