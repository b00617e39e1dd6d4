package adopt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/util/retry"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/running"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

type ownedObject struct {
	kinds.ID
	resource schema.GroupVersionResource
}

func isPolicy(owner metav1.OwnerReference) bool {
	return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind() == running.PolicyKind
}

// findOwned searches every kind, since which ones the operator makes depends on its version.
func findOwned(ctx context.Context, client *kube.Client) ([]ownedObject, error) {
	lists, err := discovery.ServerPreferredResources(client.Discovery())
	// An aggregated API that is down holds nothing of the operator's.
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, err
	}
	// These can be very many, and only Kubernetes' own controllers make them.
	skipped := []string{"pods", "events", "nodes", "endpoints", "endpointslices", "replicasets", "controllerrevisions"}
	var owned []ownedObject
	for _, list := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "update"}}, lists) {
		version, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return nil, err
		}
		for _, served := range list.APIResources {
			if slices.Contains(skipped, served.Name) {
				continue
			}
			resource, kind := version.WithResource(served.Name), version.WithKind(served.Kind).GroupKind()
			err := kube.Each(ctx, client.Metadata.Resource(resource).List, metav1.ListOptions{}, func(object *metav1.PartialObjectMetadata) {
				if slices.ContainsFunc(object.OwnerReferences, isPolicy) {
					owned = append(owned, ownedObject{kinds.NewID(kind, object.Namespace, object.Name), resource})
				}
			})
			if kube.IgnoreNotFound(err) != nil {
				return nil, fmt.Errorf("looking for what the old policy owns: %w", err)
			}
		}
	}
	slices.SortFunc(owned, func(a, b ownedObject) int { return strings.Compare(a.String(), b.String()) })
	return owned, nil
}

func (a *adopter) addDisown() {
	if len(a.owned) == 0 {
		return
	}
	text := fmt.Sprintf("Release the %s that the old policy owns, so that deleting it deletes nothing.", words.Count(len(a.owned), "object"))
	a.plan.Add(text, nil, func(ctx context.Context, _ *plan.Progress) error {
		// The operator was still running when the plan was made.
		owned, err := findOwned(ctx, a.client)
		if err != nil {
			return err
		}
		return kube.ForEach(ctx, owned, kube.Writers, func(object ownedObject) error {
			resource := a.client.Dynamic.Resource(object.resource).Namespace(object.Namespace)
			err := retry.RetryOnConflict(kube.Conflicts(), func() error {
				live, err := resource.Get(ctx, object.Name, metav1.GetOptions{})
				if err == nil {
					live.SetOwnerReferences(slices.DeleteFunc(live.GetOwnerReferences(), isPolicy))
					_, err = resource.Update(ctx, live, metav1.UpdateOptions{})
				}
				return err
			})
			if kube.IgnoreNotFound(err) != nil {
				return fmt.Errorf("releasing %s: %w", object, err)
			}
			return nil
		})
	})
}
