package testcluster

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
)

// FieldManager owns the fields that Apply sets.
const FieldManager = "testcluster"

// Apply applies a YAML stream in order, as a GitOps tool does: server-side, and
// taking over fields that others own. Unknown and repeated fields are errors.
// It waits until each CRD is served and each Namespace admits pods, and returns
// the objects as the server stored them. It stops at the first error.
func (c *Cluster) Apply(ctx context.Context, stream []byte) ([]*unstructured.Unstructured, error) {
	var applied []*unstructured.Unstructured
	documents := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(stream)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return applied, nil
		}
		var head metav1.PartialObjectMetadata
		if err == nil {
			err = yaml.Unmarshal(document, &head)
		}
		if err != nil {
			return applied, fmt.Errorf("read object %d: %w", len(applied)+1, err)
		}
		if head.Kind == "" && head.Name == "" {
			continue // Only comments.
		}
		object, err := c.applyOne(ctx, &head, document)
		if err != nil {
			return applied, fmt.Errorf("apply %s %s: %w", head.Kind, head.Name, err)
		}
		applied = append(applied, object)
	}
}

func (c *Cluster) applyOne(ctx context.Context, head *metav1.PartialObjectMetadata, document []byte) (*unstructured.Unstructured, error) {
	resource, err := c.Resource(head.GroupVersionKind(), head.Namespace)
	if err != nil {
		return nil, err
	}
	object, err := resource.Patch(ctx, head.Name, types.ApplyPatchType, document, metav1.PatchOptions{
		FieldManager: cmp.Or(c.options.FieldManager, FieldManager), Force: new(true), FieldValidation: metav1.FieldValidationStrict,
	})
	if err != nil {
		return nil, err
	}
	switch head.Kind {
	case "Namespace":
		err = c.awaitNamespace(ctx, head.Name)
	case "CustomResourceDefinition":
		err = c.awaitCRD(ctx, object)
	}
	return object, err
}

// awaitCRD waits until discovery lists the kind, which follows Established.
func (c *Cluster) awaitCRD(ctx context.Context, crd *unstructured.Unstructured) error {
	// The server has validated the object, so these fields exist.
	group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
	versions, _, _ := unstructured.NestedStringSlice(crd.Object, "status", "storedVersions")
	return c.await(ctx, func() error {
		_, err := c.Resource(schema.GroupVersionKind{Group: group, Version: versions[len(versions)-1], Kind: kind}, "")
		return err
	})
}

// Resource returns a dynamic client for a kind. The namespace defaults to
// "default", and is ignored for a cluster-scoped kind.
func (c *Cluster) Resource(kind schema.GroupVersionKind, namespace string) (dynamic.ResourceInterface, error) {
	list, err := c.Client.Discovery().ServerResourcesForGroupVersion(kind.GroupVersion().String())
	if err != nil {
		return nil, fmt.Errorf("look up %s: %w", kind, err)
	}
	// A resource is listed before its subresources, which can have the same kind.
	for _, resource := range list.APIResources {
		if resource.Kind != kind.Kind {
			continue
		}
		client := c.Dynamic.Resource(kind.GroupVersion().WithResource(resource.Name))
		if resource.Namespaced {
			return client.Namespace(cmp.Or(namespace, metav1.NamespaceDefault)), nil
		}
		return client, nil
	}
	return nil, fmt.Errorf("the server does not serve %s", kind)
}
