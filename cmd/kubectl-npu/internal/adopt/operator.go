package adopt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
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

// beforeStop undoes, in a copy for the backup, what stopping did to the operator or to npu-feature-discovery.
func beforeStop(object *kube.Object) *kube.Object {
	object = object.DeepCopy()
	unstructured.RemoveNestedField(object.Object, "spec", "template", "spec", "nodeSelector", labelStopped)
	if replicas, _, _ := unstructured.NestedInt64(object.Object, "spec", "replicas"); replicas == 0 {
		unstructured.RemoveNestedField(object.Object, "spec", "replicas")
	}
	return object
}
