package uninstall

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// shared are the generated objects that hold other people's data, and go only on request.
type shared struct {
	crds, namespaces []*kube.Object
}

func (u *uninstaller) findShared(ctx context.Context) (found shared, err error) {
	if found.crds, err = u.generated(ctx, kinds.CRD); err == nil {
		found.namespaces, err = u.generated(ctx, kinds.Namespace)
	}
	return found, err
}

// generated goes through the metadata first: a cluster's CRDs can come to hundreds of megabytes.
func (u *uninstaller) generated(ctx context.Context, kind schema.GroupKind) ([]*kube.Object, error) {
	var names []string
	err := u.client.EachMetadata(ctx, kind, metav1.ListOptions{}, func(object *metav1.PartialObjectMetadata) {
		if stack.Generated(object) && object.DeletionTimestamp == nil {
			names = append(names, object.Name)
		}
	})
	if err != nil {
		return nil, err
	}
	var objects []*kube.Object
	for _, name := range names {
		named, err := u.client.List(ctx, kind, kube.Named(name))
		if err != nil {
			return nil, err
		}
		for _, object := range named {
			// A CRD's schemas are nearly all of it, and are not needed.
			unstructured.RemoveNestedField(object.Object, "spec", "versions")
			objects = append(objects, object)
		}
	}
	return objects, nil
}

func (s shared) doomed(options Options) []*kube.Object {
	var doomed []*kube.Object
	if options.DeleteCRDs {
		doomed = append(doomed, s.crds...)
	}
	if options.DeleteNamespaces {
		doomed = append(doomed, s.namespaces...)
	}
	return doomed
}

// addShared deletes what was asked for, and lists what stays.
func (u *uninstaller) addShared(ctx context.Context, found shared) error {
	stays := func(text string, items ...string) {
		u.stays.Add(plan.Note{Text: text, Items: items})
	}
	crds, namespaces := kube.IDs(found.crds), kube.IDs(found.namespaces)
	switch {
	case len(crds) == 0:
	case u.DeleteCRDs:
		counted, err := u.countInstances(ctx, found.crds)
		if err != nil {
			return err
		}
		u.plan.Add("Delete the CRDs, and every object of their kinds.", counted, func(ctx context.Context, _ *plan.Progress) error {
			return u.deleteShared(ctx, crds)
		})
	default:
		stays("The CRDs stay, with the jobs and queues in them (--delete-crds):", words.Each(crds)...)
	}
	switch {
	case len(namespaces) == 0:
	case !u.DeleteNamespaces:
		stays("The namespaces stay (--delete-namespaces):", words.Each(namespaces)...)
	default:
		const text = "Delete the namespaces, and everything that is in them, once every node is clean."
		u.plan.Add(text, words.Each(namespaces), func(ctx context.Context, progress *plan.Progress) error {
			if len(u.pending) > 0 {
				progress.Say(keptForNextRun) // The clean-up pod's template is in one of them.
				return nil
			}
			return u.deleteShared(ctx, namespaces)
		})
	}
	if u.RemoveDriver {
		stays("The firmware stays on the cards.")
	} else {
		stays("The driver and firmware stay on the hosts (--remove-driver).")
	}
	stays("The images stay on the nodes, until the kubelet collects them.")
	stays("What MindCluster's programs wrote stays: their node labels and annotations, their logs, " +
		"and their ConfigMaps (--leftovers removes those about nodes).")
	return nil
}

func (u *uninstaller) countInstances(ctx context.Context, crds []*kube.Object) ([]string, error) {
	lines := make([]string, len(crds))
	for i, object := range crds {
		kind, err := kube.Defines(object)
		if err != nil {
			return nil, err
		}
		count := 0
		err = u.client.EachMetadata(ctx, kind, metav1.ListOptions{}, func(*metav1.PartialObjectMetadata) { count++ })
		if err != nil {
			return nil, err
		}
		lines[i] = fmt.Sprintf("%s, with %s", object.GetName(), words.Count(count, "object"))
	}
	return lines, nil
}
