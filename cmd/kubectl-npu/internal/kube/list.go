package kube

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// maxExpiries is how often one list may outlast its snapshot.
const maxExpiries = 5

// Each calls visit once for every item of a list, which it reads in pages of options.Limit, or else 500.
// If the server drops the list's snapshot between two pages, the rest comes from a newer one.
func Each[Item runtime.Object, List runtime.Object](ctx context.Context, list func(context.Context, metav1.ListOptions) (List, error),
	options metav1.ListOptions, visit func(Item),
) error {
	visited := map[types.NamespacedName]bool{}
	visitOnce := func(object runtime.Object) error {
		metadata, err := meta.Accessor(object)
		if err != nil {
			return err
		}
		name := types.NamespacedName{Namespace: metadata.GetNamespace(), Name: metadata.GetName()}
		if item, ok := object.(Item); ok && !visited[name] {
			visited[name] = true
			visit(item)
		}
		return nil
	}
	// client-go's pager fetches ahead, and so holds up to three pages.
	options.Limit = cmp.Or(options.Limit, 500)
	for expiries := 0; ; {
		page, err := list(ctx, options)
		refusal, refused := errors.AsType[*apierrors.StatusError](err)
		if refused && refusal.ErrStatus.Code == http.StatusGone && expiries < maxExpiries {
			expiries++
			// The error says where to go on. If it does not, this starts again.
			options.Continue = refusal.ErrStatus.Continue
			continue
		}
		if err != nil {
			return err
		}
		if options.Continue, err = meta.NewAccessor().Continue(page); err != nil {
			return err
		}
		if err := meta.EachListItemWithAlloc(page, visitOnce); err != nil || options.Continue == "" {
			return err
		}
	}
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

// Named selects the objects of one name. Listing them needs no right to get.
func Named(name string) metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()}
}

// Nodes lists every node, by name.
func (c *Client) Nodes(ctx context.Context) ([]*corev1.Node, error) {
	return All[*corev1.Node](ctx, c.CoreV1().Nodes().List, metav1.ListOptions{})
}

// Pods lists the pods that match a label selector; namespace "" means all.
func (c *Client) Pods(ctx context.Context, namespace, selector string) ([]*corev1.Pod, error) {
	return All[*corev1.Pod](ctx, c.CoreV1().Pods(namespace).List, metav1.ListOptions{LabelSelector: selector})
}

// EachRunningPod visits every pod of the cluster that is bound to a node and has not ended.
func (c *Client) EachRunningPod(ctx context.Context, visit func(*corev1.Pod)) error {
	options := metav1.ListOptions{FieldSelector: "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed"}
	// A plan holds every node by now, and a training job's pod is large.
	options.Limit = 200
	return Each(ctx, c.CoreV1().Pods("").List, options, visit)
}

// PodsOn lists the pods that are bound to a node.
func (c *Client) PodsOn(ctx context.Context, node string) ([]*corev1.Pod, error) {
	options := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("spec.nodeName", node).String()}
	return All[*corev1.Pod](ctx, c.CoreV1().Pods("").List, options)
}

// Log returns the end of a container's log. It stops at options.LimitBytes, which must be set, even if the node does not.
func (c *Client) Log(ctx context.Context, pod *corev1.Pod, options *corev1.PodLogOptions) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, min(c.Patience, logPatience))
	defer cancel()
	stream, err := c.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).Stream(ctx)
	if err != nil {
		return "", err
	}
	log, err := io.ReadAll(io.LimitReader(stream, *options.LimitBytes))
	return string(log), errors.Join(err, stream.Close())
}

// logPatience keeps a kubelet that does not answer from holding up the rest.
const logPatience = 30 * time.Second

// DaemonSets lists the DaemonSets of every namespace.
func (c *Client) DaemonSets(ctx context.Context) ([]*appsv1.DaemonSet, error) {
	return All[*appsv1.DaemonSet](ctx, c.AppsV1().DaemonSets("").List, metav1.ListOptions{})
}

// Deployments lists the Deployments of every namespace that match a label selector.
func (c *Client) Deployments(ctx context.Context, selector string) ([]*appsv1.Deployment, error) {
	return All[*appsv1.Deployment](ctx, c.AppsV1().Deployments("").List, metav1.ListOptions{LabelSelector: selector})
}
