package kube

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"
)

// Each calls visit for every item of a list, which it reads in pages of 500.
func Each[Item runtime.Object, List runtime.Object](ctx context.Context, list func(context.Context, metav1.ListOptions) (List, error),
	options metav1.ListOptions, visit func(Item),
) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return list(ctx, options)
	})
	pages.PageBufferSize = 1
	return pages.EachListItemWithAlloc(ctx, options, func(object runtime.Object) error {
		if item, ok := object.(Item); ok {
			visit(item)
		}
		return nil
	})
}

// All returns every item of a paged list, without its managed fields.
func All[Item runtime.Object, List runtime.Object](ctx context.Context, list func(context.Context, metav1.ListOptions) (List, error),
	options metav1.ListOptions,
) ([]Item, error) {
	var items []Item
	err := Each(ctx, list, options, func(item Item) {
		if object, err := meta.Accessor(item); err == nil {
			object.SetManagedFields(nil)
		}
		items = append(items, item)
	})
	return items, err
}

// Nodes lists every node, by name.
func (c *Client) Nodes(ctx context.Context) ([]*corev1.Node, error) {
	return All[*corev1.Node](ctx, c.CoreV1().Nodes().List, metav1.ListOptions{})
}

// Pods lists the pods that match a label selector; namespace "" means all.
func (c *Client) Pods(ctx context.Context, namespace, selector string) ([]*corev1.Pod, error) {
	return All[*corev1.Pod](ctx, c.CoreV1().Pods(namespace).List, metav1.ListOptions{LabelSelector: selector})
}

// PodsOn lists the pods that are bound to a node.
func (c *Client) PodsOn(ctx context.Context, node string) ([]*corev1.Pod, error) {
	options := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("spec.nodeName", node).String()}
	return All[*corev1.Pod](ctx, c.CoreV1().Pods("").List, options)
}

// DaemonSets lists the DaemonSets of every namespace.
func (c *Client) DaemonSets(ctx context.Context) ([]*appsv1.DaemonSet, error) {
	return All[*appsv1.DaemonSet](ctx, c.AppsV1().DaemonSets("").List, metav1.ListOptions{})
}

// Deployments lists the Deployments of every namespace that match a label selector.
func (c *Client) Deployments(ctx context.Context, selector string) ([]*appsv1.Deployment, error) {
	return All[*appsv1.Deployment](ctx, c.AppsV1().Deployments("").List, metav1.ListOptions{LabelSelector: selector})
}
