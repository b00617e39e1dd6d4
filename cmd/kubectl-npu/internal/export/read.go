package export

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/running"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Cluster is all that an export is made from.
type Cluster struct {
	*running.Stack
	// KubernetesVersion is the API server's, such as "1.34".
	KubernetesVersion string
	// Objects holds every object that we rendered, and the components' ConfigMaps whoever made them.
	// It also has the CRDs and our namespaces, with only their metadata.
	Objects map[kinds.ID]*kube.Object
}

// Read needs no verb but list, and makes no request for a single node.
func Read(ctx context.Context, client *kube.Client, options running.Options) (*Cluster, error) {
	live, err := running.Read(ctx, client, options)
	if err != nil {
		return nil, err
	}
	version, err := client.Version(ctx)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Stack: live, KubernetesVersion: fmt.Sprintf("%d.%d", version.Major(), version.Minor())}
	objects, err := readComponents(ctx, client, live)
	if err != nil {
		return nil, err
	}
	c.Objects = map[kinds.ID]*kube.Object{}
	for _, object := range objects {
		c.Objects[kinds.IDOf(object)] = object
	}
	for _, kind := range []schema.GroupKind{kinds.CRD, kinds.Namespace} {
		err := client.EachMetadata(ctx, kind, metav1.ListOptions{}, func(found *metav1.PartialObjectMetadata) {
			if kind == kinds.CRD || stack.Generated(found) {
				object := metadataOnly(kind.WithVersion("v1"), found)
				c.Objects[kinds.IDOf(object)] = object
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return c, nil
}

func readComponents(ctx context.Context, client *kube.Client, live *running.Stack) ([]*kube.Object, error) {
	var objects []*kube.Object
	if live.Installed() {
		var err error
		if objects, err = live.Objects(ctx, client); err != nil {
			return nil, err
		}
	}
	for _, id := range kinds.InBases(kinds.ConfigMap) {
		configMap, err := running.Find(ctx, client, id)
		if err != nil {
			return nil, err
		}
		if configMap != nil {
			objects = append(objects, configMap)
		}
	}
	return objects, nil
}

func metadataOnly(kind schema.GroupVersionKind, from metav1.Object) *kube.Object {
	object := &kube.Object{}
	object.SetGroupVersionKind(kind)
	object.SetName(from.GetName())
	object.SetLabels(from.GetLabels())
	annotations := from.GetAnnotations()
	// It holds a copy of the whole object, and a cluster can have hundreds of large CRDs.
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	object.SetAnnotations(annotations)
	return object
}
