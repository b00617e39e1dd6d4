package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/internal/glossary"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

// This file holds what the nodes of vNPU and of DRA need apart.

// readResourceClaims finds the cards that each pod holds under DRA. It asks nothing of a cluster without.
func (o *observed) readResourceClaims(ctx context.Context, client *kube.Client) error {
	if o.Config == nil || !o.Config.UsesDRA() {
		return nil
	}
	isOurs := func(driver string) bool {
		return slices.ContainsFunc(o.Config.Pools, func(p node.Pool) bool { return p.Settings.DRADriver == driver })
	}
	err := kube.Each(ctx, client.ResourceV1().ResourceClaims("").List, metav1.ListOptions{}, func(claim *resourcev1.ResourceClaim) {
		for _, result := range cmp.Or(claim.Status.Allocation, &resourcev1.AllocationResult{}).Devices.Results {
			number, isCard := ascend.CardNumber(result.Device)
			for _, user := range claim.Status.ReservedFor {
				if isCard && isOurs(result.Driver) && !slices.Contains(o.claimed[user.UID], number) {
					o.claimed[user.UID] = append(o.claimed[user.UID], number)
				}
			}
		}
	})
	o.resourceClaimsForbidden = apierrors.IsForbidden(err)
	if o.resourceClaimsForbidden {
		return nil
	}
	return err
}

// addOtherPlugins adds to a pod's usage the cards that vNPU's scheduler or a resource claim has given the pod.
func (o *observed) addOtherPlugins(u *usage, pod *corev1.Pod) {
	if numbers := o.claimed[pod.UID]; len(numbers) > 0 {
		u.units, u.numbers = len(numbers), numbers
	}
	// The pod's owner can write this, so it names no more cards than the pod requests.
	assigned := ascend.AssignedVNPUCards(pod.Annotations[ascend.VNPUAssignedAnnotation])
	if o.npuNodes[pod.Spec.NodeName].Report.Plugin == node.PluginVNPU {
		u.numbers = assigned[:min(len(assigned), max(u.units, 0))]
	}
}

// addListed names the cards that the agent has found under vNPU or DRA.
func (l *cardList) addListed(names []string) {
	for _, name := range names[:min(len(names), maxCards)] {
		if number, isCard := ascend.CardNumber(name); isCard {
			l.named(name, number)
		}
	}
}

// checkStalePluginLabel finds a label that the agent may no longer remove, as no pool has vNPU or DRA.
func (in *inspection) checkStalePluginLabel() {
	value, present := in.n.Labels[node.LabelPlugin]
	if !present || in.Config == nil || in.Config.UsesPluginLabels() || in.n.Plugin() != node.PluginDefault {
		return
	}
	in.addFinding(finding{
		severity: Warning, code: CodeLabelConflict,
		message: fmt.Sprintf("still has the label %s=%s, by which that plugin could later start under running jobs", node.LabelPlugin, value),
		next:    fmt.Sprintf("kubectl label node %s %s-", glossary.Node, node.LabelPlugin),
	})
}
