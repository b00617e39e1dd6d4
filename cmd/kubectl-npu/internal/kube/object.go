package kube

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
)

// Kinds that get treatment of their own.
var (
	DaemonSet  = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	Deployment = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	ConfigMap  = schema.GroupKind{Kind: "ConfigMap"}
	Namespace  = schema.GroupKind{Kind: "Namespace"}
	CRD        = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

// Object is an object of any kind.
type Object = unstructured.Unstructured

// Ref identifies an object, whatever its API version.
type Ref struct {
	schema.GroupKind
	Namespace, Name string
}

// RefOf identifies object.
func RefOf(object *Object) Ref {
	return Ref{object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName()}
}

// String gives "Kind namespace/name".
func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// As converts object to its Go type.
func As[T any](object *Object) (*T, error) {
	typed := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed); err != nil {
		return nil, fmt.Errorf("reading %s: %w", RefOf(object), err)
	}
	return typed, nil
}

// Resource returns the client for a kind in a namespace. Without a version it
// uses the one that the server prefers.
func (c *Client) Resource(kind schema.GroupKind, namespace string, version ...string) (dynamic.ResourceInterface, error) {
	mapping, err := c.mapper.RESTMapping(kind, version...)
	if err != nil {
		return nil, err
	}
	return c.Dynamic.Resource(mapping.Resource).Namespace(namespace), nil
}

// Rediscover forgets which kinds the server has; call it after adding a CRD.
func (c *Client) Rediscover() { c.mapper.Reset() }

// Get reads an object. It returns nil if the object, or its whole kind, does not exist.
func (c *Client) Get(ctx context.Context, ref Ref) (*Object, error) {
	resource, err := c.Resource(ref.GroupKind, ref.Namespace)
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
	resource, err := c.Resource(kind, "")
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	objects, err := All[*Object](ctx, resource.List, options)
	return objects, ignoreAbsent(err)
}

// Patch patches an object.
func (c *Client) Patch(ctx context.Context, ref Ref, kind types.PatchType, patch []byte) error {
	resource, err := c.Resource(ref.GroupKind, ref.Namespace)
	if err == nil {
		_, err = resource.Patch(ctx, ref.Name, kind, patch, metav1.PatchOptions{})
	}
	if err != nil {
		return fmt.Errorf("updating %s: %w", ref, err)
	}
	return nil
}

// Delete deletes an object. One that is already gone is no error.
func (c *Client) Delete(ctx context.Context, ref Ref, dependents metav1.DeletionPropagation) error {
	resource, err := c.Resource(ref.GroupKind, ref.Namespace)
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

// Refs identifies each object.
func Refs(objects []*Object) []Ref {
	refs := make([]Ref, len(objects))
	for i, object := range objects {
		refs[i] = RefOf(object)
	}
	return refs
}
