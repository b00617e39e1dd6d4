package stack

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Rendered is what a policy renders to.
type Rendered struct {
	// Objects are in the order in which to apply them.
	Objects []*kube.Object
	Agent   node.Config
}

// Workloads returns the rendered DaemonSets and Deployments.
func (r *Rendered) Workloads() ([]Workload, error) {
	daemonSets, err := ofKind[appsv1.DaemonSet](r.Objects, kinds.DaemonSet)
	if err != nil {
		return nil, err
	}
	deployments, err := ofKind[appsv1.Deployment](r.Objects, kinds.Deployment)
	return Workloads(daemonSets, deployments), err
}

func ofKind[T appsv1.DaemonSet | appsv1.Deployment](objects []*kube.Object, kind schema.GroupKind) ([]*T, error) {
	var all []*T
	for _, object := range objects {
		if kinds.IDOf(object).GroupKind() != kind {
			continue
		}
		typed, err := kube.As[T](object)
		if err != nil {
			return nil, err
		}
		all = append(all, typed)
	}
	return all, nil
}

// Kinds lists what the renderer makes for a component, so that its objects can
// be found without the policy. Namespaces and CRDs are shared and not among them.
func Kinds() []schema.GroupKind {
	const rbac, admission, monitoring = "rbac.authorization.k8s.io", "admissionregistration.k8s.io", "monitoring.coreos.com"
	return []schema.GroupKind{
		kinds.DaemonSet, kinds.Deployment, kinds.RuntimeClass,
		{Kind: "Service"},
		{Group: "networking.k8s.io", Kind: "NetworkPolicy"},
		{Group: monitoring, Kind: "ServiceMonitor"},
		{Group: monitoring, Kind: "PodMonitor"},
		{Group: monitoring, Kind: "PrometheusRule"},
		{Group: admission, Kind: "ValidatingAdmissionPolicyBinding"},
		{Group: admission, Kind: "ValidatingAdmissionPolicy"},
		{Group: rbac, Kind: "ClusterRoleBinding"},
		{Group: rbac, Kind: "RoleBinding"},
		{Group: rbac, Kind: "ClusterRole"},
		{Group: rbac, Kind: "Role"},
		{Kind: "ServiceAccount"},
		kinds.ConfigMap,
	}
}

// Objects returns the generated objects of every component, in the order of Kinds.
func Objects(ctx context.Context, client *kube.Client) ([]*kube.Object, error) {
	searched := Kinds()
	found := make([][]*kube.Object, len(searched))
	group, ctx := errgroup.WithContext(ctx)
	for i, kind := range searched {
		group.Go(func() (err error) {
			found[i], err = client.List(ctx, kind, metav1.ListOptions{LabelSelector: node.LabelComponent})
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Concat(found...), func(o *kube.Object) bool { return !Generated(o) }), nil
}

// Live returns the cluster's copy of each rendered object that it has, and
// every other generated object of a component.
func Live(ctx context.Context, client *kube.Client, rendered *Rendered) (map[kinds.ID]*kube.Object, error) {
	objects, err := Objects(ctx, client)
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
