package adopt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/util/retry"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/running"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// labelStopped is on no node, so a DaemonSet that selects it runs nowhere.
const labelStopped = "npu.openfuyao.com/stopped"

func (a *adopter) addStopOperator() {
	if a.operator != nil {
		a.addStop(a.operator, "Stop the operator, %s, which would put its own objects back.", `{"spec":{"replicas":0}}`)
	}
	if a.discovery != nil {
		a.addStop(a.discovery, "Stop %s, which deletes node labels once NFD's are gone.",
			`{"spec":{"template":{"spec":{"nodeSelector":{"`+labelStopped+`":"true"}}}}}`)
	}
}

func (a *adopter) addStop(workload *kube.Object, text, patch string) {
	ref := kinds.IDOf(workload)
	a.plan.Add(fmt.Sprintf(text, ref), nil, func(ctx context.Context, progress *plan.Progress) error {
		if err := a.client.Patch(ctx, ref, types.MergePatchType, []byte(patch)); err != nil {
			return err
		}
		stopped, err := stack.DecodeWorkloads(workload)
		if err != nil {
			return err
		}
		return a.client.Await(ctx, a.Timeout, progress.Say, func(ctx context.Context) (string, error) {
			pods, err := a.client.Pods(ctx, ref.Namespace, stopped[0].PodSelector())
			pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
				// A chart may give all its pods the same labels; a pod's name begins with its workload's.
				own := strings.HasPrefix(pod.Name, ref.Name[:min(len(ref.Name), 57)])
				return !own || stack.Finished(pod) || a.isDown(pod.Spec.NodeName)
			})
			if len(pods) == 0 {
				return "", err
			}
			return fmt.Sprintf("waiting for %s to end", words.Count(len(pods), "pod")), err
		})
	})
}

func (a *adopter) isDown(name string) bool {
	i, found := slices.BinarySearchFunc(a.stack.Nodes, name, func(n stack.Node, name string) int { return strings.Compare(n.Name, name) })
	return found && !a.stack.Nodes[i].Up()
}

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

// beforeStop undoes, in a copy for the backup, what stopping did to the operator or to npu-feature-discovery.
func beforeStop(object *kube.Object) *kube.Object {
	object = object.DeepCopy()
	unstructured.RemoveNestedField(object.Object, "spec", "template", "spec", "nodeSelector", labelStopped)
	if replicas, _, _ := unstructured.NestedInt64(object.Object, "spec", "replicas"); replicas == 0 {
		unstructured.RemoveNestedField(object.Object, "spec", "replicas")
	}
	return object
}
